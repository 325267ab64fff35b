"""Sorts what was tried on a fault into fixes, best first, and fixes to avoid."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from autofix_tui.domain.lessons import Kind, Lesson
from autofix_tui.domain.runbooks import Advice, Runbook
from autofix_tui.domain.signatures import Signature
from autofix_tui.memory.ledger import Ledger, runbook_id
from autofix_tui.memory.record import Record
from autofix_tui.memory.story import Story, Track
from autofix_tui.memory.trust import Place, Standing
from autofix_tui.rules.actions import actions_of
from autofix_tui.rules.slots import Binding, bind


class Question(NamedTuple):
    signature: Signature
    host: str | None = None
    place_of: Callable[[Runbook], Place] | None = None
    """Where a runbook would run. Advice that is for no ticket has no place."""


class Fix(NamedTuple):
    id: str
    runbook: Runbook
    binding: Binding
    standing: Standing
    record: Record
    """Of the action, however it was spelt."""
    taught_here: bool
    flags: dict[Kind, Lesson]
    last_used: datetime

    @property
    def to_avoid(self) -> bool:
        return self.record.failure is not None

    def advice(self) -> Advice:
        plan = self.binding.plan
        return Advice(
            "\n".join(plan.commands), str(self.record), self.id, plan.probe, self.runbook.target
        )


def sort_out(
    question: Question, story: Story, wordings: Collection[str], ledger: Ledger
) -> tuple[list[Fix], list[Fix]]:
    """Returns the fixes and the fixes to avoid. Only lessons on `wordings` earn trust."""
    bindings = {it: bind(it, question.signature, question.host) for it in story.runbooks}
    tally = story.tally(wordings, {it: binding.plan.commands for it, binding in bindings.items()})
    fixes, avoid = [], []
    for track in dict.fromkeys(tally.track_of.values()):
        spellings = list(_spellings(question, track, bindings, ledger))
        offered = [fix for fix in spellings if fix.id not in ledger.replaced]
        best = max(offered, key=_merit, default=None)
        # A failure elsewhere does not take a runbook from a group where it has proved itself.
        if best and (not best.to_avoid or (question.place_of and best.standing.proven)):
            fixes.append(best)
        elif failure := spellings[0].record.failure:
            avoid.append(next(fix for fix in spellings if fix.runbook == failure.runbook))
    fixes.sort(key=_merit, reverse=True)
    avoid.sort(key=lambda fix: fix.last_used, reverse=True)
    return fixes, avoid


def with_hearsay(
    question: Question, fixes: list[Fix], avoid: list[Fix], told: Story, ledger: Ledger
) -> tuple[list[Fix], list[Fix]]:
    """Hearsay comes last, and has no say on an action of which anything else is known."""
    if not told.runbooks:
        return fixes, avoid
    settled, failed = set(map(_actions, fixes)), list(map(_actions, avoid))

    def is_news(fix: Fix) -> bool:
        actions = _actions(fix)
        return actions not in settled and not any(failure <= actions for failure in failed)

    suggested, warned_of = sort_out(question, told, (), ledger)
    return [*fixes, *filter(is_news, suggested)], [*avoid, *filter(is_news, warned_of)]


def _actions(fix: Fix) -> frozenset[str]:
    return actions_of(fix.binding.plan.commands)


def _spellings(
    question: Question, track: Track, bindings: dict[Runbook, Binding], ledger: Ledger
) -> Iterator[Fix]:
    record = track.outcomes.record
    for runbook, last_used in track.last_used.items():
        yield Fix(
            id=(identity := runbook_id(runbook)),
            runbook=runbook,
            binding=bindings[runbook],
            standing=track.standings.of(runbook, question.place_of and question.place_of(runbook)),
            record=record,
            taught_here=runbook in track.taught_here,
            flags=ledger.flags.get(identity, {}),
            last_used=last_used,
        )


def _merit(fix: Fix) -> tuple[float, bool, int, bool, bool, datetime]:
    return (
        fix.standing.trust,
        fix.record.verified > 0,
        fix.record.balance,
        fix.taught_here,
        fix.runbook.probe is not None,
        fix.last_used,
    )
