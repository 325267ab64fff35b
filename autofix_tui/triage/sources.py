"""Monitoring systems: their pushes, their polls, and when each was last heard from."""

import asyncio
import logging
import time
from collections import Counter
from contextlib import nullcontext
from datetime import datetime

from autofix_tui.config.monitoring import PollSettings, SourceSettings
from autofix_tui.domain.alerts import Alert, SourceContact
from autofix_tui.domain.clock import duration, now
from autofix_tui.domain.errors import AutofixError, ConfigError, NotFoundError, TooLargeError
from autofix_tui.domain.health import Finding
from autofix_tui.domain.tickets import Ticket
from autofix_tui.intake.alerts.apis import APIS
from autofix_tui.intake.alerts.files import Mappings
from autofix_tui.intake.alerts.mapping import Mapping
from autofix_tui.intake.alerts.reading import Batch, read_body, truncated, unreadable
from autofix_tui.triage.contacts import Contacts
from autofix_tui.triage.parts import Parts
from autofix_tui.triage.polling import poll
from autofix_tui.triage.reception import BATCH, Reception

TICK_SECONDS = 1
FAILED_POLLS = 3
FEW = 10
TRUSTED_SECONDS = 600
"""So soon after an accepted push, a rejected one is a stranger's and not the source's."""

log = logging.getLogger(__name__)


class Sources:
    def __init__(self, parts: Parts, reception: Reception) -> None:
        self._parts = parts
        self._reception = reception
        self._mappings = Mappings(parts.config.paths.sources)
        self._polls: dict[str, tuple[PollSettings, Mapping, asyncio.Task[None]]] = {}
        self._last_push: dict[str, float] = {}
        self._watched_since: dict[str, datetime] = {}
        self._storm_turns = asyncio.Semaphore(2)
        self.health = Contacts(parts.store)
        self.received: Counter[str] = Counter()
        self.rejected: Counter[str] = Counter()
        parts.config.subscribe(self._reconfigure)

    def settings_of(self, name: str) -> SourceSettings:
        return self._parts.settings.sources.get(name) or SourceSettings()

    def mapping_of(self, name: str) -> Mapping | None:
        return self._mappings.sound.get(self.settings_of(name).mapping or name)

    def require_known(self, name: str) -> None:
        known = {*self._mappings.sound, *self._mappings.broken, *self._parts.settings.sources}
        if name not in known:
            raise NotFoundError(f"There is no such source. Known: {', '.join(sorted(known))}.")

    async def push(self, name: str, body: bytes) -> list[Ticket]:
        """The sender is known to be authentic. Returns once all that it sent is stored."""
        self._last_push[name] = time.monotonic()
        self._note_beat(name)
        self.health.heard(name)
        self.health.judge(name, "push", None)
        if mapping := self.mapping_of(name):
            batch = await asyncio.to_thread(read_body, name, mapping, body)
        else:
            why = self._mapping_problem(name) or ""
            batch = Batch([unreadable(name, why, body.decode(errors="replace"))])
        tickets = await self._receive(name, batch.alerts)
        if batch.omitted > 0 and name not in self._polls:
            await self._reception.receive([truncated(name, batch.omitted)])
        return tickets

    async def note_too_large(self, name: str, error: TooLargeError) -> None:
        """Sending it again will not help, so a person must hear of it."""
        await self._reception.receive([unreadable(name, str(error))])

    def note_rejected(self, name: str) -> None:
        if name in self._parts.settings.sources:
            self.rejected[name] += 1
            accepted = self._last_push.get(name)
            if accepted is None or time.monotonic() - accepted > TRUSTED_SECONDS:
                self.health.judge(name, "push", "A push was refused for its token or signature.")

    def contacts(self) -> list[SourceContact]:
        names = {*self._parts.settings.sources, *self.health.last, *self.health.problems}
        return [
            SourceContact(name, self.health.last.get(name), self.health.problem_of(name))
            for name in sorted(names)
        ]

    async def findings(self) -> list[Finding]:
        return [_finding(contact) for contact in self.contacts()]

    async def run(self) -> None:
        try:
            while True:
                await self.health.sync()
                # With nobody attached, no request would notice an edit.
                self._parts.config.refresh()
                self._review()
                await asyncio.sleep(TICK_SECONDS)
        finally:
            for name in list(self._polls):
                self._stop_polling(name)
            await self.health.sync()

    async def _receive(self, name: str, alerts: list[Alert]) -> list[Ticket]:
        """Two large batches at a time: more threads would only slow whatever else is waiting."""
        tickets: dict[str, Ticket] = {}
        for start in range(0, len(alerts), BATCH):
            async with self._storm_turns if len(alerts) > FEW else nullcontext():
                stored = await self._reception.receive(alerts[start : start + BATCH])
            tickets.update((ticket.id, ticket) for ticket in stored)
        self.received[name] += len(alerts)
        return list(tickets.values())

    def _reconfigure(self) -> None:
        self._mappings.reload()
        self._review()

    def _review(self) -> None:
        configured = self._parts.settings.sources
        for name in {*configured, *self._mappings.broken, *self.health.problems, *self._polls}:
            relevant = name in configured or name in self._mappings.broken
            self.health.judge(name, "config", self._config_problem(name) if relevant else None)
            self.health.judge(name, "heartbeat", self._silence(name))
            if name not in configured:
                self.health.judge(name, "push", None)
            if not self._parts.stopping:
                self._arrange_poll(name)

    def _mapping_problem(self, name: str) -> str | None:
        file = self.settings_of(name).mapping or name
        if file in self._mappings.broken or file in self._mappings.sound:
            return self._mappings.broken.get(file)
        return f"It has no mapping: write {self._parts.config.paths.sources / file}.toml."

    def _config_problem(self, name: str) -> str | None:
        settings, mapping = self.settings_of(name), self.mapping_of(name)
        if problem := self._mapping_problem(name):
            return problem
        if settings.poll and mapping and not mapping.api:
            return f"Only {' and '.join(APIS)} can be polled."
        try:
            if (place := settings.token_file or settings.token_env) and not settings.token():
                return f"Its token, in {place}, is empty."
        except ConfigError as error:
            return str(error)
        return None

    def _note_beat(self, name: str) -> None:
        if self.settings_of(name).heartbeat_minutes:
            self.health.beats[name] = now()

    def _silence(self, name: str) -> str | None:
        minutes = self.settings_of(name).heartbeat_minutes
        if minutes is None:
            self._watched_since.pop(name, None)
            return None
        since = self._watched_since.setdefault(name, now())
        if (now() - max(since, self.health.beats.get(name, since))).total_seconds() > minutes * 60:
            return f"No heartbeat has come for over {duration(minutes * 60)}."
        return None

    def _arrange_poll(self, name: str) -> None:
        settings, mapping = self.settings_of(name).poll, self.mapping_of(name)
        if name in self._polls and self._polls[name][:2] != (settings, mapping):
            self._stop_polling(name)
        if not (settings and mapping and mapping.api):
            self.health.judge(name, "poll", None)
        elif name not in self._polls:
            task = asyncio.create_task(self._keep_polling(name, settings, mapping))
            self._polls[name] = settings, mapping, task

    def _stop_polling(self, name: str) -> None:
        self._polls.pop(name)[-1].cancel()

    async def _keep_polling(self, name: str, settings: PollSettings, mapping: Mapping) -> None:
        api, failures = APIS[mapping.api or ""](), 0
        while True:
            try:
                batch = await poll(self._parts.store, name, mapping, api, settings)
                self.health.heard(name)
                # A change of the config must not come between a commit and its triage.
                await asyncio.shield(self._receive(name, batch.alerts))
            except Exception as error:
                if not isinstance(error, AutofixError):
                    log.exception("The poll of %s broke off.", name)
                if (failures := failures + 1) >= FAILED_POLLS:
                    self.health.judge(name, "poll", str(error) or repr(error))
            else:
                failures = 0
                self.health.judge(name, "poll", None)
                if batch.heartbeat:
                    self._note_beat(name)
            await asyncio.sleep(settings.every_seconds)


def _finding(contact: SourceContact) -> Finding:
    subject = f"source {contact.name}"
    if contact.problem:
        return Finding("error", subject, contact.problem, "See docs/sources.md.")
    if contact.last_contact is None:
        return Finding("warning", subject, "It has never been heard from.", "Send a test alert.")
    ago = duration((now() - contact.last_contact).total_seconds())
    return Finding("ok", subject, f"Last contact {ago} ago.")
