"""How much a runbook has earned in one place, counted from its lessons."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from autofix_tui.domain.lessons import Kind, Lesson, Proof
from autofix_tui.memory.ledger import runbook_id

FAILURES = (Kind.FAILED, Kind.DID_NOT_HOLD)
APPROVALS_NEEDED = 2
ONLY_SUGGESTS = 0.5
DOUBT_AFTER_ONE = 0.22
"""Trust is 0.78 after one verified success, 0.92 after two, 0.96 after three."""


class Place(NamedTuple):
    """Trust does not travel: what staging taught earns nothing in production."""

    group: str | None
    origin: str | None

    def __str__(self) -> str:
        return str(self.group) if self.origin == self.group else f"{self.group} from {self.origin}"


class Standing:
    def __init__(self) -> None:
        self.successes = 0
        self.approvals: dict[str, Lesson] = {}
        self.failure: Lesson | None = None
        """The latest, until an engineer verifies the runbook anew."""
        self._counted: set[str] = set()

    @property
    def trust(self) -> float:
        if self.failure:
            return 0.0
        if not self.successes or not self.approvals:
            return ONLY_SUGGESTS
        counted = self.successes if len(self.approvals) >= APPROVALS_NEEDED else 1
        return float(1 - DOUBT_AFTER_ONE / counted**1.5)

    @property
    def proven(self) -> bool:
        return self.trust > 1 - DOUBT_AFTER_ONE

    @property
    def approvers(self) -> set[str]:
        """Those who verified it here or on a trusted engine: an export's word runs nothing."""
        return {lesson.by for lesson in self.approvals.values() if not lesson.restored}

    def succeed(self, lesson: Lesson) -> None:
        if lesson.approval in self.approvals:
            return
        self.successes += 1
        self._counted.add(lesson.id)
        if lesson.approval:
            self.approvals[lesson.approval] = lesson
            # What came in a file says nothing of a failure here.
            if self.failure and (self.failure.restored or not lesson.restored):
                self.failure = None

    def fail(self, lesson: Lesson) -> None:
        """A failure cancels one success, besides the one that it withdraws."""
        withdrawn = lesson.about in self._counted
        self.successes = max(0, self.successes - 1 - withdrawn)
        self.approvals = {key: by for key, by in self.approvals.items() if by.id != lesson.about}
        self.failure = lesson


class Standings:
    """Replays the lessons of one fix, in all its spellings, oldest first."""

    def __init__(self, wordings: Collection[str], lessons: Iterable[Lesson] = ()) -> None:
        self._wordings = wordings
        self._standings: dict[str, dict[Place, Standing]] = {}
        for lesson in lessons:
            self.count(lesson)

    def count(self, lesson: Lesson) -> Standing:
        """Returns the standing of the lesson's own runbook and place."""
        if lesson.runbook is None or lesson.imported_from or lesson.hearsay:
            return Standing()
        places = self._standings.setdefault(runbook_id(lesson.runbook), {})
        place = Place(lesson.group, lesson.origin)
        own = places.get(place) or places.setdefault(place, Standing())
        if lesson.kind in FAILURES:
            for standing in self._in_group(lesson.group):
                standing.fail(lesson)
        elif self._earns_trust(lesson):
            own.succeed(lesson)
        return own

    def places(self, identity: str) -> dict[Place, Standing]:
        return self._standings.get(identity, {})

    def of(self, identity: str, place: Place | None) -> Standing:
        """With no place, the best that it has anywhere."""
        places = self.places(identity)
        if place is None:
            return max(places.values(), key=lambda standing: standing.trust, default=Standing())
        return places.get(place) or Standing()

    def _earns_trust(self, lesson: Lesson) -> bool:
        # A wording that an engineer has only confirmed shares the fault's advice, not its trust.
        return (
            lesson.proof is Proof.VERIFIED
            and not (lesson.destructive or lesson.superseded)
            and lesson.signature in self._wordings
        )

    def _in_group(self, group: str | None) -> list[Standing]:
        """A failure in no known group could have been in any."""
        return [
            standing
            for places in self._standings.values()
            for place, standing in places.items()
            if group is None or place.group == group
        ]
