"""A fix's record, in words. Every figure is counted from lessons."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from autofix_tui.domain.clock import duration
from autofix_tui.domain.lessons import FAILURES, Kind, Lesson, Proof
from autofix_tui.domain.text import count, shorten


class Record(NamedTuple):
    times: Counter[Kind]
    verified: int
    latest: Lesson | None
    """The latest outcome that has not been withdrawn."""
    ran_when_healthy: bool
    hearsay: bool

    @property
    def balance(self) -> int:
        """Successes less failures."""
        return 2 * self.times[Kind.WORKED] - self.times.total()

    @property
    def failure(self) -> Lesson | None:
        return self.latest if self.latest and self.latest.kind in FAILURES else None

    def __str__(self) -> str:
        return f"An untrusted engine says: {self._told()}" if self.hearsay else self._told()

    def _told(self) -> str:
        if (latest := self.latest) is None:
            if self.ran_when_healthy:
                return "No credit yet: the probe already passed before it ran."
            return "Written down, but not known to have been run."
        where = f"in {latest.group}" if latest.group else "in no known group"
        if latest.imported_from:
            where = "in imported history"
        note = f": {shorten(latest.note, 200)}" if latest.note else "."
        return (
            f"{self._figures().capitalize()}. "
            f"Last {summary(latest)} on {latest.at:%Y-%m-%d} {where} ({latest.ref}){note}"
        )

    def _figures(self) -> str:
        worked = f"worked {count(self.times[Kind.WORKED], 'time')}"
        parts = [f"{worked} ({self.verified} verified)" if self.times[Kind.WORKED] else worked]
        for kind in FAILURES:
            if self.times[kind]:
                parts.append(f"{kind.replace('_', ' ')} {count(self.times[kind], 'time')}")
        return ", ".join(parts)


class Outcomes:
    """Counts the lessons of one action, oldest first. Records of one incident count once."""

    def __init__(self, incident_of: Callable[[Lesson], str | None]) -> None:
        self._incident_of = incident_of
        self._counted: dict[str, Lesson] = {}
        self._last_told: dict[tuple[str, Kind], str] = {}
        self._withdrawn: set[str] = set()
        self._times = Counter[Kind]()
        self._verified = 0
        self._ran_when_healthy = self._hearsay = False

    @property
    def record(self) -> Record:
        latest = next(reversed(self._counted.values()), None)
        times = self._times.copy()
        return Record(times, self._verified, latest, self._ran_when_healthy, self._hearsay)

    def count(self, lesson: Lesson) -> None:
        self._hearsay |= lesson.hearsay
        self._ran_when_healthy |= lesson.proof is Proof.ALREADY_HEALTHY
        if lesson.kind in FAILURES and lesson.about:
            self._withdrawn.add(lesson.about)
            self._discount(lesson.about)
        if not _is_outcome(lesson) or lesson.id in self._withdrawn:
            return
        if incident := self._incident_of(lesson):
            self._discount(self._last_told.get((incident, lesson.kind), ""))
            self._last_told[incident, lesson.kind] = lesson.id
        self._counted[lesson.id] = lesson
        self._times[lesson.kind] += 1
        self._verified += _is_verified(lesson)

    def _discount(self, lesson_id: str) -> None:
        if lesson := self._counted.pop(lesson_id, None):
            self._times[lesson.kind] -= 1
            self._verified -= _is_verified(lesson)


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


def _is_verified(lesson: Lesson) -> bool:
    return lesson.kind is Kind.WORKED and lesson.proof is Proof.VERIFIED
