"""The lessons that still count, arranged for look-up."""

import hashlib
from bisect import insort
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, product

import msgspec
from msgspec.structs import replace

from autofix_tui.domain.lessons import BRAKES, ERASERS, OF_A_FIX, Kind, Lesson, Proof
from autofix_tui.domain.runbooks import Runbook
from autofix_tui.memory.links import Links
from autofix_tui.memory.listing import Listing
from autofix_tui.memory.provenance import position
from autofix_tui.memory.stories import Stories
from autofix_tui.memory.story import Story

MOST_HEARD = 200
"""Of one signature's hearsay, so that no amount of it slows a diagnosis."""
_EXPERIENCE = (*OF_A_FIX, Kind.INCIDENT)


@lru_cache(maxsize=4096)
def runbook_id(runbook: Runbook) -> str:
    return hashlib.sha256(msgspec.json.encode(runbook)).hexdigest()[:16]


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
        self.listing = Listing()
        self.links = Links()
        self._stories = Stories(self.links.incident_of)
        self._marks: dict[str, list[Lesson]] = {}
        self._edited: dict[str, list[Lesson]] = {}
        """Each runbook that was ever replaced, with the last lesson that it had by then."""
        self._latest = (0, "")
        self._retracted = {(_speaker(it), it.about) for it in log if it.kind is Kind.RETRACT}
        self._forgotten = {
            (_speaker(lesson), lesson.about): lesson.order
            for lesson in log
            if lesson.kind is Kind.FORGET and not self._is_retracted(lesson)
        }
        for lesson in log:
            self.add(lesson)

    def can_take(self, lesson: Lesson) -> bool:
        """Whether to add it now comes to the same as a new ledger that has it in its place."""
        if lesson.kind in ERASERS:
            return False
        if lesson.hearsay or position(lesson) > self._latest:
            return True
        # Another engine's run is often heard of late. Only an edit makes its place matter here.
        edited = lesson.runbook and runbook_id(lesson.runbook) in self._edited
        return lesson.kind in _EXPERIENCE and not edited and not _is_edit(lesson)

    def add(self, lesson: Lesson) -> None:
        if lesson.kind in ERASERS or self.is_erased(lesson):
            return
        if lesson.hearsay:
            self._add_hearsay(lesson)
            return
        self._latest = max(self._latest, position(lesson))
        if lesson.kind in _EXPERIENCE:
            self._add_experience(lesson)
        elif lesson.kind in (Kind.SAME_FAULT, Kind.NOT_THE_SAME):
            self.links.judge(lesson)
            if lesson.kind is Kind.SAME_FAULT:
                _file(self.by_signature, lesson.signature, lesson)
        else:
            self._add_mark(lesson, lesson.about or "")

    def is_erased(self, lesson: Lesson) -> bool:
        if self._retracted and self._is_retracted(lesson):
            return True
        if not self._forgotten or lesson.runbook is None:
            return False
        identity = runbook_id(lesson.runbook)
        forgotten = (self._forgotten.get((by, identity)) for by in (None, _speaker(lesson)))
        return any(order is not None and lesson.order < order for order in forgotten)

    def wordings(self, signatures: Iterable[str]) -> set[str]:
        return self.links.wordings(signatures)

    def story(self, signatures: Iterable[str]) -> Story:
        """Of these signatures, and those known to be the same."""
        known = sorted(filter(self.by_signature.__contains__, self.wordings(signatures)))
        return self._stories.of(tuple(known), [self.by_signature[each] for each in known])

    def fault(self, signatures: Iterable[str]) -> Sequence[Lesson]:
        return self.story(signatures).lessons

    def story_of_runbook(self, identity: str) -> Story:
        return self._stories.of(identity, [self.by_runbook[identity]])

    def heard_of(self, signatures: Iterable[str]) -> Story:
        """What untrusted engines say of the same."""
        told = (self.hearsay.get(each, [])[-MOST_HEARD:] for each in self.wordings(signatures))
        lessons = sorted(chain(*told), key=lambda lesson: (lesson.at, position(lesson)))
        return Story(lessons, self.links.incident_of)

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
        if lesson.kind not in _EXPERIENCE:
            return
        _file(self.hearsay, lesson.signature, lesson)
        if lesson.runbook:
            # Listed, so that it can be read and forgotten, until something better is known of it.
            identity = runbook_id(lesson.runbook)
            if self.by_runbook.get(identity, [lesson])[0].hearsay:
                _file(self.by_runbook, identity, lesson)
                self.listing.add(identity, lesson)

    def _add_experience(self, lesson: Lesson) -> None:
        _file(self.by_signature, lesson.signature, lesson)
        self.links.link(lesson)
        if lesson.same_incident:
            self._stories.clear()
        if lesson.runbook is None:
            return
        identity = runbook_id(lesson.runbook)
        if self.by_runbook.get(identity, [lesson])[0].hearsay:
            del self.by_runbook[identity]
        _file(self.by_runbook, identity, lesson)
        self.listing.add(identity, lesson)
        if lesson.taught_here and (lesson.approval or lesson.kind is Kind.WRITTEN):
            self.replaced.discard(identity)
        if _is_edit(lesson):
            self._replace(lesson.about or "")
        if lesson.proof is Proof.VERIFIED:
            self.verified.add(identity)

    def _replace(self, identity: str) -> None:
        """Its record stays. If it is ever taught again, it starts with no trust."""
        self.replaced.add(identity)
        own = self.by_runbook.get(identity, [])
        if self._edited.get(identity) == own[-1:]:
            return  # an edit is one lesson for each of the runbook's signatures
        earning = [it for it in own if not (it.superseded or it.hearsay or it.imported_from)]
        superseded = {lesson.id: replace(lesson, superseded=True) for lesson in earning}
        for lessons in own, *(self.by_signature[it] for it in {it.signature for it in earning}):
            lessons[:] = [superseded.get(lesson.id, lesson) for lesson in lessons]
        self._edited[identity] = own[-1:]
        self._stories.clear()


def _file(shelves: dict[str, list[Lesson]], name: str, lesson: Lesson) -> None:
    if name in shelves:
        insort(shelves[name], lesson, key=position)
    else:
        shelves[name] = [lesson]


def _is_edit(lesson: Lesson) -> bool:
    return lesson.kind is Kind.WRITTEN and bool(lesson.about)


def _speaker(lesson: Lesson) -> str | None:
    """None for all who are trusted. Anyone else can take back only what they said themselves."""
    if lesson.signer and lesson.hearsay:
        return lesson.signer.key
    return "an export" if lesson.restored else None
