"""The application: its screens, the way from a key to an action, and how it ends."""

import asyncio
import gc
import os
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from rich.text import Text
from textual import events
from textual.app import App, SystemCommand
from textual.screen import Screen
from textual.widget import Widget

from autofix_tui.client import Client
from autofix_tui.domain.text import visible
from autofix_tui.tui.actions import GROUPS, WEIGHTY, Action
from autofix_tui.tui.board import Hint
from autofix_tui.tui.keyboard import Keyboard
from autofix_tui.tui.keymap import keymap
from autofix_tui.tui.link import Link, opening
from autofix_tui.tui.look import toast
from autofix_tui.tui.pasting import PasteGuard, as_typed, is_typing
from autofix_tui.tui.screens.dashboard import Dashboard
from autofix_tui.tui.screens.frame import Frame
from autofix_tui.tui.themes import Themes

LONGEST_TURN_SECONDS = 5


class MissionControl(App[None]):
    """Making one contacts the engine, so it raises `AutofixError` before any screen is drawn.

    `hint` is given the known tickets and the selected one, and returns a line to show.
    """

    TITLE = "autofix"
    CSS_PATH = "mission_control.tcss"
    ALLOW_SELECT = False
    dashboard: Dashboard

    def __init__(self, client: Client, hint: Hint | None = None) -> None:
        first_board = opening(client)
        # Otherwise Textual answers NO_COLOR with shades of grey.
        super().__init__(Keyboard, ansi_color="NO_COLOR" in os.environ)
        self.animation_level = "none"
        self._hint = hint
        self.pasting = PasteGuard(self, self._dropped)
        self._known_screen: Screen[object] | None = None
        self._themes = Themes(self, client.connection.paths)
        self._key_problems = keymap.load(client.connection.paths.config_dir / "keys.toml")
        self.link = Link(client, first_board.result(), self.bell)

    async def run_async(self, **options: Any) -> None:
        if "STY" in os.environ:
            options["mouse"] = False  # With the mouse on, GNU screen holds back a lone Escape.
        await super().run_async(**options)

    def get_default_screen(self) -> Screen[None]:
        self.dashboard = Dashboard(self.link, self._hint)
        return self.dashboard

    def on_load(self) -> None:
        if not self.is_headless:
            gc.freeze()  # Scanning the imported modules costs the first frame 25 ms.
            sys.setswitchinterval(0.001)  # Keys are read, and frames written, by threads.

    def on_mount(self) -> None:
        for problem in *self._themes.problems, *self._key_problems:
            toast(self, problem, "warning")

    # Input

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.AppBlur):
            return  # It would take the focus from the field that a file is about to be dropped on.
        if isinstance(event, events.InputEvent | events.Paste) and not event.is_forwarded:
            await self._catch_up()
            if isinstance(event, events.Key) and (
                self.pasting.stops(event) or self._acts(event) or await self._edits(event)
            ):
                return
            if isinstance(event, events.Paste):
                if not is_typing(self):
                    self._dropped(event.text)
                    return
                event.text = as_typed(event.text)
        await super().on_event(event)

    async def _catch_up(self) -> None:
        """Each key has acted before the next is looked at, however fast they come."""
        await self.dashboard.furnish()
        if self.screen is not self._known_screen:
            self._known_screen = self.screen
            await _its_turn(self.screen)
        if self.focused and is_typing(self):
            await _its_turn(self.focused)

    async def _edits(self, key: events.Key) -> bool:
        """Left to Textual, a Backspace would wait behind the letters that came after it."""
        bound = not key.is_printable and is_typing(self) and self.active_bindings.get(key.key)
        return await self.run_action(bound.binding.action, bound.node) if bound else False

    def _acts(self, key: events.Key) -> bool:
        typing = is_typing(self)
        if typing and key.is_printable:
            return False
        for holder in self.focused, self.screen:
            for group, owner in getattr(holder, "owners", {}).items():
                action = keymap.find(group, key)
                if action and (action.in_fields or not typing) and action.applies(self.link.board):
                    if action.name in WEIGHTY and key.is_printable:
                        self.pasting.hold(key, partial(self._pick, self.screen, owner, action))
                    else:
                        _method(owner, action)()
                    return True
        return False

    def _dropped(self, text: str) -> None:
        if self.screen is self.dashboard:
            self.dashboard.desk.take_dropped(text)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for group, owner in getattr(screen, "owners", {}).items():
            for action in GROUPS[group]:
                if action.applies(self.link.board):
                    described = f"{action.help} ({keymap.key(action.name)})"
                    run = partial(self._pick, screen, owner, action)
                    yield SystemCommand(action.label, described, run)

    def _pick(self, screen: Screen[object], owner: object, action: Action) -> None:
        """Some time after it was asked for, when things may have moved on."""
        if screen.is_active and action.applies(self.link.board):
            _method(owner, action)()

    # The actions that work everywhere

    def action_tickets(self) -> None:
        self.dashboard.show_pane("Tickets")

    def action_workspace(self) -> None:
        self.dashboard.show_pane("Workspace")

    def action_memory(self) -> None:
        self.dashboard.show_pane("Memory")

    def action_runbooks(self) -> None:
        self._browse("Runbooks")

    def action_hosts(self) -> None:
        self._browse("Hosts")

    def action_audit(self) -> None:
        self._browse("Audit")

    def action_trends(self) -> None:
        self._browse("Trends")

    def _browse(self, title: str) -> None:
        module = import_module(f"autofix_tui.tui.screens.{title.lower()}")
        screen: Frame = getattr(module, f"{title}Screen")(self.dashboard)
        self.dashboard.come_back()
        self.push_screen(screen)

    def action_pause(self) -> None:
        self.dashboard.desk.switch_autonomy()

    def action_next_theme(self) -> None:
        self.clear_notifications()
        toast(self, self._themes.choose_next())

    def action_palette(self) -> None:
        self.action_command_palette()

    def action_help(self) -> None:
        from autofix_tui.tui.dialogs.help import help_dialog

        self.push_screen(help_dialog(getattr(self.screen, "owners", {})))

    def action_exit(self) -> None:
        self.exit()

    def _fatal_error(self) -> None:
        # Textual's own report prints local variables, which may hold a secret.
        self.panic(Text(visible("".join(traceback.format_exception(self._exception)))))


async def _its_turn(widget: Widget) -> None:
    """Returns once the widget has dealt with all that was sent to it, or has gone."""
    done = asyncio.Event()
    if widget.call_later(done.set):
        with suppress(TimeoutError):
            await asyncio.wait_for(done.wait(), LONGEST_TURN_SECONDS)


def _method(owner: object, action: Action) -> Callable[[], None]:
    method: Callable[[], None] = getattr(owner, f"action_{action.name}")
    return method
