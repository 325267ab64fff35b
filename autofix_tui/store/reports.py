"""Every report of a ticket, whole, and its screenshots."""

from collections.abc import Sequence

import msgspec
from sqlalchemy import Connection, select

from autofix_tui.domain.errors import NotFoundError
from autofix_tui.domain.tickets import Report, Ticket
from autofix_tui.store.records import as_json
from autofix_tui.store.schema import images, reports
from autofix_tui.store.tickets import ticket_number

_ADD = reports.insert()


class Reports:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add(self, filed: Sequence[tuple[Ticket, Report]]) -> None:
        rows = [{"ticket": ticket_number(it.id), "record": as_json(report)} for it, report in filed]
        if rows:
            self._connection.execute(_ADD, rows)

    def latest(self, ticket: Ticket, limit: int) -> list[Report]:
        query = select(reports.c.record).where(reports.c.ticket == ticket_number(ticket.id))
        records = self._connection.scalars(query.order_by(reports.c.number.desc()).limit(limit))
        return [msgspec.json.decode(record, type=Report) for record in records]

    def add_image(self, ticket: Ticket, image: bytes) -> None:
        self._connection.execute(
            images.insert(), {"ticket": ticket_number(ticket.id), "data": image}
        )

    def image(self, ticket: Ticket, position: int) -> bytes:
        query = select(images.c.data).where(images.c.ticket == ticket_number(ticket.id))
        found = self._connection.scalar(query.order_by(images.c.number).offset(position).limit(1))
        if found is None:
            raise NotFoundError(f"{ticket.id} has no such image.")
        return bytes(found)
