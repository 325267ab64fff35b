"""Memory: why believe it?"""

from collections.abc import Iterator, Sequence
from functools import partial

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widgets import Digits, Static

from autofix_tui.domain.diagnosis import Match, Moment
from autofix_tui.domain.lessons import Kind
from autofix_tui.domain.replies import Overview, TicketDetail
from autofix_tui.domain.signatures import SAME_FAULT
from autofix_tui.domain.text import count
from autofix_tui.domain.tickets import Ticket
from autofix_tui.tui.look import BAD, GOOD, MUTED, WARN, clock, line, spaced, spread, text
from autofix_tui.tui.panes.charts import meter, trust_chart
from autofix_tui.tui.panes.pane import Pane
from autofix_tui.tui.widgets.page import GAP, Block, Item, Page, heading

MOST_EARLIER = 4
SIGNS = {Kind.WORKED: ("✓", GOOD), Kind.FAILED: ("✗", BAD), Kind.DID_NOT_HOLD: ("✗", BAD)}


class MemoryPane(Pane):
    TITLE = "Memory"
    _shown: object = None

    def compose(self) -> ComposeResult:
        yield Page(id="inspector")
        yield HorizontalGroup(Digits(), Static(id="tally"), id="counter")

    def redraw(self) -> None:
        ticket, overview = self.board.selected, self.board.overview
        if (ticket, overview.threshold) != self._shown:
            self._shown = ticket, overview.threshold
            self.query_one(Page).show(_inspector(ticket, overview.threshold))
        tally, counted = self.query_one("#tally", Static), _tally(overview)
        if tally.content != counted:
            tally.update(counted, layout=False)
            self.query_one(Digits).update(str(overview.runbooks))


def _tally(overview: Overview) -> Content:
    return spaced(
        line(count(overview.runbooks, "runbook"), "bold"),
        line(f"{overview.verified_runbooks} verified", MUTED),
        line(count(overview.lessons, "lesson"), MUTED),
        gap="\n",
    )


def _inspector(ticket: Ticket | None, threshold: float) -> Iterator[Block]:
    if ticket is None:
        yield from (GAP, line("Each fix that you approve is remembered here.", MUTED))
        return
    match = ticket.diagnosis.match
    timeline = ticket.timeline if isinstance(ticket, TicketDetail) else []
    yield from (_verdict(match), GAP)
    yield partial(meter, "Similarity", match.similarity if match else None, SAME_FAULT)
    yield partial(meter, "Confidence", ticket.diagnosis.confidence if match else None, threshold)
    if match:
        yield from _differences(match)
        yield from _earlier(match, [moment for moment in timeline if moment.ref != ticket.id])
    elif timeline:
        yield from (GAP, line("It was new when it came in. Now it is known.", MUTED))
    else:
        yield from (GAP, line("Nothing like this is known. Fix it once, and it will be.", MUTED))
    yield from _timeline(timeline, threshold)


def _verdict(match: Match | None) -> Content:
    if match is None:
        return line("○ No match", "bold")
    if match.same_fault:
        return line("✓ Same fault", f"bold {GOOD}")
    return line("? Suggested match", f"bold {WARN}")


def _differences(match: Match) -> Iterator[Block]:
    if match.only_known or match.only_new:
        yield from (GAP, heading("Words that differ"))
        yield Item(line("then ", MUTED), line(" ".join(match.only_known) or "–", BAD))
        yield Item(line("now  ", MUTED), line(" ".join(match.only_new) or "–", GOOD))


def _earlier(match: Match, timeline: Sequence[Moment]) -> Iterator[Block]:
    yield from (GAP, heading("Earlier tickets"))
    if not match.same_fault:
        yield text(match.signature, MUTED)
    latest = {moment.ref: moment for moment in timeline if moment.ref}
    refs = list(dict.fromkeys([match.ref, *reversed(latest)]))
    for ref in refs[:MOST_EARLIER]:
        yield partial(_earlier_ticket, ref, latest.get(ref))
    if len(refs) > MOST_EARLIER:
        yield line(f"and {len(refs) - MOST_EARLIER} more", MUTED)


def _earlier_ticket(ref: str, moment: Moment | None, width: int) -> Iterator[Content]:
    host = line(moment.host, MUTED) if moment and moment.host else None
    when = line(clock(moment.at), MUTED) if moment else GAP
    yield spread(spaced(line(ref, "$accent"), host), when, width)


def _timeline(timeline: Sequence[Moment], threshold: float) -> Iterator[Block]:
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
            text(f"“{moment.note}”", f"italic {MUTED}") if moment.note else None,
            gap="\n",
        ),
    )
