"""Finds known signatures: those that agree with a new one, else the closest in meaning."""

from collections.abc import Collection
from pathlib import Path

from autofix_tui.config.settings import MemorySettings
from autofix_tui.domain.health import Finding
from autofix_tui.domain.signatures import Likeness, Signature
from autofix_tui.rules.signatures import compare


class Recall:
    def __init__(self, settings: MemorySettings, vectors: Path) -> None:
        self._known: set[str] = set()
        self.pending = 0
        self.state = "off"

    def start(self) -> None:
        pass

    async def close(self) -> None:
        pass

    async def fetch_model(self) -> Finding:
        return Finding("warning", "Recall by meaning", "off")

    def add(self, signature: str, context: str = "") -> None:
        self._known.add(signature)

    def remove(self, signature: str) -> None:
        self._known.discard(signature)

    def agreeing(self, signature: str) -> list[Likeness]:
        return [Likeness(signature, 1.0)] if signature in self._known else []

    async def suggest(
        self, signature: Signature, rejected: Collection[str] = ()
    ) -> Likeness | None:
        found = (compare(known, signature.text) for known in self._known if known not in rejected)
        best = max(found, key=lambda likeness: likeness.similarity, default=None)
        return best if best and best.similarity > 0.4 else None

    async def indexed(self) -> None:
        pass
