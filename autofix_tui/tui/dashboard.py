"""The main screen: lays out the panes, and moves the engineer among them."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from msgspec.structs import replace
from textual import events, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static

from autofix_tui.domain.runbooks import Advice
from autofix_tui.domain.tickets import SEVERITIES, Ticket
from autofix_tui.tui.actions import BY_NAME, bindings
from autofix_tui.tui.board import PAGE, QUEUES, Hint
from autofix_tui.tui.dialogs.fixes import FixPicker
from autofix_tui.tui.dialogs.help import help_dialog
from autofix_tui.tui.link import Link
from autofix_tui.tui.look import line, toast
from autofix_tui.tui.operations import Operations
from autofix_tui.tui.panes.memory import MemoryPane
from autofix_tui.tui.panes.pane import Pane
from autofix_tui.tui.panes.tickets import TicketsPane
from autofix_tui.tui.panes.workspace import WorkspacePane
from autofix_tui.tui.widgets.bars import Bar, alarms, key_bar, masthead, pane_tabs
from autofix_tui.tui.widgets.fields import is_field

Choice = TypeVar("Choice")

THREE_PANES_WIDTH = 110
AGE_TICK_SECONDS = 60


class Dashboard(Operations):
    BINDINGS: ClassVar[list[BindingType]] = bindings("panes")
    AUTO_FOCUS = "#stream"

    def __init__(self, link: Link, hint: Hint | None) -> None:
        super().__init__(link)
        self._hint = hint
        self._tickets = TicketsPane(self.board, self.action_step)
        self._panes = [self._tickets, WorkspacePane(self.board), MemoryPane(self.board)]
        self._current: Pane = self._tickets
        self._is_zoomed = False

    def compose(self) -> ComposeResult:
        titles = [pane.TITLE for pane in self._panes]
        yield Bar(lambda width: masthead(self.board, width), id="masthead")
        yield Static(id="alarms")
        yield Static(id="hint")
        yield Bar(lambda width: pane_tabs(titles, self._current.TITLE), id="tabs")
        yield Horizontal(*self._panes, id="panes")
        yield Bar(lambda width: key_bar(self.board, self._field_id, width), id="key-bar")

    def on_mount(self) -> None:
        self._arrange()
        self.redraw()
        self.run_worker(self.link.serve(self.redraw, self._report))
        self.set_interval(AGE_TICK_SECONDS, self._tickets.redraw)

    def on_resize(self) -> None:
        self._arrange()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self._current = next((pane for pane in self._panes if pane.has_focus_within), self._current)
        self._arrange()
        self.redraw()
        if event.widget in self.query("#draft *"):
            self.claim_if_held()

    def redraw(self) -> None:
        if not self._tickets.is_attached:
            return  # The app is quitting.
        for pane in self._panes:
            pane.redraw()
        for bar in self.query_children(Bar):
            bar.update()
        hint = self._hint and self._hint(list(self.board.known.values()), self.board.selected)
        self._banner("#hint", line(f"➜ {hint}" if hint else ""))
        self._banner("#alarms", alarms(self.board))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        name = f"{action}({parameters[0]!r})" if parameters else action
        if action in ("pane", "search") and is_field(self.focused):
            return False  # Textual leaves printable keys to a field, but not Enter or the slash.
        return name not in BY_NAME or BY_NAME[name].applies(self.board)

    # Moving

    def action_pane(self, name: str) -> None:
        self._go_to(self.query_one(f"#{name}", Pane).body)

    def action_move_on(self, direction: int) -> None:
        stops = [
            stop
            for pane in self._panes
            for stop in pane.query("*")
            if stop.can_focus
            and all(part.display for part in stop.ancestors_with_self if part not in self._panes)
        ]
        at = stops.index(self.focused) if self.focused in stops else 0
        self._go_to(stops[(at + direction) % len(stops)])

    def action_edit(self) -> None:
        self._go_to(self.terminal.commands)

    def action_read(self) -> None:
        self._go_to(self.terminal.read)

    def action_leave(self) -> None:
        if self._current is self._tickets:
            self._tickets.search.clear()
        if is_field(self.focused):
            self.leave_field()
        else:
            self._go_to(self._tickets.body)

    def leave_field(self) -> None:
        self._go_to((self._current if self.has_class("-one-pane") else self._tickets).body)

    def action_zoom(self) -> None:
        self._is_zoomed = not self._is_zoomed
        self._arrange()

    def action_step(self, rows: int) -> None:
        view = self.board.view
        self.board.step(rows)
        if self.board.view != view:
            self.link.page.ask()
        self.link.detail.ask()
        self.redraw()

    def select(self, ticket: Ticket) -> None:
        self.board.select(ticket.id)
        self.board.take_tickets([ticket])
        self.action_step(0)

    # Filtering

    def action_next_queue(self) -> None:
        self._filter(queue=_after(self.board.view.queue, list(QUEUES)))

    def action_next_severity(self) -> None:
        self._filter(severity=_after(self.board.view.severity, [None, *SEVERITIES]))

    def action_search(self) -> None:
        self._tickets.add_class("-searching")
        self._go_to(self._tickets.search)

    @on(Input.Changed, "#search")
    def _search(self, event: Input.Changed) -> None:
        self._filter(search=event.value.strip())

    def _filter(self, **changes: object) -> None:
        self.board.view = replace(self.board.view, limit=PAGE, **changes)
        self.link.page.ask()
        self.redraw()

    # The terminal

    def action_load_fix(self) -> None:
        ticket = self.ticket

        def load(fix: Advice) -> None:
            self.terminal.fill(self.terminal.draft.with_fix(fix, ticket))
            self.action_edit()

        self.app.push_screen(FixPicker(ticket.diagnosis, load))

    @on(Input.Submitted)
    def _entered(self, event: Input.Submitted) -> None:
        if event.input is self.terminal.read:
            self.run_read()
        else:
            self.leave_field()

    def action_help(self) -> None:
        self.app.push_screen(help_dialog())

    @property
    def _field_id(self) -> str | None:
        return self.focused.id if self.focused and is_field(self.focused) else None

    def _go_to(self, widget: Widget) -> None:
        self._current = widget.query_ancestor(Pane)
        self._arrange()
        self.set_focus(widget, scroll_visible=False)
        if isinstance(widget, Input):
            widget.action_end()

    def _arrange(self) -> None:
        is_alone = self._is_zoomed or self.app.size.width < THREE_PANES_WIDTH
        self.set_class(is_alone, "-one-pane")
        for pane in self._panes:
            pane.display = pane is self._current or not is_alone

    def _banner(self, selector: str, words: Content) -> None:
        banner = self.query_one(selector, Static)
        banner.display = bool(words)
        if banner.content != words:
            banner.update(words)

    def _report(self, error: str) -> None:
        if not self.board.outage:
            toast(self.app, error, "error")


def _after(current: Choice, choices: Sequence[Choice]) -> Choice:
    return choices[(choices.index(current) + 1) % len(choices)]
