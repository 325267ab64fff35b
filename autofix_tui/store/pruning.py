"""Removes old tickets and the start of the audit log, a batch at a time. Lessons stay."""

from datetime import datetime

from sqlalchemy import Connection, func, select

from autofix_tui.store.schema import alerts, events, images, reports, runs, tickets
from autofix_tui.store.tickets import spelt_id

BATCH = 500


class Pruning:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def tickets_closed_before(self, cutoff: datetime) -> int:
        # The latest ticket stays, so that no id is ever given twice.
        latest = select(func.max(tickets.c.number)).scalar_subquery()
        old = select(tickets.c.number).where(
            tickets.c.created_at < cutoff.timestamp(),
            tickets.c.closed_at < cutoff.timestamp(),
            tickets.c.number < latest,
        )
        numbers = list(self._connection.scalars(old.limit(BATCH)))
        for table in reports, images, runs:
            self._connection.execute(table.delete().where(table.c.ticket.in_(numbers)))
        self._connection.execute(tickets.delete().where(tickets.c.number.in_(numbers)))
        never_fired = alerts.c.ticket_id.is_(None) & (alerts.c.seen_at < cutoff.timestamp())
        theirs = alerts.c.ticket_id.in_([spelt_id(number) for number in numbers])
        self._connection.execute(alerts.delete().where(theirs | never_fired))
        return len(numbers)

    def events_up_to(self, seq: int) -> None:
        self._connection.execute(events.delete().where(events.c.seq <= seq))
