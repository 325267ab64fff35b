"""How trust rose and fell, lesson by lesson."""

from collections.abc import Collection, Sequence

from autofix_tui.domain.diagnosis import Moment
from autofix_tui.domain.lessons import Lesson
from autofix_tui.memory.provenance import origin
from autofix_tui.memory.record import summary
from autofix_tui.memory.trust import Standings
from autofix_tui.rules.actions import actions_of


def timeline(lessons: Sequence[Lesson], wordings: Collection[str], limit: int) -> list[Moment]:
    """The last `limit` of the lessons, which come oldest first."""
    by_action: dict[frozenset[str], Standings] = {}
    trusts = []
    for lesson in lessons:
        action = action_of(lesson)
        if action not in by_action:
            by_action[action] = Standings(wordings)
        trusts.append(by_action[action].count(lesson).trust)
    return list(map(moment, lessons[-limit:], trusts[-limit:]))


def action_of(lesson: Lesson) -> frozenset[str]:
    return actions_of(lesson.runbook.commands) if lesson.runbook else frozenset()


def moment(lesson: Lesson, trust: float) -> Moment:
    return Moment(
        lesson_id=lesson.id,
        at=lesson.at,
        kind=lesson.kind,
        by=lesson.by,
        ref=lesson.ref,
        host=lesson.host,
        summary=summary(lesson),
        command="\n".join(lesson.runbook.commands) if lesson.runbook else "",
        note=lesson.note or lesson.cause,
        trust=round(trust, 3),
        origin=f"{origin(lesson)}, by way of an export" if lesson.restored else origin(lesson),
    )
