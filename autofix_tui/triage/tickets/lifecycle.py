"""The moves that a ticket can make. Each is a compare-and-set and an event, in one transaction."""

from autofix_tui.domain.clock import now
from autofix_tui.domain.errors import ConflictError
from autofix_tui.domain.events import Event, EventKind
from autofix_tui.domain.runbooks import Plan
from autofix_tui.domain.tickets import Check, Status, Ticket
from autofix_tui.store import Transaction

CLOSED_BY_A_PERSON = {Status.RESOLVED_ELSEWHERE, Status.DISMISSED}
RESOLVED_BY_A_RUN = {Status.RESOLVED_AUTONOMOUSLY, Status.RESOLVED_AND_LEARNED}
MOVES = {
    Status.TRIAGING: {Status.RUNNING, Status.PENDING_HITL, *CLOSED_BY_A_PERSON},
    Status.PENDING_HITL: {Status.RUNNING, Status.RESOLVED_AND_LEARNED, *CLOSED_BY_A_PERSON},
    Status.RUNNING: {Status.PENDING_HITL, *RESOLVED_BY_A_RUN},
    **{closed: {Status.PENDING_HITL} for closed in CLOSED_BY_A_PERSON | RESOLVED_BY_A_RUN},
}


def event_on(
    ticket: Ticket, kind: EventKind, actor: str, message: str, checks: tuple[Check, ...] = ()
) -> Event:
    return Event(
        at=now(),
        kind=kind,
        actor=actor,
        message=message,
        ticket_id=ticket.id,
        host=ticket.host,
        group=ticket.group,
        checks=checks,
    )


def update(tx: Transaction, ticket: Ticket, event: Event) -> Ticket:
    ticket.updated_at = event.at
    tx.tickets.save(ticket)
    tx.record(event)
    return ticket


def move(
    tx: Transaction, ticket: Ticket, to: Status, actor: str, why: str, plan: Plan | None = None
) -> Ticket:
    if to not in MOVES[ticket.status]:
        raise ConflictError(f"{ticket.id} is {ticket.status}: {ticket.summary}")
    if ticket.status is not Status.TRIAGING or to is not Status.PENDING_HITL:
        ticket.held_by_brake = False
    if to not in RESOLVED_BY_A_RUN:
        ticket.hold_until = None
    if not to.open:
        ticket.claim = None
    ticket.closed_at = None if to.open else now()
    tx.tickets.take(ticket)
    ticket.status, ticket.summary = to, why
    event = event_on(ticket, "status", actor, f"{to}: {why}")
    event.status, event.plan = to, plan
    return update(tx, ticket, event)


def require_waiting(ticket: Ticket, by: str) -> None:
    if ticket.status is not Status.PENDING_HITL:
        raise ConflictError(f"{ticket.id} is {ticket.status}, not waiting: {ticket.summary}")
    require_unclaimed(ticket, by)


def require_unclaimed(ticket: Ticket, by: str) -> None:
    if (claimant := ticket.claimant(now())) not in (None, by):
        raise ConflictError(f"{claimant} is working on {ticket.id}. To take over, claim it first.")
