"""The lines above and below the panes."""

from collections.abc import Callable, Iterator

from textual.content import Content
from textual.widget import Widget

from autofix_tui.domain.text import count
from autofix_tui.domain.tickets import Status
from autofix_tui.tui.actions import BY_NAME, Action
from autofix_tui.tui.board import Board
from autofix_tui.tui.look import (
    GOOD,
    MUTED,
    STATUSES,
    clock,
    key_hint,
    line,
    spaced,
    spread,
)

COUNTED = (
    Status.PENDING_HITL,
    Status.RUNNING,
    Status.RESOLVED_AUTONOMOUSLY,
    Status.RESOLVED_AND_LEARNED,
)
# The key bar offers as many of these as apply and fit.
OFFERED = (
    *("approve", "edit", "cancel_run", "judge_match(True)", "did_not_work", "read", "pause"),
    *("load_fix", "next_queue", "search", "new_ticket", "close(False)", "reopen", "claim"),
    *("judge_match(False)", "zoom", "app.command_palette"),
)


class Bar(Widget):
    """One line, drawn to fit its width."""

    def __init__(self, draw: Callable[[int], Content], *, id: str) -> None:
        super().__init__(id=id)
        self._draw = draw
        self._drawn = Content("")

    def render(self) -> Content:
        self._drawn = self._draw(self.size.width)
        return self._drawn

    def update(self) -> None:
        if not self._draw(self.size.width).is_same(self._drawn):
            self.refresh()


def masthead(board: Board, width: int) -> Content:
    overview = board.overview
    counts = [
        line(f"{sign} {overview.tickets[status]} {word}", style)
        for status, (sign, word, style) in STATUSES.items()
        if status in COUNTED and overview.tickets.get(status)
    ]
    left = spaced(line("autofix", "bold $primary"), *counts, gap="  ")
    autonomy = line("not paused", GOOD)
    if board.outage or overview.paused:
        autonomy = line(" OFFLINE " if board.outage else " PAUSED ", "bold reverse $error")
    who = line(f"{overview.you} · {count(overview.hosts, 'host')} ·", MUTED)
    return spread(left, spaced(who if width >= 100 else None, autonomy), width)


def alarms(board: Board) -> Content:
    return Content("\n").join(line(alarm[:300]) for alarm in _alarms(board))


def _alarms(board: Board) -> Iterator[str]:
    if board.outage:
        yield f"! {board.outage} Reconnecting…"
    if error := board.overview.config_error:
        yield f"! CONFIG ERROR: {error}"
    if pause := board.overview.paused:
        resume = BY_NAME["pause"].key
        yield f"! AUTONOMY PAUSED by {pause.by} at {clock(pause.at)}. Press {resume} to resume."


def pane_tabs(titles: list[str], current: str) -> Content:
    tabs = (
        line(f" {number} {title} ", "bold reverse $primary" if title == current else MUTED)
        for number, title in enumerate(titles, 1)
    )
    return spaced(*tabs)


def key_bar(board: Board, field_id: str | None, width: int) -> Content:
    if field_id:
        return _typing_keys(board, field_id)
    always = spaced(_offer(BY_NAME["help"], board), _offer(BY_NAME["app.quit"], board), gap="  ")
    offered = Content("")
    for action in (BY_NAME[name] for name in OFFERED if BY_NAME[name].applies(board)):
        longer = spaced(offered, _offer(action, board), gap="  ")
        if longer.cell_length + always.cell_length + 2 > width:
            break
        offered = longer
    return spread(offered, always, width)


def _offer(action: Action, board: Board) -> Content:
    ticket, overview = board.selected, board.overview
    if action.name == "pause" and overview.paused:
        return key_hint(action.key, "Resume")
    if action.name == "claim" and ticket and board.is_mine(ticket):
        return key_hint(action.key, "Release")
    return key_hint(action.key, action.label)


def _typing_keys(board: Board, field_id: str) -> Content:
    approve, move_on, leave = BY_NAME["approve"], BY_NAME["move_on(1)"], BY_NAME["leave"]
    first = key_hint(approve.keys.split()[-1], approve.label) if approve.applies(board) else None
    if entered := {"read": "Run", "search": "Done"}.get(field_id):
        first = key_hint("enter", entered)
    return spaced(
        first,
        key_hint(move_on.key, move_on.label),
        key_hint(leave.keys.replace(" ", " or "), leave.label),
        gap="  ",
    )
