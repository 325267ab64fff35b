"""The lessons that still count, arranged for look-up."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import msgspec

from autofix_tui.domain.lessons import Kind, Lesson, Proof
from autofix_tui.domain.runbooks import Runbook

ERASERS = (Kind.RETRACT, Kind.FORGET)
"""These reach back in the log, so a ledger is built anew after one."""


@lru_cache(maxsize=4096)
def runbook_id(runbook: Runbook) -> str:
    return hashlib.sha256(msgspec.json.encode(runbook)).hexdigest()[:16]


class Ledger:
    def __init__(self, log: Sequence[Lesson]) -> None:
        self.by_signature: dict[str, list[Lesson]] = {}
        self.by_runbook: dict[str, list[Lesson]] = {}
        self.flags: dict[str, dict[Kind, Lesson]] = {}
        self.replaced: set[str] = set()
        self.verified: set[str] = set()
        self.rejections: dict[str, set[str]] = {}
        self._same_fault: dict[str, set[str]] = defaultdict(set)
        self._same_incident: dict[str, set[str]] = defaultdict(set)
        self._imported_signature: dict[str, str] = {}
        for lesson in _not_erased(log):
            self.add(lesson)

    def add(self, lesson: Lesson) -> None:
        about = lesson.about or ""
        match lesson.kind:
            case Kind.PAUSE | Kind.NEVER_AUTOMATIC | Kind.ROUTINE:
                self.flags.setdefault(about, {})[lesson.kind] = lesson
            case Kind.RESUME:
                for lifted in Kind.PAUSE, Kind.NEVER_AUTOMATIC:
                    self.flags.get(about, {}).pop(lifted, None)
            case Kind.SAME_FAULT | Kind.NOT_THE_SAME:
                self._add_verdict(lesson, about)
            case _:
                self._add_experience(lesson)

    def fault(self, signatures: Iterable[str]) -> list[Lesson]:
        """Every lesson about these signatures and those known to be the same, oldest first."""
        lessons = [
            lesson
            for signature in sorted(self.wordings(signatures))
            for lesson in self.by_signature.get(signature, ())
        ]
        return sorted(lessons, key=lambda lesson: lesson.at)

    def wordings(self, signatures: Iterable[str]) -> set[str]:
        return _reachable(signatures, self._same_fault)

    def incident_of(self, lesson: Lesson) -> str:
        """One name for all the imported records that tell of the same incident."""
        if lesson.imported_from is None or lesson.ref not in self._same_incident:
            return lesson.id
        return min(_reachable([lesson.ref], self._same_incident))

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
        if lesson.imported_from and lesson.ref:
            self._join_incident(lesson.ref, lesson)
        if lesson.runbook is None:
            return
        identity = runbook_id(lesson.runbook)
        self.by_runbook.setdefault(identity, []).append(lesson)
        if lesson.kind in (Kind.WORKED, Kind.WRITTEN) and not lesson.imported_from:
            self.replaced.discard(identity)
        if lesson.kind is Kind.WRITTEN and lesson.about:
            self.replaced.add(lesson.about)
        if lesson.proof is Proof.VERIFIED:
            self.verified.add(identity)

    def _join_incident(self, ref: str, lesson: Lesson) -> None:
        self._imported_signature[ref] = lesson.signature
        for other in lesson.same_incident:
            self._same_incident[ref].add(other)
            self._same_incident[other].add(ref)
        for other in self._same_incident.get(ref, ()):
            if signature := self._imported_signature.get(other):
                self._same_fault[signature].add(lesson.signature)
                self._same_fault[lesson.signature].add(signature)


def _not_erased(log: Sequence[Lesson]) -> Iterable[Lesson]:
    retracted = {lesson.about for lesson in log if lesson.kind is Kind.RETRACT}
    kept = [lesson for lesson in log if lesson.id not in retracted]
    forgotten = {lesson.about: at for at, lesson in enumerate(kept) if lesson.kind is Kind.FORGET}
    for position, lesson in enumerate(kept):
        if lesson.kind in ERASERS:
            continue
        if forgotten and lesson.runbook and position < forgotten.get(runbook_id(lesson.runbook), 0):
            continue
        yield lesson


def _reachable(starts: Iterable[str], links: Mapping[str, set[str]]) -> set[str]:
    found = set(starts)
    frontier = list(found)
    while frontier:
        new = links.get(frontier.pop(), set()) - found
        found |= new
        frontier += new
    return found
