"""What the lessons of one fault, or of one runbook, add up to.

Every count here takes lessons one by one, oldest first, and can be carried on when more come.
That is why the ten thousandth run of a runbook is diagnosed as quickly as the tenth.
"""

import heapq
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from operator import attrgetter

from autofix_tui.domain.lessons import Kind, Lesson
from autofix_tui.domain.runbooks import Runbook
from autofix_tui.memory.provenance import position
from autofix_tui.memory.record import Outcomes
from autofix_tui.memory.trust import ONLY_SUGGESTS, Standings
from autofix_tui.rules.actions import actions_of

LONGEST_TIMELINE = 200
_TALLIES_KEPT = 8

IncidentOf = Callable[[Lesson], str | None]
_date = attrgetter("at")


def in_sequence(lessons: Iterable[Lesson]) -> list[Lesson]:
    """By the log's order, whatever the clocks said. History and exports fall in by their dates."""
    own, restored, history = list[Lesson](), list[Lesson](), list[Lesson]()
    for lesson in sorted(lessons, key=position):
        (history if lesson.imported_from else restored if lesson.restored else own).append(lesson)
    if not restored and not history:
        return own
    return list(heapq.merge(sorted(history, key=_date), restored, own, key=_date))


class Track:
    """One action, however it was spelt."""

    def __init__(self, wordings: Collection[str], incident_of: IncidentOf) -> None:
        self.standings = Standings(wordings)
        self.outcomes = Outcomes(incident_of)
        self.last_used: dict[Runbook, datetime] = {}
        self.taught_here: set[Runbook] = set()


class Tally:
    def __init__(self, track_of: Mapping[Runbook, Track]) -> None:
        self.track_of = track_of
        self.trusts: deque[float] = deque(maxlen=LONGEST_TIMELINE)
        """What each of the latest lessons left its runbook with."""
        self.counted = 0

    def count(self, lesson: Lesson) -> None:
        self.counted += 1
        if lesson.runbook is None:
            self.trusts.append(ONLY_SUGGESTS)
            return
        track = self.track_of[lesson.runbook]
        track.outcomes.count(lesson)
        track.last_used[lesson.runbook] = lesson.at
        if lesson.taught_here:
            track.taught_here.add(lesson.runbook)
        self.trusts.append(track.standings.count(lesson).trust)


class Story:
    def __init__(self, lessons: Iterable[Lesson], incident_of: IncidentOf) -> None:
        """The lessons are in sequence."""
        self.lessons: list[Lesson] = []
        self.runbooks: dict[Runbook, None] = {}
        self.signatures: dict[str, None] = {}
        self.met_here: set[str] = set()
        """The signatures that are known from more than imported history."""
        self.groups: set[str | None] = set()
        self.topics: set[str] = set()
        self._incident_of = incident_of
        self._explaining: dict[str, Lesson] = {}
        self._withdrawn: set[str] = set()
        self._tallies: dict[Hashable, Tally] = {}
        self._last_own: Lesson | None = None
        self._last_dated: Lesson | None = None
        for lesson in lessons:
            self._append(lesson)

    def carry_on(self, new: Iterable[Lesson]) -> bool:
        """False, and nothing is added, unless they all follow what is here, in sequence."""
        new = sorted(new, key=position)
        if not all(map(self._follows, new)):
            return False
        for lesson in new:
            self._append(lesson)
        return True

    @property
    def explanation(self) -> Lesson | None:
        """The latest lesson that says why it broke."""
        return next(reversed(self._explaining.values()), None)

    def tally(
        self, wordings: Collection[str], bound: Mapping[Runbook, Sequence[str]] | None = None
    ) -> Tally:
        """Only lessons on `wordings` earn trust. `bound` has the commands with slots filled."""
        actions = [actions_of(bound[it] if bound else it.commands) for it in self.runbooks]
        numbers: dict[frozenset[str], int] = {}
        # Each host binds other commands, but all that counts is which of them are one action.
        alike = tuple(numbers.setdefault(action, len(numbers)) for action in actions)
        earning = frozenset(wordings)
        if (tally := self._tallies.pop((earning, alike), None)) is None:
            tracks = [Track(earning, self._incident_of) for _ in numbers]
            tally = Tally({it: tracks[n] for it, n in zip(self.runbooks, alike, strict=True)})
        self._tallies[earning, alike] = tally
        if len(self._tallies) > _TALLIES_KEPT:
            del self._tallies[next(iter(self._tallies))]
        for lesson in self.lessons[tally.counted :]:
            tally.count(lesson)
        return tally

    def _follows(self, lesson: Lesson) -> bool:
        return (
            not (lesson.imported_from or lesson.restored)
            and (self._last_own is None or position(self._last_own) < position(lesson))
            and (self._last_dated is None or self._last_dated.at <= lesson.at)
        )

    def _append(self, lesson: Lesson) -> None:
        self.lessons.append(lesson)
        if not (lesson.imported_from or lesson.restored):
            self._last_own = lesson
        elif self._last_dated is None or self._last_dated.at < lesson.at:
            self._last_dated = lesson
        if lesson.runbook and lesson.runbook not in self.runbooks:
            self.runbooks[lesson.runbook] = None
            self._tallies.clear()
        self.signatures[lesson.signature] = None
        if not lesson.imported_from:
            self.met_here.add(lesson.signature)
        self.groups.add(lesson.group)
        self.topics.update(lesson.topics)
        self._note_cause(lesson)

    def _note_cause(self, lesson: Lesson) -> None:
        # What an engineer notes while teaching is, as a rule, why it broke.
        noted = lesson.note and lesson.kind is Kind.WORKED and not lesson.imported_from
        if lesson.cause or (noted and lesson.id not in self._withdrawn):
            self._explaining[lesson.id] = lesson
        if lesson.about:
            self._withdrawn.add(lesson.about)
            if (withdrawn := self._explaining.get(lesson.about)) and not withdrawn.cause:
                del self._explaining[lesson.about]
