"""One holder at a time for each key, in this engine and among all that share the store."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from autofix_tui.store.backend import Backend

ASK_AGAIN_SECONDS = 0.05


class GaveUpError(Exception):
    pass


class Turns:
    def __init__(self, kind: str, backend: Backend | None = None) -> None:
        self._kind = kind
        self._backend = backend
        self._taken: dict[str, asyncio.Event] = {}

    def is_taken(self, key: str) -> bool:
        """In this engine."""
        return key in self._taken

    def released(self, key: str) -> asyncio.Event:
        """Set when the present holder lets go. Another may take the turn first."""
        return self._taken[key]

    def take_if_free(self, key: str) -> AbstractAsyncContextManager[bool]:
        impatient = asyncio.Event()
        impatient.set()
        return self.take(key, give_up=impatient)

    @asynccontextmanager
    async def take(self, key: str, give_up: asyncio.Event | None = None) -> AsyncIterator[bool]:
        """Gives whether it had to wait, after which what the caller knew may be out of date."""
        waited, give_up = False, give_up or asyncio.Event()
        while self.is_taken(key):
            waited = True
            await _wait(self.released(key), give_up)
        self._taken[key] = asyncio.Event()
        name = f"{self._kind} {key}"
        try:
            while self._backend and not await self._backend.try_lock(name):
                waited = True
                await _wait(asyncio.Event(), give_up, ASK_AGAIN_SECONDS)
            try:
                yield waited
            finally:
                if self._backend:
                    await self._backend.unlock(name)
        finally:
            self._taken.pop(key).set()


async def _wait(done: asyncio.Event, give_up: asyncio.Event, seconds: float | None = None) -> None:
    waits = [asyncio.create_task(event.wait()) for event in (done, give_up)]
    try:
        await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
    if give_up.is_set():
        raise GaveUpError
