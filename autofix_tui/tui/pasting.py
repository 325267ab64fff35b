"""Pasted text runs nothing, even where the terminal delivers it as keystrokes."""

from textual import events
from textual.app import App
from textual.widgets import Input, TextArea

from autofix_tui.domain.text import visible
from autofix_tui.tui.look import toast

BURST_SECONDS = 0.02
"""Faster than fingers or a held key."""
MOVES = ("j", "k", "tab")


def as_typed(pasted: str) -> str:
    """Terminals paste a line break as a carriage return."""
    return visible(pasted.replace("\r\n", "\n").replace("\r", "\n"))


class PasteGuard:
    def __init__(self) -> None:
        self._last_text_at = 0.0
        self._has_told = False

    def stops(self, event: events.Key, app: App[None]) -> bool:
        """Whether this is a key of a burst that would act, and not just type or move."""
        if event.is_forwarded or not (event.is_printable or event.key in ("enter", "tab")):
            return False
        in_burst = event.time - self._last_text_at < BURST_SECONDS
        self._last_text_at = event.time
        if not in_burst:
            self._has_told = False
        if not in_burst or event.key in MOVES or _types(event, app):
            return False
        if not self._has_told:
            self._has_told = True
            toast(app, "Keys that came as fast as a paste were ignored.", "warning")
        return True


def _types(key: events.Key, app: App[None]) -> bool:
    focused = app.focused
    return isinstance(focused, TextArea) or (isinstance(focused, Input) and key.is_printable)
