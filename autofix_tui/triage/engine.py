"""Puts the parts together, picks up after the last engine, and puts them away again."""

import asyncio
import socket
import time
from functools import partial
from typing import Protocol

from autofix_tui import __version__
from autofix_tui.config.paths import Paths
from autofix_tui.domain.events import engine_event
from autofix_tui.domain.health import Finding
from autofix_tui.fleet import Fleet
from autofix_tui.memory.memory import Memory
from autofix_tui.memory.recall import Recall
from autofix_tui.store import Store
from autofix_tui.triage.configuration import Configuration
from autofix_tui.triage.counselling import Counselling
from autofix_tui.triage.gate.autonomy import Autonomy
from autofix_tui.triage.hosts import Hosts
from autofix_tui.triage.lessons.library import Library
from autofix_tui.triage.lessons.sharing import Sharing
from autofix_tui.triage.lessons.testimony import Testimony
from autofix_tui.triage.lessons.transfer import Transfer
from autofix_tui.triage.notifications.notifier import Notifier
from autofix_tui.triage.parts import Parts
from autofix_tui.triage.reports.reception import Reception
from autofix_tui.triage.reports.sources import Sources
from autofix_tui.triage.retention import keep_pruning
from autofix_tui.triage.runs.approvals import Approvals
from autofix_tui.triage.runs.commands import Commands
from autofix_tui.triage.runs.debriefing import Debriefing
from autofix_tui.triage.runs.holds import Holds
from autofix_tui.triage.runs.runner import Runner
from autofix_tui.triage.runs.terminal import Terminal
from autofix_tui.triage.runs.underway import Underway
from autofix_tui.triage.settings_audit import audit_settings
from autofix_tui.triage.takeover import Takeover
from autofix_tui.triage.tasks import Tasks
from autofix_tui.triage.tickets.desk import Desk
from autofix_tui.triage.tickets.queue import Queue
from autofix_tui.triage.tickets.views import Views
from autofix_tui.triage.turns import Turns

GRACE_SECONDS = 30
"""How long a stopping engine waits for its runs. After that their outcome is unknown."""


class OptionalPart(Protocol):
    """It does nothing until the config switches it on."""

    async def run(self) -> None: ...

    async def findings(self) -> list[Finding]: ...


class Engine:
    def __init__(self, config: Configuration) -> None:
        paths: Paths = config.paths
        self.config = config
        self.store = Store(paths, config.settings.store.url)
        self.memory = Memory(Recall(config.settings.memory, paths.vectors))
        self.fleet = Fleet(lambda: config.settings, paths.known_hosts)
        self.store.subscribe(lambda commit: self.memory.learn(commit.lessons), of_all_engines=True)
        tasks, host_turns = Tasks(), Turns("host", self.store.backend)
        commands = Commands(config, self.store, self.fleet, tasks)
        self.parts = Parts(
            config, self.store, self.memory, commands, host_turns, Underway(self.store), tasks
        )

        self._holds = Holds(self.parts)
        runner = Runner(self.parts)
        autonomy = Autonomy(self.parts, runner, self._holds)
        self.views = Views(self.parts)
        self.queue = Queue(self.parts, autonomy, self._holds)
        self.reception = Reception(self.parts, self.views, self.queue, self._holds)
        self.desk = Desk(self.parts)
        self.approvals = Approvals(self.parts, self.views, runner, self.fleet)
        self.terminal = Terminal(self.parts, self.views)
        self.debriefing = Debriefing(self.parts, self.views, self.approvals, runner)
        self.testimony = Testimony(self.parts, self.views)
        self.library = Library(self.parts)
        self.transfer = Transfer(self.parts)
        self.hosts = Hosts(self.parts, self.fleet)
        self.sharing = Sharing(self.parts)
        self.counselling = Counselling(self.parts)
        self.sources = Sources(self.parts, self.reception)
        self.optional: tuple[OptionalPart, ...] = (
            self.sharing,
            self.counselling,
            self.sources,
            Notifier(self.parts),
        )

    async def start(self) -> None:
        await self.store.start()
        self._holds.follow(await self.store.read(lambda tx: tx.tickets.holding()))
        self.memory.recall.start()
        self.parts.tasks.spawn(self.fleet.prepare())
        self.store.record_soon(
            engine_event("engine", f"Engine {__version__} started on {socket.gethostname()}.")
        )
        self.config.subscribe(
            lambda: self.parts.tasks.spawn(audit_settings(self.config, self.store))
        )
        self.parts.tasks.spawn(audit_settings(self.config, self.store))
        takeover = Takeover(self.parts, self.queue)
        self.parts.tasks.keep(partial(keep_pruning, self.parts))
        for loop in takeover.run, self.queue.run, self.queue.lift_brakes:
            self.parts.tasks.keep(loop)
        for part in self.optional:
            self.parts.tasks.keep(part.run)

    async def stop(self) -> None:
        self.parts.stopping = True
        deadline = time.monotonic() + GRACE_SECONDS
        while self.parts.underway and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        await self.parts.tasks.cancel()
        self.store.record_soon(engine_event("engine", "Engine stopped."))

    async def close(self) -> None:
        await self.fleet.close()
        await self.memory.recall.close()
        await self.store.close()
