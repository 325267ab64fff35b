"""Answers from the lessons, in RAM: a lesson counts the moment that it commits."""

from collections.abc import Sequence

from autofix_tui.domain.diagnosis import Moment
from autofix_tui.domain.lessons import Lesson
from autofix_tui.domain.signatures import SAME_FAULT, Likeness, Signature
from autofix_tui.memory.diagnosis import Recollection, recollect, without_memory
from autofix_tui.memory.fixes import Question, sort_out, with_hearsay
from autofix_tui.memory.ledger import ERASERS, Ledger
from autofix_tui.memory.provenance import Provenance, position
from autofix_tui.memory.recall import Recall
from autofix_tui.memory.recall.exact import AgreementIndex
from autofix_tui.memory.timeline import action_of, timeline
from autofix_tui.memory.trust import Standings
from autofix_tui.rules.signatures import compare
from autofix_tui.rules.signatures.agreement import SAME_WORDS

TIMELINE_LENGTH = 20


class Memory:
    def __init__(self, recall: Recall) -> None:
        self.recall = recall
        self.log: list[Lesson] = []
        """As it is stored."""
        self.by_id: dict[str, Lesson] = {}
        """As each lesson counts now."""
        self.provenance = Provenance(frozenset())
        self.ledger = Ledger([])
        self._latest = (0, "")
        self._without_hearsay: AgreementIndex | None = None
        """Once recall holds hearsay, which could sway what agrees with what."""

    def learn(self, lessons: Sequence[Lesson]) -> None:
        self.log += lessons
        known = len(self.provenance.copies)
        new = sorted(filter(None, map(self.provenance.read, lessons)), key=position)
        displaced = len(self.provenance.copies) < known + len(new)
        if displaced or any(map(self._reaches_back, new)):
            self._rebuild()
            return
        for lesson in new:
            self.by_id[lesson.id] = lesson
            self.ledger.add(lesson)
            self._index(lesson)
            if not lesson.hearsay:
                self._latest = position(lesson)

    def trust(self, keys: frozenset[str]) -> None:
        """From now on, the lessons of these engines count like this one's, and no others do."""
        if keys != self.provenance.trusted:
            self.provenance = Provenance(keys, self.log)
            self._rebuild()

    async def consult(self, question: Question) -> Recollection:
        signature = question.signature
        known = self.agreeing(signature.text) or await self._suggestion(signature, hearsay=False)
        heard = await self._heard(signature, known)
        known = [each for each in known if each.known in self.ledger.by_signature]
        if not known and not heard:
            return Recollection(without_memory(signature))
        wordings = {likeness.known for likeness in known}
        lessons = self.ledger.fault(wordings)
        if all(lesson.imported_from for lesson in lessons):
            kin = self.ledger.on_the_same_topics(lessons)
            kin -= self.ledger.rejections.get(signature.text, set())
            lessons = self.ledger.fault(wordings | kin)
        fixes, avoid = sort_out(question, lessons, wordings, self.ledger)
        if heard and (not known or known[0].similarity < min(SAME_FAULT, heard[0].similarity)):
            # The match is the stranger's, so no fix that has earned trust may ride on it.
            match, first = heard[0], self.ledger.hearsay[heard[0].known][0]
            lessons = told = self.ledger.heard_of(each.known for each in heard)
            fixes = []
        else:
            match, first = known[0], self.ledger.by_signature[known[0].known][0]
            agreeing = (each.known for each in heard if each.similarity >= SAME_FAULT)
            told = self.ledger.heard_of([*wordings, *agreeing])
        return recollect(
            match, first, lessons, *with_hearsay(question, fixes, avoid, told, self.ledger)
        )

    def agreeing(self, signature: str) -> list[Likeness]:
        index = self.recall if self._without_hearsay is None else self._without_hearsay
        return [each for each in index.agreeing(signature) if not self._rejected(each, signature)]

    def known_as(self, signature: str) -> str:
        """The signature to file a lesson under, so that one fault's lessons add up."""
        agreeing = self.agreeing(signature)
        # A looser match may lack this one's service, and would lend its trust to every other.
        return agreeing[0].known if agreeing and agreeing[0].similarity >= SAME_WORDS else signature

    def timeline(self, signature: str, suggested: str | None) -> list[Moment]:
        wordings = {likeness.known for likeness in self.agreeing(signature)}
        if not wordings and suggested:
            wordings = {suggested}
        heard = self.ledger.heard_of(wordings)[-TIMELINE_LENGTH // 2 :]
        lessons = sorted(self.ledger.fault(wordings) + heard, key=lambda lesson: lesson.at)
        return timeline(lessons, wordings, TIMELINE_LENGTH)

    def trust_by_place(self, identity: str) -> dict[str, float]:
        """The most that the runbook has earned in each place, on any fault."""
        own, trust = self.ledger.by_runbook[identity], dict[str, float]()
        action = action_of(own[0])
        for signature in {lesson.signature for lesson in own}:
            alike = [each for each in self.ledger.fault([signature]) if action_of(each) == action]
            for place, standing in Standings([signature], alike).places(identity).items():
                if place.group:
                    trust[str(place)] = max(trust.get(str(place), 0), round(standing.trust, 3))
        return trust

    async def _heard(self, signature: Signature, known: list[Likeness]) -> list[Likeness]:
        """The signatures of untrusted engines that are like this one."""
        if not self.ledger.hearsay:
            return []
        found = self.recall.agreeing(signature.text)
        if not found and not any(each.similarity >= SAME_FAULT for each in known):
            found = await self._suggestion(signature, hearsay=True)
        return [
            each
            for each in found
            if each.known in self.ledger.hearsay and not self._rejected(each, signature.text)
        ]

    async def _suggestion(self, signature: Signature, *, hearsay: bool) -> list[Likeness]:
        rejected = self.ledger.wordings(self.ledger.rejections.get(signature.text, ()))
        if not hearsay:
            rejected |= self.ledger.hearsay.keys() - self.ledger.by_signature.keys()
        while likeness := await self.recall.suggest(signature, rejected):
            still_known = hearsay or likeness.known in self.ledger.by_signature
            if still_known and not self._rejected(likeness, signature.text):
                return [likeness]
            rejected.add(likeness.known)
        return []

    def _rejected(self, likeness: Likeness, signature: str) -> bool:
        """Whether the report is more like one that an engineer said was not this fault."""
        if likeness.known == signature:
            return False
        return any(
            compare(other, signature).similarity >= max(SAME_FAULT, likeness.similarity)
            for other in self.ledger.rejections.get(likeness.known, ())
        )

    def _reaches_back(self, lesson: Lesson) -> bool:
        return lesson.kind in ERASERS or (not lesson.hearsay and position(lesson) < self._latest)

    def _rebuild(self) -> None:
        lessons = self.provenance.in_order()
        before, self.ledger = self.ledger, Ledger(lessons)
        self.by_id = {lesson.id: lesson for lesson in lessons}
        self._latest = max(
            (position(each) for each in lessons if not each.hearsay), default=(0, "")
        )
        if self._without_hearsay is not None:
            for signature in before.by_signature.keys() - self.ledger.by_signature.keys():
                self._without_hearsay.remove(signature)
        was = before.hearsay | before.by_signature
        now = self.ledger.hearsay | self.ledger.by_signature
        for signature in was.keys() - now.keys():
            self.recall.remove(signature)
        for signature, told in now.items():
            earlier = was.get(signature, [])
            if len(told) != len(earlier) or told[0].hearsay != earlier[0].hearsay:
                for lesson in told:
                    self._index(lesson)

    def _index(self, lesson: Lesson) -> None:
        signature, counting = lesson.signature, self.ledger.by_signature
        if signature in counting and not lesson.hearsay:
            self.recall.add(signature, _context(lesson))
            if self._without_hearsay is not None:
                self._without_hearsay.add(signature)
        elif signature in self.ledger.hearsay and signature not in counting:
            if self._without_hearsay is None:
                self._without_hearsay = AgreementIndex()
                for each in counting:
                    self._without_hearsay.add(each)
            self.recall.add(signature, _context(lesson))


def _context(lesson: Lesson) -> str:
    """The prose around a fault, which helps to recall it from other words."""
    commands = lesson.runbook.commands if lesson.runbook else ()
    return " ".join(filter(None, (lesson.cause, lesson.note, *commands)))
