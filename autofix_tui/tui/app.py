"""The application: its themes, its guard on input, and how it ends."""

import gc
import os
import traceback
from collections.abc import Iterable
from functools import partial

from rich.text import Text
from textual import events
from textual.app import App, SystemCommand
from textual.screen import Screen

from autofix_tui.client import Client
from autofix_tui.domain.text import visible
from autofix_tui.tui.actions import ACTIONS
from autofix_tui.tui.board import Hint
from autofix_tui.tui.dashboard import Dashboard
from autofix_tui.tui.link import Link
from autofix_tui.tui.look import toast
from autofix_tui.tui.pasting import PasteGuard, as_typed
from autofix_tui.tui.themes import Themes


class MissionControl(App[None]):
    """Making one contacts the engine, so it raises `AutofixError` before any screen is drawn.

    `hint` is given the known tickets and the selected one, and returns a line to show.
    """

    TITLE = "autofix"
    CSS_PATH = "mission_control.tcss"
    ALLOW_SELECT = False

    def __init__(self, client: Client, hint: Hint | None = None) -> None:
        # Otherwise Textual answers NO_COLOR with shades of grey.
        super().__init__(ansi_color="NO_COLOR" in os.environ)
        self.animation_level = "none"
        self.link = Link(client)
        self._hint = hint
        self._pasting = PasteGuard()
        self._themes = Themes(self, client.connection.paths)

    def get_default_screen(self) -> Screen[None]:
        return Dashboard(self.link, self._hint)

    def on_load(self) -> None:
        if not self.is_headless:
            gc.freeze()  # Scanning the imported modules costs the first frame 25 ms.

    def on_mount(self) -> None:
        for problem in self._themes.problems:
            toast(self, problem, "warning")

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Paste):
            event.text = as_typed(event.text)
        if not (isinstance(event, events.Key) and self._pasting.stops(event, self)):
            await super().on_event(event)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        if isinstance(screen, Dashboard):
            for action in ACTIONS:
                if action.scope == "panes" and action.applies(self.link.board):
                    run = partial(self.run_action, action.name, screen)
                    yield SystemCommand(action.label, f"{action.help} ({action.key})", run)

    def action_next_theme(self) -> None:
        toast(self, self._themes.choose_next())

    def _fatal_error(self) -> None:
        # Textual's own report prints local variables, which may hold a secret.
        self.panic(Text(visible("".join(traceback.format_exception(self._exception)))))
