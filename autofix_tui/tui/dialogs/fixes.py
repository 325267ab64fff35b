"""Choosing one of memory's fixes for the editor."""

from collections.abc import Callable, Iterator

from textual import events
from textual.content import Content

from autofix_tui.domain.diagnosis import Diagnosis
from autofix_tui.domain.runbooks import Advice
from autofix_tui.tui.dialogs.dialog import Dialog
from autofix_tui.tui.look import BAD, GOOD, KEY, key_hint, line
from autofix_tui.tui.panes.briefing import advice
from autofix_tui.tui.widgets.page import Block


class FixPicker(Dialog):
    def __init__(self, diagnosis: Diagnosis, load: Callable[[Advice], None]) -> None:
        self._fixes = dict(zip("123456789", diagnosis.fixes + diagnosis.avoid, strict=False))
        self._load = load
        super().__init__("Load a fix", self._choices(diagnosis))

    def keys(self) -> Content:
        return key_hint(" ".join(self._fixes), "Replace what is in the editor")

    def on_key(self, event: events.Key) -> None:
        if event.key in self._fixes and self.is_active:
            self.dismiss()
            self._load(self._fixes[event.key])

    def _choices(self, diagnosis: Diagnosis) -> Iterator[Block]:
        for key, fix in self._fixes.items():
            kind = line("Avoid ", BAD) if fix in diagnosis.avoid else line("Fix   ", GOOD)
            yield from advice(line(f"{key} ", KEY) + kind, fix)
