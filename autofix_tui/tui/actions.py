"""Every action, described once for the bindings, the key bar, the palette, help and the docs."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from textual.binding import Binding, BindingType

from autofix_tui.domain.tickets import Status, Ticket
from autofix_tui.tui.board import Board

Scope = Literal["panes", "scrolling", "question", "dialog"]
Condition = Callable[[Board], bool]


class Action(NamedTuple):
    name: str
    keys: str
    """Separated by spaces. One of them, at least, survives tmux, screen and PuTTY."""
    label: str
    help: str
    applies: Condition = lambda board: True
    scope: Scope = "panes"

    @property
    def key(self) -> str:
        return self.keys.split()[0]


def _ticket(condition: Callable[[Ticket], object]) -> Condition:
    return lambda board: board.selected is not None and bool(condition(board.selected))


def _status(*statuses: Status) -> Condition:
    return _ticket(lambda ticket: ticket.status in statuses)


def _is_running(board: Board) -> bool:
    return board.running is not None or _status(Status.RUNNING)(board)


_selected = _ticket(lambda ticket: True)
_open = _ticket(lambda ticket: ticket.status.open)
_closed = _ticket(lambda ticket: not ticket.status.open)
_waiting = _status(Status.PENDING_HITL)
_closable = _status(Status.PENDING_HITL, Status.TRIAGING)
_fixed = _status(Status.RESOLVED_AND_LEARNED, Status.RESOLVED_AUTONOMOUSLY)
_has_fixes = _ticket(lambda t: t.status.open and (t.diagnosis.fixes or t.diagnosis.avoid))
_suggested = _ticket(lambda t: t.diagnosis.match and not t.diagnosis.match.same_fault)
_matched = _ticket(lambda t: t.diagnosis.match and t.diagnosis.match.signature != t.signature)

# fmt: off
GROUPS: dict[str, tuple[Action, ...]] = {
    "Fix": (
        Action("edit", "e", "Edit", "Edit the commands. Tab goes on to probe, host and note",
               _open),
        Action("approve", "a ctrl+t", "Approve & Teach",
               "See exactly what would run, then confirm it", _waiting),
        Action("load_fix", "l", "Load fix", "Put another fix from memory into the editor",
               _has_fixes),
        Action("read", "r", "Read", "Run a read-only command on the host, with no prompt",
               _selected),
        Action("cancel_run", "x", "Cancel run", "End the command that is running", _is_running),
        Action("did_not_work", "w", "Did not work", "Say that the ticket's fix did not work",
               _fixed),
        Action("judge_match(True)", "m", "Same fault", "Confirm the suggested match", _suggested),
        Action("judge_match(False)", "M", "Not the same",
               "Reject the match, so that it is not offered again", _matched),
    ),
    "Tickets": (
        Action("new_ticket", "n", "New", "File a ticket"),
        Action("claim", "c", "Claim", "Claim the ticket, or release your claim", _open),
        Action("close(False)", "d", "Dismiss", "Close the ticket with no fix", _closable),
        Action("close(True)", "D", "Fixed elsewhere", "Close the ticket as fixed outside autofix",
               _closable),
        Action("reopen", "o", "Reopen", "Make a closed ticket wait again", _closed),
        Action("next_queue", "f", "Filter", "List all, waiting, autonomous or human-verified"),
        Action("next_severity", "s", "Severity", "List one severity, or all"),
        Action("search", "/", "Search", "Search every ticket"),
    ),
    "Move": (
        Action("scroll_down", "j down", "Down", "Move down", scope="scrolling"),
        Action("scroll_up", "k up", "Up", "Move up", scope="scrolling"),
        Action("page_down", "pagedown", "Page down", "Move down a page", scope="scrolling"),
        Action("page_up", "pageup", "Page up", "Move up a page", scope="scrolling"),
        Action("scroll_home", "g home", "Top", "Go to the top", scope="scrolling"),
        Action("scroll_end", "G end", "Bottom", "Go to the bottom", scope="scrolling"),
        Action("step(1)", "J", "Older ticket", "Select the ticket below, from any pane"),
        Action("step(-1)", "K", "Newer ticket", "Select the ticket above, from any pane"),
        Action("pane('tickets')", "1", "Tickets", "Go to Tickets"),
        Action("pane('workspace')", "2 enter", "Workspace", "Go to the Workspace"),
        Action("pane('memory')", "3", "Memory", "Go to Memory"),
        Action("move_on(1)", "tab", "Next", "Go to the next pane or field"),
        Action("move_on(-1)", "shift+tab", "Previous", "Go to the previous pane or field"),
        Action("leave", "escape ctrl+g", "Leave", "Leave the field, or clear the search"),
        Action("zoom", "z", "Zoom", "Give one pane the whole screen, or show all three"),
    ),
    "Dialogs": (
        Action("confirm", "y", "Confirm", "Confirm. From a field, Enter does", scope="question"),
        Action("back", "escape ctrl+g n q", "Back", "Close it and do nothing", scope="dialog"),
    ),
    "Everywhere": (
        Action("pause", "p", "Pause", "Pause all autonomy, or resume it"),
        Action("app.next_theme", "t", "Theme", "Use the next theme, and remember it"),
        Action("app.command_palette", ": ctrl+p", "Palette", "Find an action by name"),
        Action("help", "? f1", "Help", "List every key"),
        Action("app.quit", "q", "Quit", "Leave. The engine carries on"),
    ),
}
# fmt: on
ACTIONS = [action for group in GROUPS.values() for action in group]
BY_NAME = {action.name: action for action in ACTIONS}


def bindings(scope: Scope) -> list[BindingType]:
    """With priority, so that each key has acted before the next is routed to a widget."""
    return [
        Binding(action.keys.replace(" ", ","), action.name, priority=True, id=action.name)
        for action in ACTIONS
        if action.scope == scope
    ]
