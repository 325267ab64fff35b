"""Tickets, reports, images, alerts, runs, lessons, events and state."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "tickets",
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("revision", Integer, nullable=False),
        Column("status", Text, nullable=False),
        Column("severity", Text, nullable=False),
        Column("urgency", Integer, nullable=False),
        Column("host_group", Text),
        Column("engine", Integer, index=True),
        Column("claimant", Text, index=True),
        Column("storm", Text, nullable=False, index=True),
        Column("created_at", Double, nullable=False, index=True),
        Column("closed_at", Double),
        Column("open_subject", Text, index=True),
        Column("would_have_run", Text, index=True),
        Column("words", Text, nullable=False),
        Column("record", Text, nullable=False),
    )
    op.create_index("ix_tickets_status", "tickets", ["status", "number"])
    op.create_table(
        "reports",
        Column("number", Integer, primary_key=True),
        Column("ticket", Integer, ForeignKey("tickets.number"), nullable=False, index=True),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "runs",
        Column("id", Text, primary_key=True),
        Column("ticket", Integer, ForeignKey("tickets.number"), nullable=False, index=True),
        Column("runbook", Text),
        Column("host", Text, nullable=False),
        Column("unattended", Boolean, nullable=False),
        Column("started_at", Double, nullable=False),
        Column("outcome", Text),
    )
    op.create_index("ix_runs_host", "runs", ["host", "started_at"])
    op.create_index("ix_runs_runbook", "runs", ["runbook", "started_at"])
    op.create_index("ix_runs_outcome", "runs", ["outcome", "host"])
    op.create_table(
        "lessons",
        Column("seq", Integer, primary_key=True, autoincrement=False),
        Column("id", Text, nullable=False, unique=True),
        Column("kind", Text, nullable=False),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "events",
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
    )
    op.create_index("ix_events_ticket", "events", ["ticket_id", "seq"])
    op.create_table(
        "state",
        Column("name", Text, primary_key=True),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "images",
        Column("number", Integer, primary_key=True),
        Column("ticket", Integer, ForeignKey("tickets.number"), nullable=False, index=True),
        Column("data", LargeBinary, nullable=False),
    )
    op.create_table(
        "alerts",
        Column("source", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        Column("occurrence", Text, primary_key=True),
        Column("ticket_id", Text, index=True),
        Column("clears_itself", Boolean, nullable=False),
        Column("seen_at", Double, nullable=False),
        Column("resolved_at", Double),
    )
    op.create_index("ix_tickets_urgency", "tickets", ["urgency", "number"])
