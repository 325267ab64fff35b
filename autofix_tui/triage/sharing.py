"""Shares lessons with other engines through Hindsight."""

from autofix_tui.domain.health import Finding
from autofix_tui.domain.sharing import Passage, Sync
from autofix_tui.domain.signatures import Signature
from autofix_tui.triage.parts import Parts


class Sharing:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    @property
    def sync(self) -> Sync | None:
        return None

    async def run(self) -> None:
        pass

    async def history(self, signature: Signature) -> tuple[Passage, ...]:
        return ()

    async def findings(self) -> list[Finding]:
        return []
