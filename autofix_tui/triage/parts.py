"""What every part of triage works with."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from autofix_tui.config.settings import Settings
from autofix_tui.memory.memory import Memory
from autofix_tui.store import Store
from autofix_tui.triage.commands import Commands
from autofix_tui.triage.configuration import Configuration

log = logging.getLogger(__name__)


class Tasks:
    """Work that outlives the request that began it."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[object]] = set()

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._ended)

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _ended(self, task: asyncio.Task[object]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("Background work failed.", exc_info=error)


class Turns:
    """One holder at a time for each key."""

    def __init__(self) -> None:
        self._taken: dict[Hashable, asyncio.Event] = {}

    def is_taken(self, key: Hashable) -> bool:
        return key in self._taken

    def released(self, key: Hashable) -> asyncio.Event:
        """Set when the present holder lets go. Another may take the turn first."""
        return self._taken[key]

    @asynccontextmanager
    async def take(self, key: Hashable) -> AsyncIterator[None]:
        while self.is_taken(key):
            await self.released(key).wait()
        self._taken[key] = asyncio.Event()
        try:
            yield
        finally:
            self._taken.pop(key).set()


@dataclass
class Parts:
    config: Configuration
    store: Store
    memory: Memory
    commands: Commands
    tasks: Tasks = field(default_factory=Tasks)
    hosts: Turns = field(default_factory=Turns)
    """One runbook at a time runs on a host."""
    stopping: bool = False

    @property
    def settings(self) -> Settings:
        return self.config.settings
