"""The keys that the dashboard's bottom line offers, the most useful first."""

from collections.abc import Iterator

from textual.content import Content

from autofix_tui.tui.actions import ACTIONS
from autofix_tui.tui.board import Board
from autofix_tui.tui.keymap import keymap
from autofix_tui.tui.look import key_hint

ON_A_TICKET = (
    *("cancel_run", "approve", "approve_storm", "fold", "edit", "prompt", "correct", "load_fix"),
    *("same_fault", "did_not_work", "pause", "compare", "next_queue", "search", "new_ticket"),
    *("dismiss", "reopen", "claim", "ssh", "not_the_same", "mark", "zoom", "palette"),
)
IN_THE_DRAFT = "approve", "run_only", "next_field", "leave"
AT_THE_PROMPT = "cancel_run", "approve", "leave", "earlier"


def on_a_ticket(board: Board) -> Iterator[Content]:
    if board.marked:
        yield keymap.hint("dismiss", "Dismiss marked")
        yield keymap.hint("mark")
        yield keymap.hint("leave", "Clear marks")
        return
    for name in ON_A_TICKET:
        if ACTIONS[name].applies(board):
            yield keymap.hint(name, _label(name, board))


def in_a_field(board: Board, field_id: str | None) -> Iterator[Content | None]:
    names: tuple[str, ...] = IN_THE_DRAFT
    if field_id == "search":
        yield key_hint("enter", "Done")
        names = ("leave",)
    elif field_id == "prompt":
        yield key_hint("enter", "Run")
        names = AT_THE_PROMPT
    yield from (keymap.hint_in_field(name) for name in names if ACTIONS[name].applies(board))
    if field_id == "prompt":
        yield keymap.hint("next_field", "Complete")


def _label(name: str, board: Board) -> str | None:
    if name == "pause" and board.overview.paused:
        return "Resume"
    if name == "claim" and board.selected and board.is_mine(board.selected):
        return "Release"
    return None
