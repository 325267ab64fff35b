"""The tables. A `record` is a domain record as JSON; the columns beside it exist to be searched."""

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
)

REVISION = "0001"
"""The latest migration. Knowing it spares every start the import of Alembic."""

metadata = MetaData()

tickets = Table(
    "tickets",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("host_group", Text),
    Column("open_subject", Text, index=True),
    Column("watched", Boolean, nullable=False, index=True),
    Column("would_have_run", Text, index=True),
    Column("words", Text, nullable=False),
    Column("record", Text, nullable=False),
    Index("ix_tickets_status", "status", "number"),
    sqlite_autoincrement=True,
)

reports = Table(
    "reports",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("ticket", Integer, ForeignKey("tickets.number"), nullable=False, index=True),
    Column("record", Text, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("ticket", Integer, ForeignKey("tickets.number"), nullable=False, index=True),
    Column("runbook", Text),
    Column("host", Text, nullable=False),
    Column("unattended", Boolean, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("outcome", Text),
    Index("ix_runs_host", "host", "started_at"),
    Index("ix_runs_runbook", "runbook", "started_at"),
    Index("ix_runs_outcome", "outcome", "runbook"),
)

lessons = Table(
    "lessons",
    metadata,
    Column("seq", Integer, primary_key=True),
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
    Column("actor", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("ticket_id", Text),
    Column("host", Text),
    Column("host_group", Text),
    Column("details", Text, nullable=False),
    Column("mac", Text, nullable=False),
    Index("ix_events_ticket", "ticket_id", "seq"),
)

state = Table(
    "state",
    metadata,
    Column("name", Text, primary_key=True),
    Column("record", Text, nullable=False),
)
