"""What a probe's result says about the host."""

import re
from enum import Enum

from autofix_tui.domain.runs import Ending, Result

CANNOT_EXECUTE = (126, 127)

_SUDO_REFUSED = re.compile(
    r"^sudo: (?:a (?:password|terminal) is required|sorry, you must have a tty|no tty present"
    r"|interactive authentication is required)"
    r"|is not in the sudoers file|is not allowed to execute|may not run sudo",
    re.MULTILINE,
)
# In a pipeline or under an interpreter, a missing program hides behind another's exit status.
_PROGRAM_MISSING = re.compile(
    r": command not found|^\S+: (?:line )?\d+: \S+: not found$|^\S*sh: \S+: not found$"
    r"|^\S*sh: 0: (?:cannot|Can't) open |^\S*python[\d.]*: can't open file ",
    re.MULTILINE,
)


class Health(Enum):
    HEALTHY = "healthy"
    FAULTY = "faulty"
    NO_EVIDENCE = "no evidence"


def health(result: Result) -> Health:
    if result.succeeded:
        return Health.HEALTHY
    # A service that hangs makes its probe hang, so that is the fault showing.
    if result.ending is Ending.TIMED_OUT:
        return Health.FAULTY
    if (
        result.ending is not Ending.EXITED
        or result.exit_code in CANNOT_EXECUTE
        or sudo_refused(result)
        or _PROGRAM_MISSING.search(result.output)
    ):
        return Health.NO_EVIDENCE
    return Health.FAULTY


def sudo_refused(result: Result) -> bool:
    return _SUDO_REFUSED.search(result.output) is not None
