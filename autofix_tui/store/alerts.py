"""Which ticket each firing of each alert belongs to, and whether its source has resolved it."""

from collections.abc import Collection, Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, Select, Text, bindparam, cast, literal, select

from autofix_tui.store.schema import alerts, tickets

_ALL = select(alerts)
_UNRESOLVED = _ALL.where(alerts.c.resolved_at.is_(None), alerts.c.clears_itself)
_TICKET_ID = literal("T-") + cast(tickets.c.number, Text)
# `+ ""` keeps SQLite from walking all of the source's alerts by their primary key.
_OF_THE_SOURCE = _ALL.where(
    alerts.c.ticket_id == _TICKET_ID, alerts.c.source + "" == bindparam("source")
)
_OPEN_TO_SOURCE = select(_TICKET_ID).where(
    tickets.c.open_subject.in_(bindparam("subjects")), ~_OF_THE_SOURCE.exists()
)
_DELETE = alerts.delete().where(
    *(alerts.c[name] == bindparam(name) for name in ("source", "key", "occurrence"))
)


class Firing(Struct):
    source: str
    key: str
    occurrence: str
    ticket_id: str | None
    """None if the resolve came first."""
    clears_itself: bool
    seen_at: float
    resolved_at: float | None = None


class Alerts:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def with_keys(self, source: str, keys: Collection[str]) -> list[Firing]:
        return self._load(_ALL.where(alerts.c.source == source, alerts.c.key.in_(keys)))

    def of_tickets(self, ticket_ids: Collection[str]) -> list[Firing]:
        return self._load(_ALL.where(alerts.c.ticket_id.in_(ticket_ids))) if ticket_ids else []

    def unresolved(self, source: str) -> list[Firing]:
        return self._load(_UNRESOLVED.where(alerts.c.source == source))

    def tickets_new_to(self, source: str, subjects: Collection[str]) -> list[str]:
        """The open tickets on these subjects that have no alert from this source yet."""
        wanted = {"source": source, "subjects": list(subjects)}
        return list(self._connection.scalars(_OPEN_TO_SOURCE, wanted))

    def add(self, firings: Iterable[Firing]) -> None:
        if rows := [asdict(firing) for firing in firings]:
            self._connection.execute(alerts.insert(), rows)

    def remove(self, firings: Iterable[Firing]) -> None:
        if rows := [asdict(firing) for firing in firings]:
            self._connection.execute(_DELETE, rows)

    def _load(self, query: Select[Any]) -> list[Firing]:
        return [Firing(**row._asdict()) for row in self._connection.execute(query)]
