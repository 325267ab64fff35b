"""How trust rose and fell, lesson by lesson."""

from collections.abc import Collection

from autofix_tui.domain.diagnosis import Moment
from autofix_tui.domain.lessons import Lesson
from autofix_tui.memory.provenance import origin
from autofix_tui.memory.record import summary
from autofix_tui.memory.story import Story
from autofix_tui.memory.trust import ONLY_SUGGESTS


def timeline(story: Story, wordings: Collection[str], limit: int) -> list[Moment]:
    """The last `limit` lessons, oldest first."""
    trusts = list(story.tally(wordings).trusts)[-limit:]
    return list(map(moment, story.lessons[-len(trusts) :], trusts))


def moment(lesson: Lesson, trust: float = ONLY_SUGGESTS) -> Moment:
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
