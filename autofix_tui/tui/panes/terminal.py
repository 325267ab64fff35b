"""The command terminal: the engineer's draft of a fix, and what has run."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalGroup

from autofix_tui.domain.events import Live
from autofix_tui.domain.replies import TicketDetail
from autofix_tui.domain.tickets import Ticket
from autofix_tui.tui.drafts import Draft
from autofix_tui.tui.look import one_line
from autofix_tui.tui.panes.output import Output
from autofix_tui.tui.widgets.fields import Editor, field, labelled


class Terminal(VerticalGroup):
    """The fields follow the ticket's proposal until they are edited. From then on they are the
    ticket's draft, which nothing but the engineer changes."""

    def __init__(self) -> None:
        super().__init__(id="terminal")
        self.border_title = "Terminal "
        self.commands = Editor("commands", "   Press e, and type the commands that fix it")
        self.commands.show_line_numbers = True
        self.probe = field("probe", "a command that exits 0 when healthy")
        self.host = field("host")
        self.note = field("note", "for next time")
        self.read = field("read")
        self._ticket_id: str | None = None
        self._proposed = Draft()
        self._drafts: dict[str | None, Draft] = {}

    def compose(self) -> ComposeResult:
        with VerticalGroup(id="draft"):
            yield labelled("fix", self.commands, id="script")
            yield labelled("probe", self.probe)
            yield HorizontalGroup(labelled("host", self.host), labelled("note", self.note))
        yield labelled("read", self.read)
        yield Output()

    @property
    def draft(self) -> Draft:
        return Draft(self.commands.text, self.probe.value, self.host.value, self.note.value)

    @property
    def is_edited(self) -> bool:
        return self.draft != self._proposed

    def show(self, ticket: Ticket | None, live: Live | None) -> None:
        self._switch_to(ticket)
        self.display = ticket is not None
        if ticket is None:
            return
        suggestion = f"{ticket.suggested_host}?" if ticket.suggested_host else "where it runs"
        self.host.placeholder = one_line(suggestion)
        where = self.draft.target or ticket.host or "the host"
        self.read.placeholder = one_line(f"Press r to look around on {where}")
        # Fields stay while they are typed in, or the next letters would be taken for actions.
        fields = self.query_one("#draft")
        fields.display = ticket.status.open or fields.has_focus_within
        events = ticket.reasoning if isinstance(ticket, TicketDetail) else []
        self.query_one(Output).show_steps([event.step for event in events if event.step], live)

    def fill(self, draft: Draft) -> None:
        if self.commands.text != draft.commands:
            self.commands.load_text(draft.commands)
            self.commands.move_cursor(self.commands.document.end)
        inputs = {self.probe: draft.probe, self.host: draft.host, self.note: draft.note}
        for entry, value in inputs.items():
            if entry.value != value:
                entry.value = value
                entry.cursor_position = 0

    def _switch_to(self, ticket: Ticket | None) -> None:
        if self.is_edited:
            self._drafts[self._ticket_id] = self.draft
        else:
            self._drafts.pop(self._ticket_id, None)
        ticket_id = ticket.id if ticket else None
        if ticket_id != self._ticket_id:
            self.read.clear()
            self.commands.history.clear()
        self._ticket_id = ticket_id
        self._proposed = Draft.proposed_for(ticket) if ticket else Draft()
        self.fill(self._drafts.get(ticket_id, self._proposed))
