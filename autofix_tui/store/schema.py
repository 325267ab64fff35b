"""The tables. A `record` is a domain record as JSON; the columns beside it exist to be searched."""

from sqlalchemy import (
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

REVISION = "0001"
"""The latest migration. Knowing it spares every start the import of Alembic."""

metadata = MetaData()


class Words(TypeDecorator[str]):
    """Text that may be untrusted. PostgreSQL refuses a NUL, which only JSON records escape."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and without_nul(value)

    def coerce_compared_value(self, op: object, value: object) -> "Words":
        return self


def without_nul(text: str) -> str:
    return text.replace("\0", "\N{SYMBOL FOR NULL}")


tickets = Table(
    "tickets",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("revision", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("urgency", Integer, nullable=False),
    Column("host_group", Text),
    Column("engine", Integer, index=True),
    Column("claimant", Text, index=True),
    Column("storm", Words, nullable=False, index=True),
    Column("created_at", Double, nullable=False, index=True),
    Column("closed_at", Double),
    Column("open_subject", Text, index=True),
    Column("would_have_run", Text, index=True),
    Column("words", Words, nullable=False),
    Column("record", Text, nullable=False),
    Index("ix_tickets_status", "status", "number"),
    Index("ix_tickets_urgency", "urgency", "number"),
)

reports = Table(
    "reports",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("ticket", Integer, ForeignKey("tickets.number"), nullable=False, index=True),
    Column("record", Text, nullable=False),
)

images = Table(
    "images",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("ticket", Integer, ForeignKey("tickets.number"), nullable=False, index=True),
    Column("data", LargeBinary, nullable=False),
)

alerts = Table(
    "alerts",
    metadata,
    Column("source", Text, primary_key=True),
    Column("key", Words, primary_key=True),
    Column("occurrence", Words, primary_key=True),
    Column("ticket_id", Text, index=True),
    Column("clears_itself", Boolean, nullable=False),
    Column("seen_at", Double, nullable=False),
    Column("resolved_at", Double),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("ticket", Integer, ForeignKey("tickets.number"), nullable=False, index=True),
    Column("runbook", Text),
    Column("host", Words, nullable=False),
    Column("unattended", Boolean, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("outcome", Text),
    Index("ix_runs_host", "host", "started_at"),
    Index("ix_runs_runbook", "runbook", "started_at"),
    Index("ix_runs_outcome", "outcome", "host"),
)

lessons = Table(
    "lessons",
    metadata,
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("record", Text, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("at", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("actor", Words, nullable=False),
    Column("message", Words, nullable=False),
    Column("ticket_id", Text),
    Column("host", Words),
    Column("host_group", Text),
    Column("details", Words, nullable=False),
    Column("mac", Text, nullable=False),
    Index("ix_events_ticket", "ticket_id", "seq"),
)

state = Table(
    "state",
    metadata,
    Column("name", Text, primary_key=True),
    Column("record", Text, nullable=False),
)
