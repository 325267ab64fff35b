"""Finds the commands in plain text, where nothing marks their start or end."""

import re
from collections.abc import Iterator

from autofix_tui.intake.history.commands import CMDLET, SCRIPT, TOOL, WORD, is_command

_BARE_START = re.compile(
    rf"(?<![\w./`=-])(?:sudo[ ]|{CMDLET}\b|{SCRIPT}|(?:{TOOL}|{WORD})[ ])", re.VERBOSE
)
_ARGUMENT = re.compile(r"""[ ]*((?:n't\b|"[^"\n]*"|'[^'\n]*'|[^\s"'`])+)""")
_PROSE = re.compile(
    r"""(?:a|about|after|afterwards|again|alone|also|an|and|as|at|because|before|brought|but|by|can
      |could|did|\w+n['’]t|do|does|first|fixes|for|from|got|had|has|have|helps|here|if|in|instead|is
      |it|made|manually|may|might|no|not|now|of|on|once|only|or|should|since|so|that|the|then|this
      |to|too|twice|until|was|we|were|when|which|while|will|with|without|works|would|yet|[a-z]{2,}ed
      |(?:actual|apparent|eventual|final|immediate|part|partial|probab|quick|successful|supposed)ly
      |temporarily|however|last|never|though|today|tonight|yesterday|[-–—]|->|=>|\(.*)[.,;:!?]*""",
    re.VERBOSE,
)
_ACTS = re.compile(
    r" (?:(?:re)?start|stop|reload|renew|install|upgrade|clean|flush\w*|rollout|rollback|delete"
    r"|scale|drain|(?:un)?cordon|apply|prune|makestep|repair|reset|revert|enable|disable|purge\w*)\b"
)
_NEEDS_AN_OBJECT = re.compile(
    r"(?:sudo )?(?:systemctl|kubectl|oc|helm|docker|podman|git|apt|yum|dnf|pip|npm)"
    r"(?: rollout)? [a-z]+"
)
_RUNS_ON = re.compile(r"(?<!rollout) (?:(?:re)?start|stop|reload) [\w.@-]+ [a-z]+(?: |$)")
"""A second unit, or the sentence going on: there is no telling."""
_CLOSERS = {'"': '"', "'": "'", "“": "”", "(": ")"}
_LONGEST_BARE = 1000


def bare_commands(line: str) -> Iterator[tuple[int, int]]:
    """Where commands stand in a line of prose that does not mark them."""
    position = 0
    while found := _BARE_START.search(line, position):
        start = end = found.start()
        while argument := _ARGUMENT.match(line, end, _limit(line, start)):
            word = argument[1]
            if _PROSE.fullmatch(word) and not _is_flag_value(line[start:end], word):
                break
            end = argument.end()
            if word[-1] in ".,;:!?" and word != "\\;" and not _goes_on(line, end):
                end -= len(word) - len(word.rstrip(".,;:!?"))
                break
        if end - start < _LONGEST_BARE and _stands_alone(line[start:end]):
            yield start, end
        position = max(end, found.end())


def _limit(line: str, start: int) -> int:
    """A command in quotes or brackets ends with them."""
    closer = _CLOSERS.get(line[start - 1 : start])
    close = line.find(closer, start, start + _LONGEST_BARE) if closer else -1
    return close if close >= 0 else start + _LONGEST_BARE


def _is_flag_value(command: str, word: str) -> bool:
    return word.endswith("ed") and bool(re.search(r" (?:-\w|restart|start|stop|reload)$", command))


def _goes_on(line: str, end: int) -> bool:
    return line[end - 1] == ";" and bool(_BARE_START.match(line, end + 1))


def _stands_alone(command: str) -> bool:
    """`lsnrctl start` is a command, but `docker restart` and `service outage` are only talk."""
    if command in ("iisreset", "gpupdate"):
        return True
    if not is_command(command) or _NEEDS_AN_OBJECT.fullmatch(command) or _RUNS_ON.search(command):
        return False
    if re.match(rf"sudo \S+ |{CMDLET} |{SCRIPT}|service \S+ (?:re|st)|net st\w+ |kill \d", command):
        return not command.startswith("/") or " -" in command or command.endswith(".sh")
    if re.match(r"\S+(?: \S+){0,3}? (?:--?\w|[/~]\w)", command):
        return True
    return bool(re.match(rf"{TOOL}[ ]", command, re.VERBOSE) and _ACTS.search(command))
