"""Tickets and their tallies, reports, images, alerts, runs, lessons, events and state."""

from contextlib import suppress

from alembic import op
from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, LargeBinary, Text, text
from sqlalchemy.exc import DBAPIError

revision = "0001"
down_revision = None

FORGET = (
    "INSERT INTO ticket_words (ticket_words, rowid, words) VALUES ('delete', old.number, old.words)"
)
SEARCH_INDEX = {
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        "CREATE INDEX ticket_words_trigrams ON tickets USING gin (words gin_trgm_ops)",
    ],
    "sqlite": [
        "CREATE VIRTUAL TABLE ticket_words USING fts5 (words, content = tickets, "
        "content_rowid = number, tokenize = 'trigram case_sensitive 1', detail = none, "
        "columnsize = 0)",
        f"CREATE TRIGGER ticket_removed AFTER DELETE ON tickets BEGIN {FORGET}; END",
        "CREATE TRIGGER ticket_reworded AFTER UPDATE OF words ON tickets "
        f"WHEN old.words != new.words BEGIN {FORGET}; "
        "INSERT INTO ticket_words (rowid, words) VALUES (new.number, new.words); END",
    ],
}


def upgrade() -> None:
    op.create_table(
        "tickets",
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("revision", Integer, nullable=False),
        Column("status", Text, nullable=False),
        Column("severity", Text, nullable=False),
        Column("urgency", Integer, nullable=False),
        Column("host_group", Text),
        Column("engine", Integer),
        Column("claimant", Text),
        Column("storm", Text, nullable=False),
        Column("created_at", Double, nullable=False, index=True),
        Column("closed_at", Double),
        Column("open_subject", Text),
        Column("would_have_run", Text),
        Column("words", Text, nullable=False),
        Column("record", Text, nullable=False),
    )
    kind = ["severity", "host_group"]
    op.create_index("ix_tickets_status", "tickets", ["status", "number", *kind])
    op.create_index("ix_tickets_urgency", "tickets", ["urgency", "number", "status", *kind])
    op.create_index("ix_tickets_storm", "tickets", ["storm", "urgency", "number", "status"])
    for name in "engine", "claimant", "closed_at", "open_subject", "would_have_run":
        _partial_index(f"ix_tickets_{name}", "tickets", [name], f"{name} IS NOT NULL")
    _search_index()
    op.create_table(
        "tallies",
        Column("host_group", Text, primary_key=True),
        Column("severity", Text, primary_key=True),
        Column("status", Text, primary_key=True),
        Column("tickets", Integer, nullable=False),
    )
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
    op.create_index("ix_runs_host", "runs", ["host", "started_at", "unattended", "runbook"])
    op.create_index("ix_runs_runbook", "runs", ["runbook", "started_at", "unattended", "host"])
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
        Column("past", Boolean, nullable=False),
    )
    _partial_index("ix_alerts_present", "alerts", ["source", "key"], "NOT past")
    _partial_index("ix_alerts_unresolved", "alerts", ["source"], "resolved_at IS NULL")


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, columns, sqlite_where=text(where), postgresql_where=text(where))


def _search_index() -> None:
    """It takes SQLite 3.34, or the right to load pg_trgm. Search is only slower without it."""
    connection = op.get_bind()
    with suppress(DBAPIError), connection.begin_nested():
        for statement in SEARCH_INDEX[connection.dialect.name]:
            connection.exec_driver_sql(statement)
