"""Takes a ticket to the gate, and through it if it opens."""

import asyncio
import logging
import time
from contextlib import AsyncExitStack, suppress
from functools import partial

from autofix_tui.domain.errors import UnavailableError
from autofix_tui.domain.events import AUTOFIX
from autofix_tui.domain.tickets import Status, Ticket
from autofix_tui.store import Commit, Transaction
from autofix_tui.triage import runs
from autofix_tui.triage.assessment import Assessment, assess, recalled
from autofix_tui.triage.brakes import brakes_on
from autofix_tui.triage.commands import UNATTENDED, Errand
from autofix_tui.triage.holds import Holds
from autofix_tui.triage.lifecycle import event_on, move, update
from autofix_tui.triage.parts import Parts, Turns
from autofix_tui.triage.probes import Health

LOOK_AGAIN_SECONDS = 10
"""Budgets, claims and maintenance windows lift by the clock, with no event to tell of it."""

Wave = tuple[str, str]
"""One runbook in one host group."""

log = logging.getLogger(__name__)


class Autonomy:
    def __init__(self, parts: Parts, runner: runs.Runner, holds: Holds) -> None:
        self._parts = parts
        self._runner = runner
        self._holds = holds
        self._first_hosts = Turns()
        self._last_success: dict[Wave, float] = {}
        self._braked: dict[str, Ticket] = {}
        self._brake_may_have_lifted = asyncio.Event()
        parts.store.subscribe(self._on_commit)

    async def triage(self, ticket: Ticket) -> None:
        try:
            await self._holds.recheck(ticket)
            await self._consider(ticket)
        except Exception:
            # Whatever went wrong, a person must get to see the report.
            log.exception("Triage of %s broke off.", ticket.id)
            await self._parts.store.insist(partial(_hand_over, ticket_id=ticket.id))

    def watch_brake(self, ticket: Ticket) -> None:
        if ticket.held_by_brake:
            self._braked[ticket.id] = ticket

    async def lift_brakes(self) -> None:
        """Gates again the tickets that only a brake held."""
        while True:
            braked, self._braked = self._braked, {}
            for ticket in braked.values():
                self._parts.tasks.spawn(self._reconsider(ticket))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._brake_may_have_lifted.wait(), LOOK_AGAIN_SECONDS)
            self._brake_may_have_lifted.clear()

    def _on_commit(self, commit: Commit) -> None:
        corrected = any(lesson.runbook is None for lesson in commit.lessons)
        if corrected or any(
            event.kind in ("brake", "claim", "settings") for event in commit.events
        ):
            self._brake_may_have_lifted.set()

    async def _reconsider(self, ticket: Ticket) -> None:
        try:
            await self._consider(ticket)
        except UnavailableError:
            self.watch_brake(ticket)

    async def _consider(self, ticket: Ticket) -> None:
        """After any wait, the ticket is assessed anew: nothing runs on an old decision."""
        arrived, told = time.monotonic(), recalled(ticket.diagnosis) if ticket.gate else ""
        while not self._parts.stopping:
            assessment = await assess(self._parts, ticket)
            if not _may_run_unattended(assessment.ticket):
                return
            if (line := recalled(assessment.case.diagnosis)) != told:
                self._parts.store.record_soon(event_on(ticket, "reasoning", AUTOFIX, told := line))
            if not assessment.decision.wants_probe:
                await self._ask(assessment)
                return
            if turn := self._turn_to_wait_for(assessment, arrived):
                await turn.wait()
            elif await self._try(assessment, arrived):
                return

    def _turn_to_wait_for(self, assessment: Assessment, arrived: float) -> asyncio.Event | None:
        assert assessment.case.target
        host, wave = assessment.case.target.name, _wave(assessment)
        if self._parts.hosts.is_taken(host):
            return self._parts.hosts.released(host)
        if self._must_go_first(wave, arrived) and self._first_hosts.is_taken(wave):
            return self._first_hosts.released(wave)
        return None

    def _must_go_first(self, wave: Wave, arrived: float) -> bool:
        """When one fault hits many hosts, the rest go only after one of them has been fixed."""
        return self._last_success.get(wave, 0) < arrived

    async def _try(self, assessment: Assessment, arrived: float) -> bool:
        """Probes, and runs if the gate opens. Returns False if the assessment has gone stale."""
        ticket, fix, target = assessment.ticket, assessment.case.fix, assessment.case.target
        assert fix and target and fix.binding.plan.probe
        wave = _wave(assessment)
        async with AsyncExitStack() as held:
            await held.enter_async_context(self._parts.hosts.take(target.name))
            errand = Errand(ticket.id, target.name, UNATTENDED)
            result = await self._parts.commands.run(errand, "probe", fix.binding.plan.probe)
            assessment = assessment.probed(result)
            if not assessment.decision.opens:
                await self._ask(assessment)
                return True
            if self._must_go_first(wave, arrived):
                if self._first_hosts.is_taken(wave):
                    return False
                await held.enter_async_context(self._first_hosts.take(wave))

            self._parts.config.refresh()
            cancel = held.enter_context(self._runner.cancellable(ticket.id))
            order = runs.Order(target.name, fix.binding.plan, fix.runbook, UNATTENDED, True)
            begun = await self._parts.store.write(lambda tx: self._begin(tx, assessment, order))
            if begun and await self._runner.carry_out(begun, order, cancel, Health.FAULTY):
                self._last_success[wave] = time.monotonic()
            return begun is not None

    def _begin(self, tx: Transaction, assessment: Assessment, order: runs.Order) -> Ticket | None:
        """What may have changed during the probe is checked again, in the run's own transaction."""
        fix, target = assessment.case.fix, assessment.case.target
        assert fix and target
        ticket = tx.tickets.get(assessment.ticket.id)
        if (
            self._parts.stopping
            or self._parts.settings is not assessment.settings
            or not _may_run_unattended(ticket)
            or not tx.lessons.only_successes_since(assessment.last_lesson)
            or brakes_on(tx, self._parts.config, ticket, fix, target)
        ):
            return None
        assessment.write_on(ticket)
        tx.record(event_on(ticket, "reasoning", AUTOFIX, "The gate opens.", ticket.gate))
        return runs.begin(
            tx, ticket, order, f"Runbook {fix.id[:8]} runs unattended on {order.host}."
        )

    async def _ask(self, assessment: Assessment) -> None:
        self.watch_brake(await self._parts.store.insist(partial(_park, assessment=assessment)))


def _wave(assessment: Assessment) -> Wave:
    assert assessment.case.fix and assessment.case.target
    return assessment.case.fix.id, assessment.case.target.group


def _may_run_unattended(ticket: Ticket) -> bool:
    return ticket.status is Status.TRIAGING or ticket.held_by_brake


def _park(tx: Transaction, assessment: Assessment) -> Ticket:
    ticket, decision = tx.tickets.get(assessment.ticket.id), assessment.decision
    unchanged = (ticket.gate, ticket.held_by_brake) == (decision.checks, decision.held_by_brake)
    if unchanged or not _may_run_unattended(ticket):
        return ticket
    assessment.write_on(ticket)
    ticket.held_by_brake = decision.held_by_brake
    if decision.would_have_run and ticket.proposal:
        ticket.would_have_run = ticket.proposal.runbook_id
    verdict = event_on(ticket, "reasoning", AUTOFIX, "The gate stays shut.", ticket.gate)
    if ticket.status is Status.PENDING_HITL:
        ticket.summary = decision.reason
        return update(tx, ticket, verdict)
    tx.record(verdict)
    return move(tx, ticket, Status.PENDING_HITL, AUTOFIX, decision.reason)


def _hand_over(tx: Transaction, ticket_id: str) -> None:
    ticket = tx.tickets.get(ticket_id)
    if ticket.status is Status.TRIAGING:
        move(tx, ticket, Status.PENDING_HITL, AUTOFIX, "Triage broke off: see the engine's log.")
