"""The workspace's account of a ticket: what came in, what autofix thinks, and why."""

from collections.abc import Iterator

from textual.content import Content

from autofix_tui.domain.clock import now
from autofix_tui.domain.replies import Overview, TicketDetail
from autofix_tui.domain.runbooks import Advice
from autofix_tui.domain.text import count, shorten
from autofix_tui.domain.tickets import Status, Ticket
from autofix_tui.tui.look import (
    BAD,
    COMMAND,
    GOOD,
    KEY,
    MUTED,
    SEVERITIES,
    STATUSES,
    WARN,
    clock,
    line,
    spaced,
    text,
)
from autofix_tui.tui.widgets.page import GAP, Block, Item, heading

SHORT_REPORT = 240
MARKS = {True: ("✓", GOOD), False: ("✗", BAD), None: ("–", MUTED)}


def briefing(ticket: Ticket) -> Iterator[Block]:
    is_short = len(ticket.text) <= SHORT_REPORT and ticket.text.count("\n") < 4
    yield from _headline(ticket)
    yield from _report(ticket, is_short)
    # Of a waiting ticket one asks what to do, and of any other what happened.
    if ticket.status is Status.PENDING_HITL:
        sections = _diagnosis, _gate, _signature, _reasoning
    else:
        sections = _gate, _reasoning, _diagnosis, _signature
    for section in sections:
        yield from section(ticket)
    if not is_short:
        yield from (GAP, heading("Whole report"), text(ticket.text))


def welcome(overview: Overview) -> Iterator[Block]:
    yield from (GAP, line("No ticket is selected.", "bold"), GAP)
    if not overview.hosts:
        yield line("autofix contacts only the hosts that you allow. Add the first one:")
        yield from (Item(line("  $ ", MUTED), line("autofix hosts add NAME", COMMAND)), GAP)
    yield spaced(line("Press"), line("n", KEY), line("to file a ticket, or from a shell:"))
    yield Item(line("  $ ", MUTED), line('autofix submit "THE ERROR" --host NAME', COMMAND))


def _headline(ticket: Ticket) -> Iterator[Block]:
    sign, _, style = STATUSES[ticket.status]
    place = f"{ticket.host} ({ticket.group or 'not allow-listed'})" if ticket.host else "no host"
    claimant = ticket.claimant(now())
    yield spaced(
        line(ticket.id, "bold $accent"),
        line(f"{sign} {ticket.status}", f"bold {style}"),
        line(ticket.severity, SEVERITIES[ticket.severity][1]),
        line(place, "bold"),
        line(f"claimed by {claimant}", "$accent") if claimant else None,
        gap="  ",
    )
    if ticket.summary:
        yield text(ticket.summary)


def _report(ticket: Ticket, is_short: bool) -> Iterator[Block]:
    origin = f"{ticket.source} · {clock(ticket.created_at)} · {count(ticket.reports, 'report')}"
    yield from (GAP, heading("Report", line(origin, MUTED)))
    yield text(ticket.text.strip() if is_short else shorten(ticket.excerpt, SHORT_REPORT))


def _signature(ticket: Ticket) -> Iterator[Block]:
    yield from (GAP, heading("Signature"))
    yield text(ticket.signature).highlight_regex(r"<[\w-]+>", style="$accent")
    for slot in ticket.full_signature.slots:
        yield spaced(line("slot", MUTED), line(slot.kind, "$accent"), line(f"= {slot.value}"))


def _diagnosis(ticket: Ticket) -> Iterator[Block]:
    diagnosis = ticket.diagnosis
    yield from (GAP, heading("Root cause"), text(diagnosis.root_cause))
    for number, fix in enumerate(diagnosis.fixes, 1):
        yield from advice(line(f"Fix {number} ", f"bold {GOOD}"), fix)
    for fix in diagnosis.avoid:
        yield from advice(line("Avoid ", f"bold {BAD}"), fix)
    for problem in ticket.proposal.problems if ticket.proposal else ():
        yield Item(line("! ", f"bold {WARN}"), text(problem, WARN))


def advice(lead: Content, fix: Advice) -> Iterator[Block]:
    yield Item(lead, text(fix.command, COMMAND))
    yield Item(line(" " * lead.cell_length), text(fix.reason, MUTED))


def _gate(ticket: Ticket) -> Iterator[Block]:
    checks = ticket.gate
    if checks:
        passed = sum(check.passed is True for check in checks)
        yield from (GAP, heading("Gate", line(f"{passed} of {len(checks)} hold", MUTED)))
    for check in checks:
        sign, style = MARKS[check.passed]
        reason = text(check.reason, "" if check.passed is False else MUTED)
        yield Item(
            line(f"{sign} ", f"bold {style}"), spaced(line(f"{check.name} ·", style), reason)
        )


def _reasoning(ticket: Ticket) -> Iterator[Block]:
    if isinstance(ticket, TicketDetail):
        yield from (GAP, heading("Reasoning"))
        for event in ticket.reasoning:
            yield Item(line(f"{clock(event.at)} ", MUTED), text(event.message))
