"""Tickets."""

import hashlib
import re
from collections.abc import Collection
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Select, bindparam, func, or_, select

from autofix_tui.domain.errors import ConflictError, InvalidInputError, NotFoundError
from autofix_tui.domain.requests import TicketFilter
from autofix_tui.domain.tickets import Status, Ticket
from autofix_tui.store.records import Groups, as_json, in_groups
from autofix_tui.store.schema import tickets

_decode = msgspec.json.Decoder(Ticket).decode

_ALL = select(tickets.c.record)
_ONE = _ALL.where(tickets.c.number == bindparam("number"))
_ABOUT = _ALL.where(tickets.c.open_subject.in_(bindparam("subjects"))).order_by(tickets.c.number)
_LAST_NUMBER = select(func.max(tickets.c.number))
_ADD = tickets.insert()
_COMPARE_AND_SET = tickets.update().where(
    tickets.c.number == bindparam("which"), tickets.c.revision == bindparam("as_read")
)


def ticket_number(ticket_id: str) -> int:
    """People type `T-12` as `t12`, `#12` or `12`."""
    if typed := re.fullmatch(r"(?:[Tt]-?|#)?([0-9]{1,9})", ticket_id.strip()):
        return int(typed[1])
    raise NotFoundError(f"There is no ticket {ticket_id[:40]!r}. Ids look like T-12.")


def spelt_id(number: int) -> str:
    return f"T-{number}"


class Tickets:
    def __init__(self, connection: Connection, engine: int = 0) -> None:
        self._connection = connection
        self._engine = engine
        self._changed: dict[str, Ticket] = {}
        self._unwritten: dict[str, Ticket] = {}
        self._last_number: int | None = None

    def get(self, ticket_id: str) -> Ticket:
        number = ticket_number(ticket_id)
        for ticket in self._load(_ONE, number=number):
            return ticket
        raise NotFoundError(f"There is no ticket {spelt_id(number)}.")

    def several(self, ticket_ids: Collection[str]) -> list[Ticket]:
        numbers = [ticket_number(ticket_id) for ticket_id in ticket_ids]
        return self._load(_ALL.where(tickets.c.number.in_(numbers))) if numbers else []

    def open_about(self, subjects: Collection[str]) -> list[Ticket]:
        """Oldest first."""
        return self._load(_ABOUT, subjects=list(subjects))

    def in_hands_other_than(self, engines: Collection[int]) -> list[Ticket]:
        """Those being triaged or run, held by a brake, or whose fix has yet to hold."""
        elsewhere = tickets.c.engine >= 0, tickets.c.engine.not_in(engines)
        return self._load(_ALL.where(*elsewhere).order_by(tickets.c.number))

    def holding(self) -> list[Ticket]:
        return [ticket for ticket in self.in_hands_other_than([]) if ticket.hold_until]

    def take(self, ticket: Ticket) -> None:
        """Makes this engine answer for it, once it is saved."""
        ticket.engine = self._engine

    def changed(self) -> list[Ticket]:
        return list(self._changed.values())

    def page(
        self, wanted: TicketFilter, groups: Groups, caller: str = ""
    ) -> tuple[list[Ticket], int]:
        conditions = [in_groups(tickets.c.host_group, groups), *_conditions(wanted, caller)]
        worst = [tickets.c.urgency.desc()] if wanted.order == "worst" else []
        in_order = _ALL.where(*conditions).order_by(*worst, tickets.c.number.desc())
        total = self._connection.scalar(
            select(func.count()).select_from(tickets).where(*conditions)
        )
        return self._load(in_order.limit(wanted.limit).offset(wanted.offset)), total or 0

    def counts(self, groups: Groups) -> dict[Status, int]:
        query = select(tickets.c.status, func.count()).group_by(tickets.c.status)
        rows = self._connection.execute(query.where(in_groups(tickets.c.host_group, groups)))
        return dict.fromkeys(Status, 0) | {Status(status): number for status, number in rows}

    def add(self, ticket: Ticket) -> None:
        """Gives the ticket its id. New tickets are written together, by `flush`."""
        if self._last_number is None:
            self._last_number = self._connection.scalar(_LAST_NUMBER) or 0
        self._last_number += 1
        ticket.id = spelt_id(self._last_number)
        self.take(ticket)
        self._unwritten[ticket.id] = self._changed[ticket.id] = ticket

    def flush(self) -> None:
        rows = [_columns(it) | {"number": ticket_number(it.id)} for it in self._unwritten.values()]
        if rows:
            self._connection.execute(_ADD, rows)
        self._unwritten.clear()

    def save(self, ticket: Ticket) -> None:
        if ticket.id in self._unwritten:
            return
        self._changed[ticket.id] = ticket
        as_read = {"which": ticket_number(ticket.id), "as_read": ticket.revision}
        ticket.revision += 1
        if not self._connection.execute(_COMPARE_AND_SET, _columns(ticket) | as_read).rowcount:
            raise ConflictError(f"{ticket.id} has just changed. Look at it again.")

    def _load(self, query: Select[Any], **values: object) -> list[Ticket]:
        return [_decode(record) for record in self._connection.scalars(query, values)]


def _columns(ticket: Ticket) -> dict[str, object]:
    in_hand = ticket.status.busy or ticket.held_by_brake or ticket.hold_until
    title = "" if ticket.title in ticket.excerpt else ticket.title
    return {
        "revision": ticket.revision,
        "status": ticket.status,
        "severity": ticket.severity,
        "urgency": ticket.urgency,
        "host_group": ticket.group,
        "claimant": ticket.claim.by if ticket.claim else None,
        "storm": ticket.storm,
        "created_at": ticket.created_at.timestamp(),
        "closed_at": ticket.closed_at.timestamp() if ticket.closed_at else None,
        "open_subject": subject_of(ticket) if ticket.status.open else None,
        "engine": ticket.engine if in_hand else None,
        "would_have_run": ticket.would_have_run,
        "words": " ".join(filter(None, (ticket.host, ticket.group, title, ticket.excerpt))).lower(),
        "record": as_json(ticket),
    }


def subject_of(ticket: Ticket) -> str:
    """What reports with no key fold by: the host, the signature and who or what is affected."""
    named = sorted({masked.value for masked in ticket.masked if masked.subject})
    # With no host field, the host that the text names is all that keeps two hosts' faults apart.
    host = ticket.host or f"?{ticket.suggested_host}"
    return hashlib.sha256(msgspec.json.encode([host.lower(), ticket.signature, named])).hexdigest()


def _conditions(wanted: TicketFilter, caller: str) -> list[ColumnElement[bool]]:
    conditions = [
        tickets.c.words.contains(word, autoescape=True)
        for word in (wanted.search or "").lower().split()[:20]
    ]
    if wanted.since:
        since = wanted.since.timestamp()
        conditions.append(or_(tickets.c.closed_at.is_(None), tickets.c.closed_at >= since))
    if wanted.mine:
        conditions.append(tickets.c.claimant == caller)
    if wanted.storm:
        conditions.append(tickets.c.storm == wanted.storm)
    if wanted.severity:
        conditions.append(tickets.c.severity == wanted.severity)
    if wanted.status:
        statuses = {status.strip().upper() for status in wanted.status.split(",")}
        if unknown := statuses - set(Status):
            raise InvalidInputError(f"{min(unknown)!r} is not one of {', '.join(Status)}.")
        conditions.append(tickets.c.status.in_(statuses))
    return conditions
