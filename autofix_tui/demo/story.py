"""Breaks the hosts and reports their errors, at the newcomer's pace. It uses only the API."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from autofix_tui.client import Client
from autofix_tui.demo.acts import PAYMENTS, POOL, Act, healed_itself
from autofix_tui.demo.hosts import Host
from autofix_tui.domain.clock import now
from autofix_tui.domain.errors import AutofixError
from autofix_tui.domain.tickets import Status, Ticket

LOOK_EVERY_SECONDS = 0.3
BREATH = timedelta(seconds=3)
INTERVAL = timedelta(seconds=12)
"""Between the acts: time to read how the ticket healed itself."""


class Story:
    def __init__(self, client: Client, hosts: Sequence[Host]) -> None:
        self._client = client
        self._hosts = {host.name: host for host in hosts}

    def begin(self) -> None:
        self._strike(POOL, POOL.hosts[0])

    def go_on(self) -> None:
        while True:
            time.sleep(LOOK_EVERY_SECONDS)
            # The end of the demo takes the engine and the services away in mid-call.
            with suppress(AutofixError, OSError):
                self._advance(self._client.tickets().tickets)

    def _advance(self, tickets: list[Ticket]) -> None:
        pool, payments = POOL.among(tickets), PAYMENTS.among(tickets)
        for ticket in pool + payments:
            self._keep_broken(ticket)
        healed = next((ticket.run for ticket in pool if healed_itself(ticket)), None)
        if payments:
            self._watch_payments(payments)
        elif healed is None:
            self._spread_pool_fault(pool)
        elif now() > healed.started_at + INTERVAL:
            self._strike(PAYMENTS, PAYMENTS.hosts[0])

    def _keep_broken(self, ticket: Ticket) -> None:
        """After a slip that cured the host but taught nothing, the next try can be verified."""
        host = self._hosts[str(ticket.host)]
        if ticket.status is not Status.PENDING_HITL or host.error():
            return
        # The host may have been well because a run has just begun, and cured it.
        if self._client.ticket(ticket.id).revision == ticket.revision:
            host.break_down()

    def _spread_pool_fault(self, tickets: list[Ticket]) -> None:
        if not _at_rest(tickets):
            return
        # Where a fix is being held, the fault would count as its relapse.
        held = {ticket.host for ticket in tickets if ticket.hold_until}
        used = [ticket.host for ticket in tickets]
        free = sorted((name for name in POOL.hosts if name not in held), key=used.count)
        still_broken = [name for name in free if self._hosts[name].error()]
        if free:
            self._strike(POOL, (still_broken or free)[0])

    def _watch_payments(self, tickets: list[Ticket]) -> None:
        """During a hold the monitor keeps quiet, so that the engine finds the relapse itself."""
        if _at_rest(tickets) and not any(ticket.hold_until for ticket in tickets):
            self._report(PAYMENTS, PAYMENTS.hosts[0])

    def _strike(self, act: Act, name: str) -> None:
        if not self._hosts[name].error():
            self._hosts[name].break_down()
        self._report(act, name)

    def _report(self, act: Act, name: str) -> None:
        if error := self._hosts[name].error():
            self._client.submit(error, name, act.severity)


def _at_rest(tickets: list[Ticket]) -> bool:
    return all(not each.status.open and now() > each.updated_at + BREATH for each in tickets)
