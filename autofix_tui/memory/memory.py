"""Answers from the lessons, in RAM: a lesson counts the moment that it commits."""

from collections.abc import Sequence

from autofix_tui.domain.diagnosis import Moment
from autofix_tui.domain.lessons import Lesson
from autofix_tui.domain.signatures import SAME_FAULT, Likeness
from autofix_tui.memory.diagnosis import Recollection, recollect, without_memory
from autofix_tui.memory.fixes import Question, sort_out
from autofix_tui.memory.ledger import ERASERS, Ledger
from autofix_tui.memory.recall import Recall
from autofix_tui.memory.timeline import timeline
from autofix_tui.memory.trust import Standings
from autofix_tui.rules.actions import actions_of
from autofix_tui.rules.signatures import compare

TIMELINE_LENGTH = 20


class Memory:
    def __init__(self, recall: Recall) -> None:
        self.recall = recall
        self.log: list[Lesson] = []
        self.by_id: dict[str, Lesson] = {}
        self.ledger = Ledger([])

    def learn(self, lessons: Sequence[Lesson]) -> None:
        self.log += lessons
        self.by_id.update((lesson.id, lesson) for lesson in lessons)
        if any(lesson.kind in ERASERS for lesson in lessons):
            self._rebuild()
            return
        for lesson in lessons:
            self.ledger.add(lesson)
            if lesson.signature in self.ledger.by_signature:
                self.recall.add(lesson.signature, _context(lesson))

    async def consult(self, question: Question) -> Recollection:
        likenesses = self.agreeing(question.signature.text) or await self._suggestion(question)
        if not likenesses:
            return Recollection(without_memory(question.signature))
        wordings = {likeness.known for likeness in likenesses}
        lessons = self.ledger.fault(wordings)
        fixes, avoid = sort_out(question, lessons, wordings, self.ledger)
        first = self.ledger.by_signature[likenesses[0].known][0]
        return recollect(likenesses[0], first, lessons, fixes, avoid)

    def agreeing(self, signature: str) -> list[Likeness]:
        found = self.recall.agreeing(signature)
        return [likeness for likeness in found if not self._rejected(likeness, signature)]

    def known_as(self, signature: str) -> str:
        """The signature to file a lesson under, so that one fault's lessons add up."""
        agreeing = self.agreeing(signature)
        return agreeing[0].known if agreeing else signature

    def timeline(self, signature: str, suggested: str | None) -> list[Moment]:
        wordings = {likeness.known for likeness in self.agreeing(signature)}
        if not wordings and suggested:
            wordings = {suggested}
        return timeline(self.ledger.fault(wordings), wordings, TIMELINE_LENGTH)

    def trust_by_place(self, identity: str) -> dict[str, float]:
        """The most that the runbook has earned in each place, on any fault."""
        trust: dict[str, float] = {}
        for signature in {lesson.signature for lesson in self.ledger.by_runbook[identity]}:
            lessons = self.ledger.fault([signature])
            own = next(each.runbook for each in self.ledger.by_runbook[identity] if each.runbook)
            action = actions_of(own.commands)
            alike = [
                each
                for each in lessons
                if each.runbook and actions_of(each.runbook.commands) == action
            ]
            for place, standing in Standings([signature], alike).places(identity).items():
                if place.group:
                    trust[str(place)] = max(trust.get(str(place), 0), round(standing.trust, 3))
        return trust

    async def _suggestion(self, question: Question) -> list[Likeness]:
        signature = question.signature
        rejected = self.ledger.wordings(self.ledger.rejections.get(signature.text, ()))
        while likeness := await self.recall.suggest(signature, rejected):
            still_known = likeness.known in self.ledger.by_signature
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

    def _rebuild(self) -> None:
        before, self.ledger = self.ledger.by_signature, Ledger(self.log)
        after = self.ledger.by_signature
        for signature in before.keys() - after.keys():
            self.recall.remove(signature)
        for signature, lessons in after.items():
            if len(lessons) != len(before.get(signature, ())):
                for lesson in lessons:
                    self.recall.add(signature, _context(lesson))


def _context(lesson: Lesson) -> str:
    """The prose around a fault, which helps to recall it from other words."""
    commands = lesson.runbook.commands if lesson.runbook else ()
    return " ".join(filter(None, (lesson.cause, lesson.note, *commands)))
