"""Every key, from the table of actions."""

from collections.abc import Iterator

from autofix_tui.tui.actions import GROUPS
from autofix_tui.tui.dialogs.dialog import Dialog
from autofix_tui.tui.look import KEY, line
from autofix_tui.tui.widgets.page import GAP, Block, Item, heading

KEYS_WIDTH = 19


def help_dialog() -> Dialog:
    return Dialog("Keys", list(_keys())[1:])


def _keys() -> Iterator[Block]:
    for title, actions in GROUPS.items():
        yield from (GAP, heading(title))
        for action in actions:
            yield Item(line(action.keys.ljust(KEYS_WIDTH), KEY), line(action.help))
