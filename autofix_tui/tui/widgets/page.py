"""Scrolling text with hanging indents. Only the lines in sight are drawn."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import ClassVar, NamedTuple

from rich.cells import chop_cells
from textual.binding import BindingType
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from autofix_tui.tui.actions import bindings
from autofix_tui.tui.look import MUTED, line, spaced

GAP = Content("")


class Item(NamedTuple):
    """A body whose every line is indented past its lead."""

    lead: Content
    body: Content
    exact: bool = False
    """Break lines at the edge and keep every space, as commands and output need."""


Block = Content | Item | Callable[[int], Iterable[Content]]
"""A callable is given the width, and draws its own lines."""


def heading(title: str, aside: Content = GAP) -> Block:
    def draw(width: int) -> Iterator[Content]:
        words = spaced(line(title, "bold"), aside)
        yield spaced(words, line("─" * (width - words.cell_length - 1), f"{MUTED} 40%"))

    return draw


def lay_out(block: Block, width: int) -> Iterator[Content]:
    if isinstance(block, Content):
        block = Item(GAP, block)
    if not isinstance(block, Item):
        yield from block(width)
        return
    lead, indent = block.lead, block.lead.cell_length
    room = max(width - indent, 2)
    for paragraph in block.body.split(allow_blank=True):
        for part in _break(paragraph, room, block.exact):
            yield lead + part
            lead = Content(" " * indent)


def _break(paragraph: Content, width: int, exact: bool) -> list[Content]:
    if paragraph.cell_length <= width:
        return [paragraph]
    if not exact:
        return paragraph.wrap(width)
    # Content.fold drops the rest of a line that holds a combining character.
    ends = list(accumulate(map(len, chop_cells(paragraph.plain, width))))
    return paragraph.divide(ends[:-1])


class Lines(ScrollView, can_focus=True):
    """A Line API view that moves with the usual keys."""

    BINDINGS: ClassVar[list[BindingType]] = bindings("scrolling")

    def strip(self, content: Content, background: str = "") -> Strip:
        width = self.scrollable_content_region.width
        fitted = content.truncate(width, pad=True).stylize_before(background)
        return Visual.to_strips(self, fitted, width, 1, self.visual_style, pad=True)[0]


class Page(Lines):
    def __init__(self, blocks: Iterable[Block] = (), *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._blocks = list(blocks)
        self._lines: list[Content] = []
        self._width = 0

    def show(self, blocks: Iterable[Block]) -> None:
        self._blocks = list(blocks)
        self._lay_out(self._width)

    def on_resize(self) -> None:
        self._fit(self.scrollable_content_region.width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._fit(width)
        return len(self._lines)

    def render_line(self, y: int) -> Strip:
        at = y + self.scroll_offset.y
        return self.strip(self._lines[at] if at < len(self._lines) else GAP)

    def _fit(self, width: int) -> None:
        if width != self._width:
            self._lay_out(width)

    def _lay_out(self, width: int) -> None:
        self._width = width
        if width > 0:
            self._lines = [part for block in self._blocks for part in lay_out(block, width)]
            self.virtual_size = Size(width, len(self._lines))
            self.refresh()
