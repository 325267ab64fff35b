"""A fix's record, in words. Every figure is counted from lessons."""

from collections import Counter
from collections.abc import Sequence

from autofix_tui.domain.clock import duration
from autofix_tui.domain.lessons import Kind, Lesson, Proof
from autofix_tui.domain.text import count, shorten
from autofix_tui.memory.ledger import Ledger
from autofix_tui.memory.trust import FAILURES


class Record:
    def __init__(self, lessons: Sequence[Lesson], ledger: Ledger) -> None:
        self._lessons = lessons
        withdrawn = {lesson.about for lesson in lessons if lesson.kind in FAILURES}
        outcomes = {
            (ledger.incident_of(lesson), lesson.kind): lesson
            for lesson in lessons
            if _is_outcome(lesson) and lesson.id not in withdrawn
        }
        counted = {lesson.id for lesson in outcomes.values()}
        self.outcomes = [lesson for lesson in lessons if lesson.id in counted]
        self._kinds = Counter(lesson.kind for lesson in self.outcomes)
        self.verified = sum(lesson.proof is Proof.VERIFIED for lesson in self.outcomes)
        self.balance = 2 * self._kinds[Kind.WORKED] - len(self.outcomes)
        """Successes less failures."""

    @property
    def failure(self) -> Lesson | None:
        """The latest outcome, if that was not "worked"."""
        latest = self.outcomes[-1] if self.outcomes else None
        return latest if latest and latest.kind in FAILURES else None

    def __str__(self) -> str:
        hearsay = any(lesson.hearsay for lesson in self._lessons)
        return f"An untrusted engine says: {self._told()}" if hearsay else self._told()

    def _told(self) -> str:
        if not self.outcomes:
            if any(lesson.proof is Proof.ALREADY_HEALTHY for lesson in self._lessons):
                return "No credit yet: the probe already passed before it ran."
            return "Written down, but not known to have been run."
        latest = self.outcomes[-1]
        where = f"in {latest.group}" if latest.group else "in no known group"
        if latest.imported_from:
            where = "in imported history"
        note = f": {shorten(latest.note, 200)}" if latest.note else "."
        return (
            f"{self._tally().capitalize()}. "
            f"Last {summary(latest)} on {latest.at:%Y-%m-%d} {where} ({latest.ref}){note}"
        )

    def _tally(self) -> str:
        worked = f"worked {count(self._kinds[Kind.WORKED], 'time')}"
        parts = [f"{worked} ({self.verified} verified)" if self._kinds[Kind.WORKED] else worked]
        for kind in FAILURES:
            if self._kinds[kind]:
                parts.append(f"{kind.replace('_', ' ')} {count(self._kinds[kind], 'time')}")
        return ", ".join(parts)


def summary(lesson: Lesson) -> str:
    """What a lesson says, in a few words."""
    match lesson.kind:
        case Kind.WORKED if lesson.proof is Proof.ALREADY_HEALTHY:
            return "ran, but the probe already passed"
        case Kind.WORKED if lesson.proof is Proof.UNVERIFIED:
            return "worked, unverified"
        case Kind.WORKED:
            return "worked, verified" if lesson.approval else "worked unattended"
        case Kind.DID_NOT_HOLD if lesson.held_seconds is not None:
            return f"held for only {duration(lesson.held_seconds)}"
        case Kind.WRITTEN:
            return "edited" if lesson.about else "written down"
        case Kind.INCIDENT:
            return "no fix recorded"
        case _:
            return lesson.kind.replace("_", " ")


def _is_outcome(lesson: Lesson) -> bool:
    return lesson.kind in FAILURES or (
        lesson.kind is Kind.WORKED and lesson.proof is not Proof.ALREADY_HEALTHY
    )
