"""Monitoring systems: their pushes, their polls, and when each was last heard from."""

from autofix_tui.domain.alerts import SourceContact
from autofix_tui.domain.health import Finding
from autofix_tui.triage.parts import Parts
from autofix_tui.triage.reception import Reception


class Sources:
    def __init__(self, parts: Parts, reception: Reception) -> None:
        self._parts = parts

    def contacts(self) -> list[SourceContact]:
        return []

    async def run(self) -> None:
        pass

    async def findings(self) -> list[Finding]:
        return []
