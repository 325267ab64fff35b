"""Scrolling text with hanging indents. Only the lines in sight are drawn."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import ClassVar, NamedTuple

from rich.cells import chop_cells
from textual.binding import BindingType
from textual.cache import LRUCache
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

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self._painted: dict[int, Content] = {}
        self._strips: LRUCache[object, Strip] = LRUCache(256)

    def line_at(self, index: int) -> Content:
        raise NotImplementedError

    def render_line(self, y: int) -> Strip:
        words = self._painted[y] = self.line_at(y + self.scroll_offset.y)
        width = self.scrollable_content_region.width
        key = words.plain, *words.spans, width
        if key not in self._strips:
            style = self.visual_style
            self._strips[key] = Visual.to_strips(self, words, width, 1, style, pad=True)[0]
        return self._strips[key]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()

    def repaint_changes(self) -> None:
        """Sends only the lines that differ, which a slow link is grateful for."""
        top = self.scroll_offset.y
        for y in range(self.size.height):
            if y not in self._painted or not self.line_at(top + y).is_same(self._painted[y]):
                self.refresh_line(top + y)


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

    def line_at(self, index: int) -> Content:
        return self._lines[index] if index < len(self._lines) else GAP

    def _fit(self, width: int) -> None:
        if width != self._width:
            self._lay_out(width)

    def _lay_out(self, width: int) -> None:
        self._width = width
        if width > 0:
            self._lines = [part for block in self._blocks for part in lay_out(block, width)]
            self.virtual_size = Size(width, len(self._lines))
            self.repaint_changes()
