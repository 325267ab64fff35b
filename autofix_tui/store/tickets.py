"""Tickets and their reports."""

import hashlib
import re
from collections.abc import Collection
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, Select, bindparam, func, select

from autofix_tui.domain.errors import ConflictError, InvalidInputError, NotFoundError
from autofix_tui.domain.requests import TicketFilter
from autofix_tui.domain.tickets import Report, Status, Ticket
from autofix_tui.store.records import Groups, as_json, in_groups
from autofix_tui.store.schema import reports, tickets

_decode = msgspec.json.Decoder(Ticket).decode

_ALL = select(tickets.c.number, tickets.c.record)
_ONE = _ALL.where(tickets.c.number == bindparam("number"))
_ALIKE = _ALL.where(tickets.c.open_subject == bindparam("subject")).order_by(tickets.c.number)
_ADD = tickets.insert()
_ADD_REPORT = reports.insert()
_COMPARE_AND_SET = tickets.update().where(
    tickets.c.number == bindparam("which"), tickets.c.revision == bindparam("as_read")
)


def ticket_number(ticket_id: str) -> int:
    """People type `T-12` as `t12`, `#12` or `12`."""
    if typed := re.fullmatch(r"(?:[Tt]-?|#)?([0-9]{1,15})", ticket_id.strip()):
        return int(typed[1])
    raise NotFoundError(f"There is no ticket {ticket_id[:40]!r}. Ids look like T-12.")


def spelt_id(number: int) -> str:
    return f"T-{number}"


class Tickets:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def get(self, ticket_id: str) -> Ticket:
        number = ticket_number(ticket_id)
        for ticket in self._load(_ONE, number=number):
            return ticket
        raise NotFoundError(f"There is no ticket {spelt_id(number)}.")

    def several(self, ticket_ids: Collection[str]) -> list[Ticket]:
        return self._load(_ALL.where(tickets.c.number.in_(map(ticket_number, ticket_ids))))

    def open_alike(self, ticket: Ticket) -> list[Ticket]:
        """The open tickets for the same host, signature and subject, oldest first."""
        return self._load(_ALIKE, subject=_subject(ticket))

    def busy(self) -> list[Ticket]:
        return self._load(_ALL.where(tickets.c.status.in_([Status.TRIAGING, Status.RUNNING])))

    def watched(self) -> list[Ticket]:
        """Those that a brake holds, and those whose fix has yet to prove that it holds."""
        return self._load(_ALL.where(tickets.c.watched).order_by(tickets.c.number))

    def page(self, wanted: TicketFilter, groups: Groups) -> tuple[list[Ticket], int]:
        conditions = [in_groups(tickets.c.host_group, groups), *_conditions(wanted)]
        newest_first = _ALL.where(*conditions).order_by(tickets.c.number.desc())
        total = self._connection.scalar(select(func.count(tickets.c.number)).where(*conditions))
        return self._load(newest_first.limit(wanted.limit).offset(wanted.offset)), total or 0

    def counts(self, groups: Groups) -> dict[Status, int]:
        query = select(tickets.c.status, func.count()).group_by(tickets.c.status)
        rows = self._connection.execute(query.where(in_groups(tickets.c.host_group, groups)))
        return dict.fromkeys(Status, 0) | {Status(status): number for status, number in rows}

    def add(self, ticket: Ticket) -> None:
        """Gives the ticket its id."""
        key = self._connection.execute(_ADD, _columns(ticket)).inserted_primary_key
        assert key is not None
        ticket.id = spelt_id(key[0])

    def save(self, ticket: Ticket) -> None:
        as_read = {"which": ticket_number(ticket.id), "as_read": ticket.revision}
        ticket.revision += 1
        if not self._connection.execute(_COMPARE_AND_SET, _columns(ticket) | as_read).rowcount:
            raise ConflictError(f"{ticket.id} has just changed. Look at it again.")

    def add_report(self, ticket: Ticket, report: Report) -> None:
        row = {"ticket": ticket_number(ticket.id), "record": as_json(report)}
        self._connection.execute(_ADD_REPORT, row)

    def latest_reports(self, ticket: Ticket, limit: int) -> list[Report]:
        query = select(reports.c.record).where(reports.c.ticket == ticket_number(ticket.id))
        records = self._connection.scalars(query.order_by(reports.c.number.desc()).limit(limit))
        return [msgspec.json.decode(record, type=Report) for record in records]

    def _load(self, query: Select[Any, Any], **values: object) -> list[Ticket]:
        return [_ticket(row) for row in self._connection.execute(query, values)]


def _ticket(row: Row[Any, Any]) -> Ticket:
    ticket = _decode(row.record)
    # The first record is written before the database has given it a number.
    ticket.id = spelt_id(row.number)
    return ticket


def _columns(ticket: Ticket) -> dict[str, object]:
    return {
        "revision": ticket.revision,
        "status": ticket.status,
        "severity": ticket.severity,
        "host_group": ticket.group,
        "open_subject": _subject(ticket) if ticket.status.open else None,
        "watched": ticket.held_by_brake or ticket.hold_until is not None,
        "would_have_run": ticket.would_have_run,
        "words": f"{ticket.host or ''} {ticket.group or ''} {ticket.excerpt}".lower(),
        "record": as_json(ticket),
    }


def _subject(ticket: Ticket) -> str:
    named = sorted({masked.value for masked in ticket.masked if masked.subject})
    # With no host field, the host that the text names is all that keeps two hosts' faults apart.
    host = ticket.host or f"?{ticket.suggested_host}"
    return hashlib.sha256(msgspec.json.encode([host.lower(), ticket.signature, named])).hexdigest()


def _conditions(wanted: TicketFilter) -> list[ColumnElement[bool]]:
    conditions = [
        tickets.c.words.contains(word, autoescape=True)
        for word in (wanted.search or "").lower().split()[:20]
    ]
    if wanted.severity:
        conditions.append(tickets.c.severity == wanted.severity)
    if wanted.status:
        statuses = {status.strip().upper() for status in wanted.status.split(",")}
        if unknown := statuses - set(Status):
            raise InvalidInputError(f"{min(unknown)!r} is not one of {', '.join(Status)}.")
        conditions.append(tickets.c.status.in_(statuses))
    return conditions
