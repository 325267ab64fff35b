"""Confidence as it rose and fell, lesson by lesson."""

from collections.abc import Iterator, Sequence
from functools import partial

from textual.content import Content

from autofix_tui.domain.diagnosis import LOCAL, Moment
from autofix_tui.domain.lessons import Kind
from autofix_tui.tui.look import BAD, GOOD, MUTED, clock, line, spaced, text
from autofix_tui.tui.panes.charts import trust_chart
from autofix_tui.tui.widgets.blocks import GAP, Block, Item, heading

SIGNS = {Kind.WORKED: ("✓", GOOD), Kind.FAILED: ("✗", BAD), Kind.DID_NOT_HOLD: ("✗", BAD)}


def origin_of(origin: str) -> Content:
    return line("learned here", MUTED) if origin == LOCAL else line(f"↳ {origin}", "$accent")


def learning_timeline(timeline: Sequence[Moment], threshold: float) -> Iterator[Block]:
    if not timeline:
        return
    yield from (GAP, heading("Learning timeline"))
    yield partial(trust_chart, [moment.trust for moment in timeline], threshold)
    trust_by_fix: dict[str, float] = {}
    told = []
    for moment in timeline:
        told.append(_moment(moment, trust_by_fix.get(moment.command, 0.0)))
        trust_by_fix[moment.command] = moment.trust
    yield from reversed(told)


def _moment(moment: Moment, trust_before: float) -> Block:
    sign, style = SIGNS.get(moment.kind, ("•", MUTED))
    change = round(moment.trust - trust_before, 2)
    trend = "↑" if change > 0 else "↓" if change < 0 else "="
    return Item(
        line(f"{sign} {moment.trust:.2f}{trend} ", style),
        spaced(
            text(moment.summary),
            line(f"{clock(moment.at)} {moment.by}", MUTED),
            origin_of(moment.origin) if moment.origin != LOCAL else None,
            text(f"“{moment.note}”", f"italic {MUTED}") if moment.note else None,
            gap="\n",
        ),
    )
