"""Tickets: what needs me?"""

from collections.abc import Callable, Iterator

from textual import events
from textual.app import ComposeResult
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region, Size
from textual.widgets import Input

from autofix_tui.domain.clock import now
from autofix_tui.domain.text import count
from autofix_tui.domain.tickets import Ticket
from autofix_tui.tui.board import QUEUES, Board, View
from autofix_tui.tui.look import KEY, MUTED, SEVERITIES, age, line, spaced, spread, status_word
from autofix_tui.tui.panes.pane import Pane
from autofix_tui.tui.widgets.bars import Bar
from autofix_tui.tui.widgets.fields import field, labelled
from autofix_tui.tui.widgets.page import GAP, Lines

ROW_HEIGHT = 3


class Stream(Lines):
    def __init__(self, board: Board, move: Callable[[int], None]) -> None:
        super().__init__(id="stream")
        self._board = board
        self._move = move
        self._rows: list[Ticket] = []
        self._selected_id: str | None = None
        self._position = 0
        self._written: LRUCache[object, Content] = LRUCache(256)

    def redraw(self) -> None:
        board, position = self._board, self._board.position or 0
        stayed = board.selected_id == self._selected_id
        shift = position - self._position
        self._rows, self._selected_id, self._position = board.rows, board.selected_id, position
        self.virtual_size = Size(0, len(self._rows) * ROW_HEIGHT)
        if stayed and self.scroll_y:
            # Once scrolled, rows hold still as tickets arrive above them.
            self.scroll_to(y=self.scroll_y + shift * ROW_HEIGHT, animate=False, force=True)
        self.on_resize()
        self.repaint_changes()

    def on_resize(self) -> None:
        row = Region(0, self._position * ROW_HEIGHT, 1, ROW_HEIGHT)
        self.scroll_to_region(row, animate=False, immediate=True, force=True)

    def line_at(self, index: int) -> Content:
        if not self._rows and index == 0:
            is_filtered = self._board.view != View()
            return line(" None match." if is_filtered else " No tickets yet.", MUTED)
        row, part = divmod(index, ROW_HEIGHT)
        if row >= len(self._rows) or part == ROW_HEIGHT - 1:
            return GAP
        words = self._words(self._rows[row], part)
        if row == self._position:
            return (line("▌", "$primary") + words).stylize_before("bold on $panel")
        return line(" ") + words

    def _words(self, ticket: Ticket, part: int) -> Content:
        width = self.scrollable_content_region.width - 2
        key = ticket.id, ticket.revision, part, width, now().minute
        if key not in self._written:
            self._written[key] = (_state_line if part else _title_line)(ticket, width) + " "
        return self._written[key]

    def on_click(self, click: events.Click) -> None:
        index = (click.y + self.scroll_offset.y) // ROW_HEIGHT
        self._move(index - self._position)

    def action_scroll_down(self) -> None:
        self._move(1)

    def action_scroll_up(self) -> None:
        self._move(-1)

    def action_page_down(self) -> None:
        self._move(self.size.height // ROW_HEIGHT)

    def action_page_up(self) -> None:
        self._move(-(self.size.height // ROW_HEIGHT))

    def action_scroll_home(self) -> None:
        self._move(-len(self._rows))

    def action_scroll_end(self) -> None:
        self._move(len(self._rows))


def _title_line(ticket: Ticket, width: int) -> Content:
    word, style = SEVERITIES[ticket.severity]
    is_open = ticket.status.open
    title = line(ticket.title, "" if is_open else MUTED)
    return spread(spaced(line(word.ljust(4), style if is_open else MUTED), title), GAP, width)


def _state_line(ticket: Ticket, width: int) -> Content:
    claimant = ticket.claimant(now())
    marks = spaced(
        line(f"×{ticket.reports}", MUTED) if ticket.reports > 1 else None,
        line(f"@{claimant}", "$accent").truncate(9, ellipsis=True) if claimant else None,
        line(age(ticket.created_at), MUTED),
    )
    left = spaced(status_word(ticket.status), line(ticket.host or "no host", MUTED))
    return spread(left, marks, width)


class TicketsPane(Pane):
    TITLE = "Tickets"

    def __init__(self, board: Board, move: Callable[[int], None]) -> None:
        super().__init__(board)
        self._move = move

    def compose(self) -> ComposeResult:
        yield Bar(self._filters, id="filters")
        yield labelled("/", field("search", "search every ticket"))
        yield Stream(self.board, self._move)

    def redraw(self) -> None:
        board = self.board
        self.query_one(Bar).update()
        self.query_one(Stream).redraw()
        self.set_class(bool(board.view.search) or self.search.has_focus, "-searching")
        # Any change to a border repaints the whole pane, so this holds no position.
        total = count(board.total, "ticket")
        if total != self.border_subtitle:
            self.border_subtitle = total

    @property
    def search(self) -> Input:
        return self.query_one(Input)

    def _filters(self, width: int) -> Content:
        view = self.board.view
        severity = _choice("s", view.severity or "any severity", bool(view.severity))
        every_queue = spaced(*_queues(view.queue), gap="  ")
        fits = every_queue.cell_length + severity.cell_length < width
        queues = every_queue if fits else _choice("f", view.queue, view.queue != "all")
        return spread(queues, severity, width)


def _choice(key: str, chosen: str, narrows: bool) -> Content:
    return spaced(line(key, KEY), line(chosen, "bold underline" if narrows else MUTED))


def _queues(current: str) -> Iterator[Content]:
    yield line("f", KEY)
    for queue in QUEUES:
        yield line(queue, "bold underline" if queue == current else MUTED)
