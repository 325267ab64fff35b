"""Asks the model about tickets that need a person."""

from autofix_tui.domain.counsel import Counsel
from autofix_tui.domain.diagnosis import Diagnosis
from autofix_tui.domain.health import Finding
from autofix_tui.domain.signatures import Signature
from autofix_tui.triage.parts import Parts


class Counselling:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def run(self) -> None:
        pass

    async def counsel(self, signature: Signature, diagnosis: Diagnosis) -> Counsel | None:
        return None

    async def findings(self) -> list[Finding]:
        return []
