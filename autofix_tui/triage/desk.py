"""What people do with tickets, short of running anything: file, claim, close, reopen."""

from datetime import timedelta

from autofix_tui.domain.clock import now
from autofix_tui.domain.errors import ConflictError
from autofix_tui.domain.events import AUTOFIX
from autofix_tui.domain.requests import Closing, NewReport
from autofix_tui.domain.tickets import SEVERITIES, Claim, Report, Status, Ticket
from autofix_tui.intake.text import take_in
from autofix_tui.rules.redaction import redact
from autofix_tui.store import Transaction
from autofix_tui.triage.autonomy import Autonomy
from autofix_tui.triage.holds import Holds
from autofix_tui.triage.lifecycle import event_on, move, update
from autofix_tui.triage.parts import Parts
from autofix_tui.triage.people import Caller, Role


class Desk:
    def __init__(self, parts: Parts, autonomy: Autonomy, holds: Holds) -> None:
        self._parts = parts
        self._autonomy = autonomy
        self._holds = holds

    async def file(self, caller: Caller, new: NewReport) -> Ticket:
        """Returns once the report is committed. Triage goes on behind."""
        draft, report = await take_in(new, caller.name, self._parts.settings)
        caller.require(Role.OPERATOR, draft.group, "file a report")
        ticket = await self._parts.store.write(lambda tx: _open_or_fold(tx, draft, report))
        follow_up = self._autonomy.triage if ticket is draft else self._holds.recheck
        self._parts.tasks.spawn(follow_up(ticket))
        return ticket

    async def claim(self, caller: Caller, ticket_id: str) -> Ticket:
        """Takes over from whoever had it: they may have gone to bed."""
        until = now() + timedelta(minutes=self._parts.settings.gate.claim_minutes)

        def commit(tx: Transaction) -> Ticket:
            ticket = _for_operator(tx, caller, ticket_id, "claim")
            if not ticket.status.open:
                raise ConflictError(f"{ticket.id} is closed.")
            earlier, ticket.claim = ticket.claimant(now()), Claim(caller.name, until)
            message = "Claimed." if earlier in (None, caller.name) else f"Taken from {earlier}."
            return update(tx, ticket, event_on(ticket, "claim", caller.name, message))

        return await self._parts.store.write(commit)

    async def release(self, caller: Caller, ticket_id: str) -> Ticket:
        def commit(tx: Transaction) -> Ticket:
            ticket = _for_operator(tx, caller, ticket_id, "release")
            require_unclaimed(ticket, caller)
            ticket.claim = None
            return update(tx, ticket, event_on(ticket, "claim", caller.name, "Released."))

        return await self._parts.store.write(commit)

    async def close(self, caller: Caller, ticket_id: str, closing: Closing) -> Ticket:
        status, verb = Status.DISMISSED, "Dismissed"
        if closing.fixed_elsewhere:
            status, verb = Status.RESOLVED_ELSEWHERE, "Closed as fixed elsewhere"
        why = f"{verb} by {caller.name}. {redact(closing.note)}".strip()
        return await self._parts.store.write(
            lambda tx: move(
                tx, _for_operator(tx, caller, ticket_id, "close"), status, caller.name, why
            )
        )

    async def reopen(self, caller: Caller, ticket_id: str) -> Ticket:
        def commit(tx: Transaction) -> Ticket:
            ticket = _for_operator(tx, caller, ticket_id, "reopen")
            if ticket.status.open:
                raise ConflictError(f"{ticket.id} is open already.")
            return move(tx, ticket, Status.PENDING_HITL, caller.name, f"Reopened by {caller.name}.")

        return await self._parts.store.write(commit)


def require_unclaimed(ticket: Ticket, caller: Caller) -> None:
    if (claimant := ticket.claimant(now())) not in (None, caller.name):
        raise ConflictError(f"{claimant} is working on {ticket.id}. To take over, claim it first.")


def _for_operator(tx: Transaction, caller: Caller, ticket_id: str, verb: str) -> Ticket:
    ticket = tx.tickets.get(ticket_id)
    caller.require(Role.OPERATOR, ticket.group, f"{verb} {ticket.id}")
    return ticket


def _open_or_fold(tx: Transaction, draft: Ticket, report: Report) -> Ticket:
    if alike := tx.tickets.open_alike(draft):
        ticket = alike[0]
        ticket.reports += 1
        ticket.severity = min(ticket.severity, draft.severity, key=SEVERITIES.index)
        message = f"Reported again, {ticket.reports} times in all."
        update(tx, ticket, event_on(ticket, "report", report.by, message))
    else:
        ticket = draft
        tx.tickets.add(ticket)
        tx.record(event_on(ticket, "report", report.by, f"Reported: {ticket.title}"))
        tx.record(event_on(ticket, "reasoning", AUTOFIX, f"Signature: {ticket.signature}"))
    tx.tickets.add_report(ticket, report)
    return ticket
