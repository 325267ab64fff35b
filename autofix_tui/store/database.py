"""Transactions, run off the event loop: writes one at a time, reads beside them."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from autofix_tui.config.paths import Paths
from autofix_tui.domain.clock import now
from autofix_tui.domain.errors import UnavailableError
from autofix_tui.domain.events import AUTOFIX, AuditReport, Event
from autofix_tui.domain.lessons import Lesson
from autofix_tui.store import sqlite
from autofix_tui.store.alerts import Alerts
from autofix_tui.store.chain import Chain
from autofix_tui.store.events import Events
from autofix_tui.store.lessons import Lessons
from autofix_tui.store.migrations import migrate
from autofix_tui.store.reports import Reports
from autofix_tui.store.runs import Runs
from autofix_tui.store.state import State
from autofix_tui.store.tickets import Tickets
from autofix_tui.store.trends import trends

READERS = 3
LINGER_SECONDS = 0.05
RETRY_SECONDS = 1.0

Value = TypeVar("Value")
log = logging.getLogger(__name__)


class Transaction:
    def __init__(self, connection: Connection) -> None:
        self.tickets = Tickets(connection)
        self.reports = Reports(connection)
        self.alerts = Alerts(connection)
        self.runs = Runs(connection)
        self.lessons = Lessons(connection)
        self.events = Events(connection)
        self.state = State(connection)
        self.trends = partial(trends, connection)
        self.recorded: list[Event] = []

    def record(self, event: Event) -> None:
        self.recorded.append(event)


class Commit(NamedTuple):
    events: list[Event]
    lessons: list[Lesson]


class Store:
    def __init__(self, paths: Paths) -> None:
        self._path = paths.store
        self._loop = asyncio.get_running_loop()
        self._engine = sqlite.open_database(paths.store)
        self._writer = ThreadPoolExecutor(1, "store-writer")
        self._readers = ThreadPoolExecutor(READERS, "store-reader")
        self._listeners: list[Callable[[Commit], None]] = []
        self._lingering: deque[Event] = deque()
        self._flusher: asyncio.Task[None] | None = None
        with self._transaction(writing=True) as connection:
            migrate(connection)
            self._chain = Chain(paths.audit_key, paths.audit_anchor, Events(connection).last_row())
        if self._chain.anchor_lost:
            message = "The audit anchor was lost or altered, so earlier entries may have been cut."
            self.record_soon(Event(at=now(), kind="tampering", actor=AUTOFIX, message=message))

    @property
    def seq(self) -> int:
        return self._chain.head.seq

    def subscribe(self, listener: Callable[[Commit], None]) -> None:
        """The listener hears of each commit, in order, before whoever made it goes on."""
        self._listeners.append(listener)

    async def read(self, work: Callable[[Transaction], Value]) -> Value:
        return await self._loop.run_in_executor(self._readers, self._read, work)

    async def write(self, work: Callable[[Transaction], Value]) -> Value:
        """Returns once the transaction is on disk. If `work` raises, none of it happened."""
        return await self._loop.run_in_executor(self._writer, self._write, work)

    async def insist(self, work: Callable[[Transaction], Value]) -> Value:
        """A write that waits out a full disk, for what has happened and must be told."""
        while True:
            try:
                return await self.write(work)
            except UnavailableError as error:
                log.warning("%s Trying again.", error)
                await asyncio.sleep(RETRY_SECONDS)

    def record_soon(self, event: Event) -> None:
        """For an event that changes no state: it rides with the next transaction."""
        self._lingering.append(event)
        if self._flusher is None or self._flusher.done():
            self._flusher = asyncio.create_task(self._flush_soon())

    async def flush(self) -> None:
        """Commits what `record_soon` was given, if the disk allows."""
        if self._lingering:
            with suppress(UnavailableError):
                await self.write(lambda tx: None)

    async def verify_audit(self) -> AuditReport:
        head = self._chain.head
        return await self.read(lambda tx: self._chain.verify(tx.events.rows(), head))

    async def snapshot(self, destination: Path) -> bytes:
        """Copies the store, and returns an audit anchor that fits the copy."""
        anchor = self._chain.anchor_for(self._chain.head)
        with self._explained():
            await asyncio.to_thread(sqlite.copy, self._engine, destination)
        return anchor

    async def close(self) -> None:
        if self._flusher:
            self._flusher.cancel()
        await self.flush()
        self._writer.shutdown()
        self._readers.shutdown()
        self._engine.dispose()
        self._chain.close()

    async def _flush_soon(self) -> None:
        while self._lingering:
            await asyncio.sleep(LINGER_SECONDS)
            await self.flush()

    def _read(self, work: Callable[[Transaction], Value]) -> Value:
        with self._transaction(writing=False) as connection:
            return work(Transaction(connection))

    def _write(self, work: Callable[[Transaction], Value]) -> Value:
        lingering = list(self._lingering.copy())
        with self._transaction(writing=True) as connection:
            tx = Transaction(connection)
            value = work(tx)
            commit = Commit(lingering + tx.recorded, tx.lessons.added)
            rows, head = self._chain.seal(commit.events)
            if rows:
                tx.events.add_rows(rows)
        self._chain.advance(head)
        for _ in lingering:
            self._lingering.popleft()
        for listener in self._listeners if rows else ():
            self._loop.call_soon_threadsafe(listener, commit)
        return value

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[Connection]:
        with self._explained(), self._engine.begin() as connection:
            sqlite.begin(connection, writing=writing)
            yield connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DatabaseError as error:
            raise UnavailableError(
                f"The store, {self._path}, cannot be used: {error.orig}."
            ) from error
