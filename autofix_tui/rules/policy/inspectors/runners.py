"""Programs that run other programs."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from msgspec.structs import replace

from autofix_tui.domain.runbooks import Risk
from autofix_tui.rules.policy.arguments import Arguments, flag_rules, parse_arguments
from autofix_tui.rules.policy.call import Call
from autofix_tui.rules.policy.files import found_by, listed_by
from autofix_tui.rules.policy.patterns import Matcher, pattern_of
from autofix_tui.rules.policy.usage import COMPUTED, PHRASES, is_declared
from autofix_tui.rules.shell.commands import BLOCK, PLAIN, UNKNOWN, Command, Word

_FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_FIND_WRITES = ("-fprint", "-fprint0", "-fprintf", "-fls")
_FIND_TESTS = re.compile(
    r"-([HLPao]|and|or|not|true|false|x?dev|mount|depth|daystart|follow|empty|readable|writable"
    r"|executable|nouser|nogroup|noleaf|print0?|ls|prune|quit|ignore_readdir_race|nowarn)"
)
_FIND_TESTS_WITH_VALUE = re.compile(
    r"-(i?(l?name|path|wholename|regex)|regextype|x?type|[acm](time|min|newer)|newer\w*|size|perm"
    r"|user|group|[ug]id|links|inum|samefile|fstype|(max|min)depth|printf|used)"
)
_LISTS_PIDS = re.compile(r"(pgrep|pidof)(?!.*( -\w*[ald]| --)) ", re.S)
_MAX_ITEMS = 16
_STREAM = re.compile(r"-|/dev/.*|/proc/.*")


def run_wrapped(call: Call) -> bool:
    """Follows the program's `runs` patterns. False if this use of it runs nothing."""
    for text in call.program.runs:
        arguments = parse_arguments(call.words, call.program, len(pattern_of(text).operands))
        matcher = Matcher(arguments, call.program)
        if arguments.rest and matcher.exactly([text]):
            if matcher.abbreviated(call.program.change):
                call.note(Risk.CHANGE, PHRASES[Risk.CHANGE])
            _check_own_arguments(call, arguments)
            if matcher.exactly(call.program.joins):
                call.run_script(arguments.rest)
            else:
                _run_with_settings(call, arguments.rest)
            return True
    return False


def _check_own_arguments(call: Call, arguments: Arguments) -> None:
    """One flag that is not understood, and the command may start at another word."""
    program = call.program
    known = (
        is_declared(f, program.options, program.flags, program.scripts) for f in arguments.flags
    )
    own = call.words[: len(call.words) - len(arguments.rest)]
    if not all(known) or any(word.splits or word.glob for word in own):
        call.note(Risk.DESTRUCTIVE, "has arguments that hide what it runs")
    elif any(word.may_be_flag for word in arguments.operands):
        call.note(Risk.CHANGE, COMPUTED)


def _run_with_settings(call: Call, words: Sequence[Word]) -> None:
    settings = []
    while words and re.match(r"[A-Za-z_]\w*=", words[0].text) and not words[0].splits:
        name, _, value = words[0].text.partition("=")
        settings.append((name, Word(value)))
        words = words[1:]
    if settings:
        call.findings.command(Command((Word("true"),), tuple(settings)), call.context)
    call.run(words)


def env(call: Call) -> None:
    """Reached only when `env` has no command to run."""
    call.findings.shows_secrets = True
    if not all(is_declared(flag, call.program.options) for flag in call.arguments.flags):
        call.unseen()


def shell(call: Call) -> None:
    arguments = parse_arguments(call.words, call.program, own=0)
    _check_own_arguments(call, arguments)
    text = call.input()
    if arguments.rest and arguments.rest[0].text.startswith("+"):
        call.unseen()
    elif arguments.has("-c"):
        call.run_script(arguments.rest[:1])
    elif arguments.rest and not arguments.has("-s"):
        _script_file(call, arguments.rest[0], checks_only=arguments.has("-n"))
    elif isinstance(call.command.stdin, Word) and text:
        call.findings.script(text.text, replace(call.command, stdin=Word(UNKNOWN)), call.context)
    elif text or call.command.stdin is None:
        call.unseen()
    else:
        call.note(Risk.CHANGE, "runs a script")


def _script_file(call: Call, path: Word, checks_only: bool = False) -> None:
    if not path.literal or any(map(_STREAM.fullmatch, {path.text, *call.paths(path)})):
        call.unseen()
    elif not checks_only:
        call.note(Risk.CHANGE, "runs a script")


def interpreter(call: Call) -> None:
    arguments = parse_arguments(call.words, call.program, own=0)
    if arguments.has(*flag_rules(call.program.scripts)):
        call.unseen()
    elif arguments.rest and not arguments.has("-m"):
        _script_file(call, arguments.rest[0])
    elif call.input() and not arguments.has("-m"):
        call.unseen()


def su(call: Call) -> None:
    _check_own_arguments(call, call.arguments)
    users = [word for word in call.arguments.operands if word.text != "-"]
    if not call.scripts() or users[1:]:
        call.unseen()
    for script in call.scripts():
        call.run_script([script])


def xargs(call: Call) -> None:
    arguments = parse_arguments(call.words, call.program, own=0)
    _check_own_arguments(call, arguments)
    source = call.command.stdin
    stages = source.stages() if isinstance(source, Command) else ()
    if stages and _LISTS_PIDS.match(stages[-1]):
        items = [Word(PLAIN)]
    else:
        items = listed_by(source, "sh") or [Word(UNKNOWN, origin=stages)]
    whole = arguments.has("-I", "-i") or (arguments.has("-0", "--null") and items[0].glob)
    items = [replace(item, splits=not whole) for item in items]
    markers = [word.text for word in arguments.values("-I", "-i")] or ["{}"] * arguments.has("-i")
    words = arguments.rest or [Word("echo")]
    call.run(_filled(words, markers[-1], items) if markers else [*words, *items])


def _filled(words: Sequence[Word], marker: str, items: list[Word]) -> list[Word]:
    if len(items) > _MAX_ITEMS:
        items = [Word(UNKNOWN)]
    return [
        replace(item, text=word.text.replace(marker, item.text), source=str(word))
        if marker in word.text
        else word
        for word in words
        for item in (items if marker in word.text else [word])
    ]


def find(call: Call) -> None:
    found, words = found_by(call.words), iter(call.words)
    for word in words:
        if word.text in _FIND_RUNS:
            call.run(_filled(_until_terminator(call, words), "{}", found))
        elif word.text == "-delete":
            call.note(Risk.CHANGE, "deletes files")
            for item in found:
                call.deletes(item, recursive=True)
        elif word.text in _FIND_WRITES:
            call.writes(next(words, Word("")))
        elif _FIND_TESTS_WITH_VALUE.fullmatch(word.text):
            value = next(words, Word(""))
            if value.splits or (value.glob and _may_be_action(value)):
                call.unseen()
        elif word.may_be_flag and _may_be_action(word):
            call.note(Risk.CHANGE, COMPUTED)
        elif word.text.startswith("-") and not (word.literal and _FIND_TESTS.fullmatch(word.text)):
            call.note(Risk.CHANGE, f"is not known to only read with `{word}`")


def _may_be_action(word: Word) -> bool:
    actions = (*_FIND_RUNS, *_FIND_WRITES, "-delete")
    return word.computed or "{" in word.text or any(fnmatchcase(a, word.text) for a in actions)


def _until_terminator(call: Call, words: Iterator[Word]) -> list[Word]:
    command: list[Word] = []
    for word in words:
        if word.text == ";" or (word.text == "+" and command and "{}" in command[-1].text):
            break
        if word.may_be_flag or (word.glob and "{" in word.text):
            call.note(Risk.CHANGE, COMPUTED)
        command.append(word)
    return command


def powershell(call: Call) -> None:
    arguments = parse_arguments(call.words, call.program, own=0)
    _check_own_arguments(call, arguments)
    rest = arguments.rest
    if not rest or rest[0].text == "-":
        call.unseen()
    elif arguments.has("-file", "-f") or (
        call.name == "pwsh" and not arguments.has("-c", "-command")
    ):
        _script_file(call, rest[0])
    elif rest[0].text != BLOCK:
        call.run_script(rest, "powershell")


def cmd(call: Call) -> None:
    """cmd.exe has no grammar here, so only one plain command is followed, and is never a read."""
    flag, _, line = " ".join(word.text for word in call.words).partition(" ")
    if flag.lower() != "/c" or not re.fullmatch(r"[\w .:\\/*=-]+", line):
        call.unseen()
    else:
        words = [Word("-recurse" if text.lower() == "/s" else text) for text in line.split()]
        call.run([word for word in words if word.text.lower() not in ("/q", "/f")])
