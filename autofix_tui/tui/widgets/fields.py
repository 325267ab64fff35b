"""Fields to type in. Their cursors do not blink, so an idle screen sends nothing."""

from textual.containers import HorizontalGroup
from textual.widget import Widget
from textual.widgets import Input, Static, TextArea


def field(id: str, placeholder: str = "") -> Input:
    made = Input(id=id, placeholder=placeholder, compact=True, select_on_focus=False)
    made.cursor_blink = False
    return made


def editor(id: str, placeholder: str) -> TextArea:
    made = TextArea(id=id, placeholder=placeholder, compact=True, highlight_cursor_line=False)
    made.cursor_blink = False
    return made


def labelled(label: str, widget: Widget, id: str | None = None) -> HorizontalGroup:
    return HorizontalGroup(Static(label, classes="label"), widget, id=id, classes="field")


def is_field(widget: Widget | None) -> bool:
    return isinstance(widget, Input | TextArea)
