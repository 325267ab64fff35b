"""The lessons that still count, arranged for look-up."""

import hashlib
import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice, product
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from autofix_tui.domain.lessons import OF_A_FIX, Kind, Lesson, Proof
from autofix_tui.domain.runbooks import Runbook
from autofix_tui.memory.provenance import BRAKES, position

ERASERS = (Kind.RETRACT, Kind.FORGET)
"""These reach back in the log, so a ledger is built anew after one."""
MOST_KIN = 10
MOST_HEARD = 200
"""Of one signature's hearsay, so that no amount of it slows a diagnosis."""


@lru_cache(maxsize=4096)
def runbook_id(runbook: Runbook) -> str:
    return hashlib.sha256(msgspec.json.encode(runbook)).hexdigest()[:16]


def in_sequence(lessons: Iterable[Lesson]) -> list[Lesson]:
    """By the log's order, whatever the clocks said. History and exports fall in by their dates."""
    own, restored, history = list[Lesson](), list[Lesson](), list[Lesson]()
    for lesson in sorted(lessons, key=position):
        (history if lesson.imported_from else restored if lesson.restored else own).append(lesson)
    if not restored and not history:
        return own
    return list(heapq.merge(sorted(history, key=_date), restored, own, key=_date))


_date = attrgetter("at")


class Ledger:
    def __init__(self, log: Sequence[Lesson]) -> None:
        """`log` is as `Provenance` has read it, and in its order."""
        self.by_signature: dict[str, list[Lesson]] = {}
        self.hearsay: dict[str, list[Lesson]] = {}
        """By signature. It is kept apart from all that the gate goes by."""
        self.by_runbook: dict[str, list[Lesson]] = {}
        self.flags: dict[str, dict[Kind, Lesson]] = {}
        self.replaced: set[str] = set()
        self.verified: set[str] = set()
        self.rejections: dict[str, set[str]] = {}
        self._same_fault: dict[str, set[str]] = defaultdict(set)
        self._same_incident: dict[str, set[str]] = defaultdict(set)
        self._imported_signature: dict[str, str] = {}
        self._by_topic: dict[str, dict[str, None]] = defaultdict(dict)
        self._marks: dict[str, list[Lesson]] = {}
        self._retracted = {(_speaker(it), it.about) for it in log if it.kind is Kind.RETRACT}
        self._forgotten = {
            (_speaker(lesson), lesson.about): lesson.order
            for lesson in log
            if lesson.kind is Kind.FORGET and not self._is_retracted(lesson)
        }
        for lesson in log:
            self.add(lesson)

    def add(self, lesson: Lesson) -> None:
        if lesson.kind in ERASERS or self.is_erased(lesson):
            return
        about = lesson.about or ""
        match lesson.kind:
            case _ if lesson.hearsay:
                self._add_hearsay(lesson)
            case Kind.PAUSE | Kind.NEVER_AUTOMATIC | Kind.ROUTINE | Kind.RESUME:
                self._add_mark(lesson, about)
            case Kind.SAME_FAULT | Kind.NOT_THE_SAME:
                self._add_verdict(lesson, about)
            case _:
                self._add_experience(lesson)

    def is_erased(self, lesson: Lesson) -> bool:
        if self._is_retracted(lesson):
            return True
        if not self._forgotten or lesson.runbook is None:
            return False
        identity = runbook_id(lesson.runbook)
        forgotten = (self._forgotten.get((by, identity)) for by in (None, _speaker(lesson)))
        return any(order is not None and lesson.order < order for order in forgotten)

    def fault(self, signatures: Iterable[str]) -> list[Lesson]:
        """Every lesson about these signatures and those known to be the same, oldest first."""
        lessons = [
            lesson
            for signature in sorted(self.wordings(signatures))
            for lesson in self.by_signature.get(signature, ())
        ]
        return in_sequence(lessons)

    def on_the_same_topics(self, lessons: Sequence[Lesson]) -> set[str]:
        """The latest other signatures that imported history has on these lessons' topics."""
        topics = {topic for lesson in lessons for topic in lesson.topics}
        return {it for topic in topics for it in islice(reversed(self._by_topic[topic]), MOST_KIN)}

    def heard_of(self, signatures: Iterable[str]) -> list[Lesson]:
        """What untrusted engines say of the same, oldest first."""
        lessons = [
            lesson
            for signature in self.wordings(signatures)
            for lesson in self.hearsay.get(signature, [])[-MOST_HEARD:]
        ]
        return sorted(lessons, key=lambda lesson: (lesson.at, position(lesson)))

    def wordings(self, signatures: Iterable[str]) -> set[str]:
        return _reachable(signatures, self._same_fault)

    def incident_of(self, lesson: Lesson) -> str:
        """One name for all the imported records that tell of the same incident."""
        if lesson.imported_from is None or lesson.ref not in self._same_incident:
            return lesson.id
        return min(_reachable([lesson.ref], self._same_incident))

    def _is_retracted(self, lesson: Lesson) -> bool:
        speakers, ids = (None, _speaker(lesson)), (lesson.id, lesson.shared_id)
        return not self._retracted.isdisjoint(product(speakers, ids))

    def _add_mark(self, lesson: Lesson, identity: str) -> None:
        marks = self._marks.setdefault(identity, [])
        marks.append(lesson)
        # What came in a file lifts nothing that was set here.
        from_a_file = {mark.id for mark in marks if mark.restored}
        resumes = (mark for mark in marks if mark.kind is Kind.RESUME)
        lifted = {
            it for mark in resumes for it in mark.lifts if it in from_a_file or not mark.restored
        }
        self.flags[identity] = {
            mark.kind: mark
            for mark in marks
            if mark.kind is Kind.ROUTINE or (mark.kind in BRAKES and mark.id not in lifted)
        }

    def _add_hearsay(self, lesson: Lesson) -> None:
        if lesson.kind not in (*OF_A_FIX, Kind.INCIDENT):
            return
        self.hearsay.setdefault(lesson.signature, []).append(lesson)
        if lesson.runbook:
            # Listed, so that it can be read and forgotten, until something better is known of it.
            lessons = self.by_runbook.setdefault(runbook_id(lesson.runbook), [])
            if not lessons or lessons[0].hearsay:
                lessons.append(lesson)

    def _add_verdict(self, lesson: Lesson, known: str) -> None:
        for one, other in (lesson.signature, known), (known, lesson.signature):
            if lesson.kind is Kind.SAME_FAULT:
                self._same_fault[one].add(other)
                self.rejections.get(one, set()).discard(other)
            else:
                self._same_fault[one].discard(other)
                self.rejections.setdefault(one, set()).add(other)
        if lesson.kind is Kind.SAME_FAULT:
            self.by_signature.setdefault(lesson.signature, []).append(lesson)

    def _add_experience(self, lesson: Lesson) -> None:
        self.by_signature.setdefault(lesson.signature, []).append(lesson)
        for topic in lesson.topics:
            self._by_topic[topic][lesson.signature] = None
        if lesson.imported_from and lesson.ref:
            self._join_incident(lesson.ref, lesson)
        if lesson.runbook is None:
            return
        identity = runbook_id(lesson.runbook)
        lessons = self.by_runbook.setdefault(identity, [])
        if lessons and lessons[0].hearsay:
            lessons.clear()
        lessons.append(lesson)
        if lesson.taught_here and (lesson.approval or lesson.kind is Kind.WRITTEN):
            self.replaced.discard(identity)
        if lesson.kind is Kind.WRITTEN and lesson.about:
            self._replace(lesson.about)
        if lesson.proof is Proof.VERIFIED:
            self.verified.add(identity)

    def _replace(self, identity: str) -> None:
        """Its record stays. If it is ever taught again, it starts with no trust."""
        self.replaced.add(identity)
        for signature in {lesson.signature for lesson in self.by_runbook.get(identity, ())}:
            lessons = self.by_signature.get(signature, [])
            for index, lesson in enumerate(lessons):
                if lesson.runbook and runbook_id(lesson.runbook) == identity:
                    lessons[index] = replace(lesson, superseded=True)

    def _join_incident(self, ref: str, lesson: Lesson) -> None:
        self._imported_signature[ref] = lesson.signature
        for other in lesson.same_incident:
            self._same_incident[ref].add(other)
            self._same_incident[other].add(ref)
        for other in self._same_incident.get(ref, ()):
            if signature := self._imported_signature.get(other):
                self._same_fault[signature].add(lesson.signature)
                self._same_fault[lesson.signature].add(signature)


def _speaker(lesson: Lesson) -> str | None:
    """None for all who are trusted. Anyone else can take back only what they said themselves."""
    if lesson.signer and lesson.hearsay:
        return lesson.signer.key
    return "an export" if lesson.restored else None


def _reachable(starts: Iterable[str], links: Mapping[str, set[str]]) -> set[str]:
    found = set(starts)
    frontier = list(found)
    while frontier:
        new = links.get(frontier.pop(), set()) - found
        found |= new
        frontier += new
    return found
