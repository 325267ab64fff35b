"""What the three panes share."""

from typing import ClassVar

from textual.containers import Vertical

from autofix_tui.tui.board import Board
from autofix_tui.tui.widgets.page import Lines


class Pane(Vertical):
    TITLE: ClassVar[str]

    def __init__(self, board: Board) -> None:
        super().__init__(id=self.TITLE.lower())
        self.board = board
        self.border_title = self.TITLE

    @property
    def body(self) -> Lines:
        """What takes the focus when the engineer comes to the pane."""
        return self.query(Lines).first()

    def redraw(self) -> None:
        """Catch up with the board."""
        raise NotImplementedError
