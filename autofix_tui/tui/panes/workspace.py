"""Workspace: what does it think, and why?"""

from textual.app import ComposeResult

from autofix_tui.domain.tickets import Ticket
from autofix_tui.tui.board import Board
from autofix_tui.tui.panes.briefing import briefing, welcome
from autofix_tui.tui.panes.pane import Contents
from autofix_tui.tui.panes.terminal import Terminal
from autofix_tui.tui.widgets.page import Page


class Workspace(Contents):
    def __init__(self, board: Board, terminal: Terminal) -> None:
        super().__init__()
        self._board = board
        self._terminal = terminal
        self._page = Page(id="briefing")
        self._shown: tuple[Ticket | None, int] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._page, self._terminal)

    def redraw(self) -> None:
        board, ticket = self._board, self._board.selected
        self._terminal.show(ticket, board.running)
        shown = ticket, board.storm_size(ticket) if ticket else board.overview.hosts
        if shown == self._shown:
            return
        earlier = self._shown and self._shown[0]
        if self._page.scroll_y and not (ticket and earlier and ticket.id == earlier.id):
            self._page.scroll_to(y=0, animate=False)
        self._shown = shown
        self._page.show(briefing(ticket, shown[1]) if ticket else welcome(board.overview))
