"""Picks the lines that state the error out of everything else on the screen."""

import re
from collections.abc import Iterator

from msgspec import Struct

from autofix_tui.intake.screenshots.blobs import Box
from autofix_tui.intake.screenshots.blocks import PROMPT, Block, Line, is_red, joined
from autofix_tui.rules.signatures.vocabulary import CAUSE_PHRASE, CAUSES, FAILURES, listed, words_in

_CODE = re.compile(
    r"""\b(?: 0x[0-9a-fA-F]{4,} | [A-Z][A-Z0-9]+(?:_[A-Z0-9]+)+\b(?!=)
        | E(?!RROR)[A-Z]{4,}\b(?!\ [A-Z]{2})
        | (?:[A-Z][A-Za-z]+)(?:Error|Exception|BackOff|Killed) | Err[A-Z][a-z]+
        | [A-Z]{2,}-?\d{3,}(?=:\ ?\S) | SIG[A-Z]{3,}
        | [45]\d\d\ (?:[-:]\ )?(?:[A-Z][a-z]+|\d\.\d\.\d)
        | (?i:(?:\w+_)?err(?:or|no)?|code|status|http|msg|event\ id)
          \W{1,3}(?!20\d\b|0\b)(?:[A-Z]{1,4}-?(?=\d{3}))?\d+\b(?![.%]\d) )""",
    re.VERBOSE,
)
_LEVEL = re.compile(
    r"""\b(?:ERROR|ERR|FATAL|CRIT(?:ICAL)?|PANIC|SEVERE|FAILED|FIRING)\b | ^E:
      | (?i:\b(?:error|fatal|panic|failed|exception)\ ?:
          | [\[(=](?:error|emerg|crit|alert|fatal)\b)""",
    re.VERBOSE,
)
_DENIAL = re.compile(
    r"(?i)\b(?:not|no|never|\w+n't|down|wrong|problem|stale|missing|unknown|unexpected|too|errors"
    r"|fault|incorrect|broken|stuck|low|high|disabled|warn|notready|fails|failing"
    r"|exit[- ](?:code|status))\b"
)
_ROUTINE = re.compile(
    r"\b(?:INFO|DEBUG|TRACE|NOTICE)\b|(?i:[\[=](?:info|debug|notice)\b"
    r"|(?<![\w/.])(?:0|no) (?:errors?|failed|failures?|warnings?|problems?)\b"
    r"|\b(?:errors?|failed)[=:] ?0\b)"
)
_SPEECH = listed("i i'm i've me my we we're hi hey thanks anyone anybody someone says lol pls fyi")
_APOLOGY = re.compile(
    r"We(?:'re sorry| (?:can|could|were|did|are)(?:n?'t| ?not| unable)| ran into)"
    r"|[Ww]e're having trouble"
)
"""A program's "we", which is nobody's speech."""
_OUTCOMES = (FAILURES | CAUSES) - listed("error failures timeouts warning")
"""A heading that ends in one tells of a failure, and is no window's or graph's title."""
_TRACE = re.compile(r'Traceback \(|File ["\']|at [\w$.<>]+ ?[(\[]|Caused by|At line:|DETAIL:|HINT:')
_BYLINE = re.compile(r".{0,30}\d:?\d\d ?[AP]M$", re.IGNORECASE)
_WINDOW_TITLE = re.compile(r"(?:\S{1,2} )?\S+\.exe - [A-Za-z ]+$")
_LEAD_IN = re.compile(r"[a-z].*(?::| (?:of|with|says|shows|this))$")
_FILE = re.compile(r"\berrors?\.(?:log|txt|html)\b")
_PLAIN_WORD = re.compile(r"(?<![\w./])[a-z]{2,}\b(?![./]\w)")
_DETAIL = re.compile(r"\w: \S|[A-Za-z]/\d|[A-Z]{3} \d{3}")

_SUSPECT, _CERTAIN = 2, 5
_LONGEST_MESSAGE = 6
"""A block of more sentences than this is a log or a page, not one message."""
_LONGEST_EPILOGUE = 2
"""So many sentences between an error and the next prompt still belong to it."""


class _Sentence(Struct, frozen=True):
    lines: list[Line]
    text: str
    weight: float
    """How surely it states an error. Below 0, it is known to be something else."""
    is_latest: bool
    """It answers the last command in a terminal."""


def error_in(blocks: list[Block]) -> list[list[Line]]:
    """The error's sentences, each as the lines that it wraps over."""
    passages = [passage for block in blocks for passage in _passages(block)]
    if not passages:
        return [[line] for block in blocks for line in block]
    best = max(passages, key=_weight)
    if _weight(best) < _SUSPECT:
        best = max(passages, key=lambda each: (1 + _weight(each)) ** 2 * _prose_in(each))
        return [sentence.lines for sentence in best]
    bar = min(_CERTAIN, max(_SUSPECT + 1, 0.75 * _weight(best)))
    chosen = (
        each
        for each in passages
        if each is best or _heaviest(each) + _SUSPECT * each[0].is_latest >= bar
    )
    return [sentence.lines for passage in chosen for sentence in _stated(passage)]


def names_an_error(text: str) -> bool:
    """Whether a line holds a code, a level or a cause, and so is more than context."""
    return bool(_CODE.search(text) or _LEVEL.search(text) or _has_cause(text))


def _has_cause(text: str) -> bool:
    has_word = not CAUSES.isdisjoint(words_in(text))
    return has_word or bool(CAUSE_PHRASE.search(text)) or "timed out" in text


def _passages(block: Block) -> Iterator[list[_Sentence]]:
    """What stands between a terminal's prompts."""
    passage: list[_Sentence] = []
    lines: list[Line] = []
    prompts = [line for line in block if PROMPT.match(line.text)]
    # People take the picture when a command has just failed.
    commands = [line for line in prompts if line is not block[-1]]
    is_latest = False
    for line in block:
        lines.append(line)
        if line.wraps and not (PROMPT.match(line.text) and len(line.text) < 78):
            continue
        text = joined(lines)
        if not PROMPT.match(text):
            passage.append(_Sentence(lines, text, _weigh(text, lines[0]), is_latest))
        else:
            is_latest = lines[0] in commands[-1:]
            if passage:
                yield passage
            passage = []
        lines = []
    if passage:
        yield passage


def _weigh(text: str, line: Line) -> float:
    red = is_red(line)
    words = set(words_in(_FILE.sub("", text)))
    printed = 3 * bool(_CODE.search(text)) + 2 * bool(_LEVEL.search(text))
    if _BYLINE.match(text) or _WINDOW_TITLE.match(text):
        return -1
    if _ROUTINE.search(text) and not _LEVEL.search(text):
        return -1
    has_cause = _has_cause(text)
    told = 3 * has_cause + 2 * bool(words & FAILURES) + 2 * bool(_DENIAL.search(text))
    if printed:
        return printed + told + red
    if _is_speech(text, line):
        return min(told, 1) - 0.5
    is_label = len(re.findall(r"[^\W\d]{2,}", text)) <= 3 and not re.search(r"[:.!](?: |$)", text)
    if is_label:
        return (told + red) * (0.7 if has_cause and " " in text else 0.4)
    # A terminal's font means a program's words, even in a chat.
    return told + 1.5 * red + 2 * bool(told and line.strip.pitch)


def _is_speech(text: str, line: Line) -> bool:
    words = re.findall(r"[\w/']+", _APOLOGY.sub("", text).lower())
    is_personal = _LEAD_IN.match(text) or _SPEECH.intersection(words)
    return text.endswith("?") or bool(is_personal and not line.strip.pitch)


def _heaviest(passage: list[_Sentence]) -> float:
    return max(sentence.weight for sentence in passage)


def _weight(passage: list[_Sentence]) -> float:
    first, *others = sorted((max(0, each.weight) for each in passage), reverse=True)
    return first + sum(others[:2]) / 3 + _SUSPECT * passage[0].is_latest


def _prose_in(passage: list[_Sentence]) -> int:
    """Its words, less those of people, tables and menus."""
    printed = (each.text for each in passage if not _is_speech(each.text, each.lines[0]))
    return 1 + sum(len(_PLAIN_WORD.findall(text)) for text in printed)


def _stated(passage: list[_Sentence]) -> list[_Sentence]:
    is_terminal = 2 * sum(bool(each.lines[0].strip.pitch) for each in passage) >= len(passage)
    is_message = not is_terminal and len(passage) <= _LONGEST_MESSAGE
    floor = min(_SUSPECT, _heaviest(passage))
    last = max(at for at, each in enumerate(passage) if each.weight >= floor)
    has_epilogue = is_terminal and len(passage) - last - 1 <= _LONGEST_EPILOGUE
    stated: list[_Sentence] = []
    in_traceback = False
    for at, sentence in enumerate(passage):
        is_frame = in_traceback or bool(_TRACE.match(sentence.text))
        is_near = is_message or (has_epilogue and at > last)
        explains = is_near and _explains(sentence, bool(stated))
        is_part = not is_terminal and _goes_with(passage, at, floor)
        if sentence.weight >= floor or is_frame or explains or is_part:
            stated.append(sentence)
        in_traceback = sentence.text.startswith("File ")
    return stated


def _goes_with(passage: list[_Sentence], at: int, floor: float) -> bool:
    """A heading right above the error, or a few words right below it. Buttons stand further off."""
    sentence = passage[at]
    text, line, box = sentence.text, sentence.lines[0], sentence.lines[0].box
    if sentence.weight < 0 or len(text) > 50 or _is_speech(text, line) or text.isalpha():
        return False
    if at and passage[at - 1].weight >= floor:
        above = passage[at - 1].lines[-1].box
        return box.top - above.bottom < 1.6 * above.height and _are_aligned(box, above)
    if at + 1 < len(passage) and passage[at + 1].weight >= floor:
        below = passage[at + 1].lines[0]
        is_bare_code = " " not in below.text
        return (is_bare_code or _is_larger(line, below)) and _are_aligned(box, below.box)
    return False


def _is_larger(one: Line, other: Line) -> bool:
    is_wider = one.box.width * len(other.text) > other.box.width * len(one.text)
    return is_wider and one.box.height > 1.15 * other.box.height


def _are_aligned(one: Box, other: Box) -> bool:
    """On the left, or by their centres."""
    left, right = one.left - other.left, one.right - other.right
    return min(abs(left), abs(left + right) / 2) < min(one.height, other.height)


def _explains(sentence: _Sentence, is_below_error: bool) -> bool:
    """Prose, a heading that tells of a failure, or a detail. A button is none of these."""
    text = sentence.text
    if sentence.weight < 0 or text.endswith(":"):
        return False
    is_prose = len(_PLAIN_WORD.findall(text)) >= 3
    is_heading = " " in text and text.split()[-1].lower() in _OUTCOMES
    return is_prose or bool(_DETAIL.search(text) if is_below_error else is_heading)
