"""When each source was last heard from, and why it counts as dead."""

import logging
from datetime import datetime
from typing import Literal

from autofix_tui.domain.clock import now
from autofix_tui.domain.events import AUTOFIX, Event
from autofix_tui.rules.redaction import redact
from autofix_tui.store import Store, Transaction

STATE = "contacts"

Aspect = Literal["config", "port", "push", "poll", "heartbeat"]
"""The ways in which a source can fail. Each is mended by itself."""

log = logging.getLogger(__name__)


class Contacts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.last: dict[str, datetime] = {}
        self._saved: dict[str, datetime] = {}
        self.problems: dict[str, dict[Aspect, str]] = {}

    async def load(self) -> None:
        saved = await self._store.read(lambda tx: tx.state.get(STATE, dict[str, datetime]))
        self._saved = saved or {}
        self.last = self._saved | self.last

    async def save(self) -> None:
        last = dict(self.last)

        def commit(tx: Transaction) -> None:
            # Another engine on the same store may have heard from a source since.
            stored = tx.state.get(STATE, dict[str, datetime]) or {}
            newer = {name: max(at, stored.get(name, at)) for name, at in last.items()}
            tx.state.set(STATE, stored | newer)

        if last != self._saved:
            await self._store.write(commit)
            self._saved = last

    def heard(self, name: str) -> None:
        if name not in self.last:
            self._record(name, f"First contact with {name}.")
        self.last[name] = now()

    def judge(self, name: str, aspect: Aspect, problem: str | None) -> None:
        """Only dying and coming back are events, so a source that stays dead floods nothing."""
        problems = self.problems.setdefault(name, {})
        if problem:
            if aspect not in problems:
                log.warning("%s is failing: %s", name, problem)
                self._record(AUTOFIX, f"{name} is failing: {redact(problem)}")
            problems[aspect] = redact(problem)
        elif problems.pop(aspect, None) and not problems:
            self._record(AUTOFIX, f"{name} is no longer failing.")
        if not problems:
            del self.problems[name]

    def problem_of(self, name: str) -> str | None:
        return " ".join(dict.fromkeys(self.problems.get(name, {}).values())) or None

    def _record(self, actor: str, message: str) -> None:
        self._store.record_soon(Event(at=now(), kind="source", actor=actor, message=message))
