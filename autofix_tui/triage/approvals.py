"""Approve & Teach, and the reads that need no approval."""

from collections.abc import Iterator
from typing import NamedTuple

from autofix_tui.config.settings import Host
from autofix_tui.domain.errors import ConflictError, ForbiddenError
from autofix_tui.domain.replies import Preview
from autofix_tui.domain.requests import Approval, Read
from autofix_tui.domain.runbooks import Plan, Risk, Runbook, Verdict
from autofix_tui.domain.runs import Purpose, Step
from autofix_tui.domain.signatures import Signature
from autofix_tui.domain.text import shorten
from autofix_tui.domain.tickets import Status, Ticket
from autofix_tui.fleet import Fleet
from autofix_tui.memory.fixes import one_off_warning
from autofix_tui.rules.actions import actions_of
from autofix_tui.rules.redaction import redact
from autofix_tui.rules.slots import bind
from autofix_tui.store import Transaction
from autofix_tui.triage import plans, runs, teaching
from autofix_tui.triage.commands import Errand, Warrant
from autofix_tui.triage.desk import require_unclaimed
from autofix_tui.triage.lifecycle import event_on
from autofix_tui.triage.parts import Parts
from autofix_tui.triage.people import Caller, Role
from autofix_tui.triage.views import Views


class Draft(NamedTuple):
    ticket: Ticket
    plan: Plan
    host: Host
    verdicts: tuple[Verdict, ...]
    runbook: Runbook | None

    @property
    def destructive(self) -> bool:
        return any(verdict.risk is Risk.DESTRUCTIVE for verdict in self.verdicts)


class Approvals:
    def __init__(self, parts: Parts, views: Views, runner: runs.Runner, fleet: Fleet) -> None:
        self._parts = parts
        self._views = views
        self._runner = runner
        self._fleet = fleet

    async def preview(self, caller: Caller, ticket_id: str, approval: Approval) -> Preview:
        draft = await self._draft(caller, ticket_id, approval)
        self._require_allowed(draft, _warrant(caller, draft, typed_host=True))
        # The engineer now reads the confirmation, which leaves time to connect.
        self._parts.tasks.spawn(self._fleet.warm(draft.host))
        ticket, runbook = draft.ticket, draft.runbook
        return Preview(
            plan=draft.plan,
            group=draft.host.group,
            login=await self._fleet.login(draft.host),
            verdicts=draft.verdicts,
            runbook=runbook,
            slots=bind(runbook, ticket.full_signature, ticket.host).values if runbook else {},
            warnings=tuple(_warnings(draft)),
            needs_host_typed=draft.destructive,
        )

    async def approve(
        self, caller: Caller, ticket_id: str, approval: Approval, alias: Signature | None = None
    ) -> Ticket:
        """Returns once the run's intent is committed."""
        draft = await self._draft(caller, ticket_id, approval)
        host = draft.host.name
        warrant = _warrant(caller, draft, typed_host=approval.confirm_host == host)
        self._require_allowed(draft, warrant)
        note = redact(approval.note.strip())
        order = runs.Order(host, draft.plan, draft.runbook, warrant, False, note, alias)
        attempts = draft.ticket.attempts if approval.attempts is None else approval.attempts

        def commit(tx: Transaction) -> Ticket:
            ticket = tx.tickets.get(ticket_id)
            _require_waiting(ticket, caller)
            if ticket.attempts != attempts:
                raise ConflictError(f"{ticket.id} has been run since you looked: {ticket.summary}")
            if self._parts.stopping:
                raise ConflictError("The engine is stopping, and starts nothing new.")
            return runs.begin(tx, ticket, order, f"Approved by {caller.name}, to run on {host}.")

        ticket = await self._parts.store.write(commit)
        self._parts.tasks.spawn(self._runner.run_approved(ticket, order))
        return ticket

    async def cancel(self, caller: Caller, ticket_id: str) -> Ticket:
        ticket = await self._views.to_act_on(caller, ticket_id, "cancel a run")
        if not self._runner.cancel(ticket.id):
            raise ConflictError(f"Nothing is running for {ticket.id}.")
        self._parts.store.record_soon(
            event_on(ticket, "reasoning", caller.name, "Asked to cancel.")
        )
        return ticket

    async def read(self, caller: Caller, ticket_id: str, read: Read) -> Step:
        ticket = await self._views.to_act_on(caller, ticket_id, "run a command")
        host = plans.host_for(read.host or ticket.host, ticket, self._parts.settings)
        _require_operator(caller, host)
        plans.require_ready(read.command)
        warrant = Warrant(caller.name, Risk.READ, caller.role_in(host.group) is Role.ADMIN)
        self._judge(ticket, host, warrant, "read", read.command)
        # What cannot be written to the audit log does not run.
        intent = event_on(ticket, "reasoning", caller.name, f"Reads on {host.name}.")
        intent.plan = Plan(host.name, (redact(read.command),))
        await self._parts.store.write(lambda tx: tx.record(intent))
        with self._runner.cancellable(ticket.id) as cancel:
            errand = Errand(ticket.id, host.name, warrant, cancel)
            result = await self._parts.commands.run(errand, "read", read.command)
        await self._parts.store.flush()
        return Step("read", intent.plan.commands[0], result)

    async def _draft(self, caller: Caller, ticket_id: str, approval: Approval) -> Draft:
        ticket = await self._views.to_act_on(caller, ticket_id, "approve a run")
        _require_waiting(ticket, caller)
        plan, host = plans.plan_for(approval, ticket, self._parts.settings)
        _require_operator(caller, host)
        verdicts = tuple(
            self._parts.config.policy.check(step, host.entry) for step in plan.commands
        )
        return Draft(ticket, plan, host, verdicts, teaching.runbook_for(plan, ticket))

    def _require_allowed(self, draft: Draft, warrant: Warrant) -> None:
        """All of it is judged before any of it runs, so that no runbook stops half-way."""
        for command in draft.plan.commands:
            self._judge(draft.ticket, draft.host, warrant, "fix", command)
        if draft.plan.probe:
            self._judge(draft.ticket, draft.host, warrant, "probe", draft.plan.probe)

    def _judge(
        self, ticket: Ticket, host: Host, warrant: Warrant, purpose: Purpose, command: str
    ) -> None:
        try:
            self._parts.commands.judge(host, warrant, purpose, command)
        except ForbiddenError as error:
            self._parts.store.record_soon(event_on(ticket, "refusal", warrant.actor, str(error)))
            raise


def _warrant(caller: Caller, draft: Draft, *, typed_host: bool) -> Warrant:
    admin = caller.role_in(draft.host.group) is Role.ADMIN
    up_to = Risk.DESTRUCTIVE if draft.destructive and admin and typed_host else Risk.CHANGE
    return Warrant(caller.name, up_to, admin)


def _require_operator(caller: Caller, host: Host) -> None:
    caller.require(Role.OPERATOR, host.group, f"run a command on {host.name}")


def _require_waiting(ticket: Ticket, caller: Caller) -> None:
    if ticket.status is not Status.PENDING_HITL:
        raise ConflictError(f"{ticket.id} is {ticket.status}, not waiting: {ticket.summary}")
    require_unclaimed(ticket, caller)


def _warnings(draft: Draft) -> Iterator[str]:
    actions = actions_of(draft.plan.commands)
    for avoided in draft.ticket.diagnosis.avoid:
        if actions_of([avoided.command]) == actions:
            yield f"This is under Avoid. {shorten(avoided.reason, 400)}"
    if draft.destructive:
        yield "A destructive command never earns trust, and never runs unattended."
    if draft.plan.probe is None:
        yield "With no probe the success is unverified, and earns no trust."
    if draft.runbook is None:
        yield teaching.HOLDS_A_SECRET
    else:
        yield from map(one_off_warning, draft.runbook.one_offs)
