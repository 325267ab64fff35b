"""Which hosts have a warm connection: those in use, and the most recently used."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from autofix_tui.config.settings import Host, HostGroup
from autofix_tui.fleet.dialects import DIALECTS
from autofix_tui.fleet.dialer import Dialer
from autofix_tui.fleet.line import Line
from autofix_tui.fleet.shell import Shell

MOST_HOSTS = 200
"""Each takes up to three of a process's usual 1,024 file descriptors."""
IDLE_SECONDS = 3600


class Pool:
    def __init__(self, dialer: Dialer) -> None:
        self.dialer = dialer
        self._places = asyncio.Semaphore(MOST_HOSTS)
        self._lines: dict[str, Line] = {}
        self._users: Counter[str] = Counter()
        self._idle: dict[str, asyncio.TimerHandle] = {}
        """The longest idle first, each with the timer that will hang up."""
        self._allow_list: tuple[HostGroup, ...] = ()

    @asynccontextmanager
    async def shell(self, host: Host, patience: float) -> AsyncIterator[Shell]:
        """Waits for a place in the pool, then up to `patience` seconds for a turn on the host."""
        self._drop_unlisted()
        async with self._places:
            with self._line(host.name) as line:
                async with line.shell(DIALECTS[host.entry.shell], patience) as shell:
                    yield shell

    def close(self) -> None:
        for name in list(self._idle):
            self._hang_up(name)
        for line in self._lines.values():
            line.close()

    @contextmanager
    def _line(self, name: str) -> Iterator[Line]:
        if name in self._idle:
            self._idle.pop(name).cancel()
        elif name not in self._lines:
            if len(self._lines) >= MOST_HOSTS:
                self._hang_up(next(iter(self._idle)))
            self._lines[name] = Line(name, self.dialer)
        self._users[name] += 1
        loop = asyncio.get_running_loop()
        try:
            yield self._lines[name]
        finally:
            self._users[name] -= 1
            if not self._users[name]:
                del self._users[name]
                self._idle[name] = loop.call_later(IDLE_SECONDS, self._hang_up, name)

    def _hang_up(self, name: str) -> None:
        self._idle.pop(name).cancel()
        self._lines.pop(name).close()

    def _drop_unlisted(self) -> None:
        settings = self.dialer.settings()
        if settings.hosts != self._allow_list:
            self._allow_list = settings.hosts
            for name, line in self._lines.items():
                if not settings.find_host(name):
                    line.retire()
