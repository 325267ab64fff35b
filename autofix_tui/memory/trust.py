"""How much a runbook has earned in one place, counted from its lessons."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from autofix_tui.domain.lessons import FAILURES, Lesson, Proof
from autofix_tui.domain.runbooks import Runbook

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


class Standing(NamedTuple):
    """As of one moment: a decision that holds it is not swayed by later lessons."""

    successes: int = 0
    approvals: int = 0
    approvers: frozenset[str] = frozenset()
    """Those who verified it here or on a trusted engine: an export's word runs nothing."""
    failure: Lesson | None = None
    """The latest, until an engineer verifies the runbook anew."""

    @property
    def trust(self) -> float:
        if self.failure:
            return 0.0
        if not self.successes or not self.approvals:
            return ONLY_SUGGESTS
        counted = self.successes if self.approvals >= APPROVALS_NEEDED else 1
        return float(1 - DOUBT_AFTER_ONE / counted**1.5)

    @property
    def proven(self) -> bool:
        return self.trust > 1 - DOUBT_AFTER_ONE


class _Account:
    """One runbook's successes and failures in one place."""

    def __init__(self) -> None:
        self.standing = Standing()
        self._counted: dict[str, Lesson] = {}
        self._approvals: dict[str, Lesson] = {}
        self._approvers = Counter[str]()

    def succeed(self, lesson: Lesson) -> None:
        if lesson.approval in self._approvals:
            return
        self._counted[lesson.id] = lesson
        failure = self.standing.failure
        if lesson.approval:
            self._approvals[lesson.approval] = lesson
            self._approvers[lesson.by] += not lesson.restored
            # What came in a file says nothing of a failure here.
            if failure and (failure.restored or not lesson.restored):
                failure = None
        self._stand(self.standing.successes + 1, failure)

    def fail(self, lesson: Lesson) -> None:
        """A failure cancels one success, besides the one that it withdraws."""
        withdrawn = self._counted.get(lesson.about or "")
        if withdrawn and self._approvals.get(approval := withdrawn.approval or "") is withdrawn:
            del self._approvals[approval]
            self._approvers[withdrawn.by] -= not withdrawn.restored
        self._stand(max(0, self.standing.successes - (2 if withdrawn else 1)), lesson)

    def _stand(self, successes: int, failure: Lesson | None) -> None:
        approvers = frozenset(name for name, times in self._approvers.items() if times)
        self.standing = Standing(successes, len(self._approvals), approvers, failure)


class Standings:
    """Counts the lessons of one action, in all its spellings, oldest first."""

    def __init__(self, wordings: Collection[str]) -> None:
        self._wordings = wordings
        self._accounts: dict[Runbook, dict[Place, _Account]] = {}

    def count(self, lesson: Lesson) -> Standing:
        """Returns the standing of the lesson's own runbook and place."""
        if lesson.runbook is None or lesson.imported_from or lesson.hearsay:
            return Standing()
        places = self._accounts.setdefault(lesson.runbook, {})
        place = Place(lesson.group, lesson.origin)
        own = places.get(place) or places.setdefault(place, _Account())
        if lesson.kind in FAILURES:
            for account in self._in_group(lesson.group):
                account.fail(lesson)
        elif self._earns_trust(lesson):
            own.succeed(lesson)
        return own.standing

    def places(self, runbook: Runbook) -> dict[Place, Standing]:
        return {place: it.standing for place, it in self._accounts.get(runbook, {}).items()}

    def of(self, runbook: Runbook, place: Place | None) -> Standing:
        """With no place, the best that it has anywhere."""
        places = self.places(runbook)
        if place is None:
            return max(places.values(), key=lambda standing: standing.trust, default=Standing())
        return places.get(place, Standing())

    def _earns_trust(self, lesson: Lesson) -> bool:
        # A wording that an engineer has only confirmed shares the fault's advice, not its trust.
        return (
            lesson.proof is Proof.VERIFIED
            and not (lesson.destructive or lesson.superseded)
            and lesson.signature in self._wordings
        )

    def _in_group(self, group: str | None) -> list[_Account]:
        """A failure in no known group could have been in any."""
        return [
            account
            for places in self._accounts.values()
            for place, account in places.items()
            if group is None or place.group == group
        ]
