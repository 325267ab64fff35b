"""The next useful step, worked out from the tickets alone, whatever the newcomer has done."""

from collections.abc import Sequence

from autofix_tui.demo.acts import PAYMENTS, POOL, RESTART, Act, healed_itself
from autofix_tui.domain.runs import Outcome
from autofix_tui.domain.tickets import Status, Ticket

APPROVE = "ctrl+t, then y"
VERIFIED_ONCE = 0.7
"""Only a verified fix gives this much confidence."""


def hint(tickets: Sequence[Ticket], selected: Ticket | None, listed: Sequence[Ticket]) -> str:
    """`listed` are the tickets that the filters let through."""
    pool, payments = POOL.among(tickets), PAYMENTS.among(tickets)
    if not (own := pool + payments):
        return "The first ticket is on its way."
    still_open = [ticket for ticket in own if ticket.status.open]
    ticket = (still_open or own)[-1]
    if selected and selected.id in {each.id for each in still_open or [ticket]}:
        ticket = selected
    act = POOL if POOL.among([ticket]) else PAYMENTS
    if ticket.status.busy:
        return f"autofix is working on {ticket.id}, on {ticket.host}."
    way = _way_to(ticket, selected, listed)
    if not ticket.status.open:
        if ticket.status in (Status.DISMISSED, Status.RESOLVED_ELSEWHERE):
            return "Closing a ticket fixes nothing. The monitor is about to report the fault again."
        return _after_pool(ticket, way) if act is POOL else _after_payments(ticket)
    if way:
        trouble = "has run out of connections" if act is POOL else "answers with 504s"
        return f"{ticket.host} {trouble}, and {ticket.id} waits for you. {way}."
    if ticket.held_by_brake:
        return (
            f"{ticket.summary} Lift the brake (p resumes, c releases a claim), or press {APPROVE}."
        )
    return _for_pool(ticket) if act is POOL else _for_payments(ticket)


def _way_to(ticket: Ticket, selected: Ticket | None, listed: Sequence[Ticket]) -> str:
    if selected and selected.id == ticket.id:
        return ""
    if selected is None or ticket.id not in {each.id for each in listed}:
        return "A filter hides it: press f or s until all are listed, or Escape to end a search"
    return f"Press {'K' if ticket.created_at > selected.created_at else 'J'} to go to it"


def _for_pool(ticket: Ticket) -> str:
    if ticket.run:
        return f"{_setback(ticket)} {_retype(POOL.fix, POOL)}"
    if ticket.diagnosis.confidence >= VERIFIED_ONCE:
        return f"autofix recalls the fix, but asks. {ticket.summary} Confirm it: press {APPROVE}."
    if ticket.proposal:
        return f"No probe has verified the recalled fix. {_retype(POOL.fix, POOL)}"
    return f"A cold start: autofix knows no fix for this. Teach it. {_type(POOL.fix, POOL)}"


def _for_payments(ticket: Ticket) -> str:
    if any(RESTART in fix.command for fix in ticket.diagnosis.avoid):
        found = "The 504s are back, so the restart is under Avoid. The new release leaks."
        return f"{found} {_retype(PAYMENTS.fix, PAYMENTS)}"
    if ticket.run:
        fix = PAYMENTS.fix if PAYMENTS.fix in ticket.run.plan.commands else RESTART
        return f"{_setback(ticket)} {_retype(fix, PAYMENTS)}"
    if ticket.proposal:
        found = "The 504s are back. Only with a probe can autofix tell whether a fix holds."
        return f"{found} {_retype(RESTART, PAYMENTS)}"
    return f"A new fault. Try what anyone would at 3 a.m. {_type(RESTART, PAYMENTS)}"


def _after_pool(ticket: Ticket, way: str) -> str:
    if healed_itself(ticket):
        why = (
            f"{way}, and see why"
            if way
            else "The Workspace (2) shows why, and Memory (3) its record"
        )
        return f"{ticket.id} on {ticket.host} healed itself, with nobody asked. {why}."
    if ticket.run and ticket.run.verified:
        return "Verified and remembered: the probe failed before, and passes now. Keep watching…"
    return "No probe proved that fix, so it earned no trust. Another chance is on its way…"


def _after_payments(ticket: Ticket) -> str:
    if ticket.run and any("rollback" in command for command in ticket.run.plan.commands):
        return (
            "The rollback ended the leak, and that is the whole loop. Look around (? lists the "
            "keys) or press q. For your own hosts, start with: autofix hosts add NAME"
        )
    if ticket.hold_until:
        return "That looks fixed. autofix goes on probing, to see if it holds. Wait a few seconds…"
    return "That looks fixed, but with no probe autofix cannot tell if it holds. Keep watching…"


def _setback(ticket: Ticket) -> str:
    assert ticket.run
    if ticket.run.outcome is Outcome.WORKED:
        return "The fault is back."
    if ticket.run.outcome is Outcome.UNKNOWN:
        return "The probe could not run. A typing mistake?"
    return "That did not fix it."


def _type(fix: str, act: Act) -> str:
    return f"Press e, type “{fix}”, Tab, type “{act.probe}”, {APPROVE}."


def _retype(fix: str, act: Act) -> str:
    """The fields may hold anything by now, so this says what they should hold."""
    return (
        f"Press e and make the fix “{fix}” (ctrl+u clears a line), with the probe “{act.probe}” "
        f"(Tab). Press {APPROVE}."
    )
