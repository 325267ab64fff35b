"""Copies a whole store from one database to another, for a move and for a backup."""

from sqlalchemy import Connection, Table, func, select

from autofix_tui.config.paths import Paths
from autofix_tui.domain.errors import ConflictError
from autofix_tui.store.backend import Backend
from autofix_tui.store.migrations import migrate
from autofix_tui.store.schema import events, metadata
from autofix_tui.store.search import index_from
from autofix_tui.store.sqlite import Sqlite

BATCH = 500


def open_backend(paths: Paths, url: str | None) -> Backend:
    if url is None:
        return Sqlite(paths.store)
    from autofix_tui.store.postgresql import Postgresql  # its driver would slow every start

    return Postgresql(url)


def copy_store(source: Backend, destination: Backend) -> dict[str, int]:
    """All or nothing. Returns how many rows each table has."""
    try:
        with destination.transaction(writing=True) as new, source.transaction(writing=False) as old:
            migrate(new)
            if new.scalar(select(events.c.seq).limit(1)):
                raise ConflictError(f"{destination.name} holds a store already.")
            copied = {table.name: _copy_table(table, old, new) for table in metadata.sorted_tables}
            index_from(new, 0)
            return copied
    finally:
        destination.engine.dispose()


def move_store(paths: Paths, url: str) -> dict[str, int]:
    """The engine must be stopped. The SQLite file is left as it is."""
    source = Sqlite(paths.store)
    with source.transaction(writing=True) as connection:
        migrate(connection)
    return copy_store(source, open_backend(paths, url))


def _copy_table(table: Table, old: Connection, new: Connection) -> int:
    copied = 0
    for rows in (
        old.execute(select(table).execution_options(yield_per=BATCH)).mappings().partitions()
    ):
        new.execute(table.insert(), [dict(row) for row in rows])
        copied += len(rows)
    counter = table.autoincrement_column
    if copied and counter is not None and new.dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(table.name, counter.name)
        new.execute(select(func.setval(sequence, func.max(counter))))
    return copied
