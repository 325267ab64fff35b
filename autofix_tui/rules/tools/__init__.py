"""The catalogue of tools."""

from pathlib import Path

from autofix_tui.config.settings import Shell
from autofix_tui.domain.runbooks import Advice
from autofix_tui.domain.signatures import Signature


class Catalogue:
    @classmethod
    def load(cls, folder: Path | None = None) -> "Catalogue":
        return cls()

    def textbook(self, signature: Signature, shell: Shell | None) -> tuple[Advice, ...]:
        return ()
