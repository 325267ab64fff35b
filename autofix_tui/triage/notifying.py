"""Tells people when they are needed."""

from autofix_tui.domain.health import Finding
from autofix_tui.triage.parts import Parts


class Notifier:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def run(self) -> None:
        pass

    async def findings(self) -> list[Finding]:
        return []
