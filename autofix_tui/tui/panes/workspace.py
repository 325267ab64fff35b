"""Workspace: what does it think, and why?"""

from textual.app import ComposeResult

from autofix_tui.domain.tickets import Ticket
from autofix_tui.tui.panes.briefing import briefing, welcome
from autofix_tui.tui.panes.pane import Pane
from autofix_tui.tui.panes.terminal import Terminal
from autofix_tui.tui.widgets.page import Page


class WorkspacePane(Pane):
    TITLE = "Workspace"
    _shown: Ticket | None = None

    def compose(self) -> ComposeResult:
        yield Page(id="briefing")
        yield Terminal()

    def redraw(self) -> None:
        ticket, page = self.board.selected, self.query_one("#briefing", Page)
        self.query_one(Terminal).show(ticket, self.board.running)
        if ticket is None:
            page.show(welcome(self.board.overview))
        elif ticket is not self._shown:
            if self._shown is None or self._shown.id != ticket.id:
                page.scroll_to(y=0, animate=False)
            page.show(briefing(ticket))
        self._shown = ticket
