"""What Mission Control knows and what the engineer has picked. It draws and fetches nothing."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from autofix_tui.domain.clock import now
from autofix_tui.domain.events import Live
from autofix_tui.domain.replies import Overview, TicketDetail, TicketPage
from autofix_tui.domain.requests import TicketFilter
from autofix_tui.domain.tickets import Severity, Status, Ticket

Hint = Callable[[Sequence[Ticket], Ticket | None], str | None]

PAGE = 100
MOST_ROWS = 10_000
QUEUES: dict[str, tuple[Status, ...]] = {
    "all": (),
    "waiting": (Status.PENDING_HITL,),
    "autonomous": (Status.RESOLVED_AUTONOMOUSLY,),
    "human-verified": (Status.RESOLVED_AND_LEARNED,),
}


class View(Struct, frozen=True):
    """Which tickets the stream lists."""

    queue: str = "all"
    severity: Severity | None = None
    search: str = ""
    limit: int = PAGE

    @property
    def request(self) -> TicketFilter:
        statuses = ",".join(QUEUES[self.queue])
        return TicketFilter(statuses or None, self.severity, self.search or None, self.limit)

    def admits(self, ticket: Ticket) -> bool:
        statuses = QUEUES[self.queue]
        in_queue = not statuses or ticket.status in statuses
        return in_queue and self.severity in (None, ticket.severity)


class Board:
    def __init__(self, overview: Overview, page: TicketPage) -> None:
        self.overview = overview
        self.view = View()
        self.known: dict[str, Ticket] = {}
        self.rows: list[Ticket] = []
        self._total = 0
        self.selected_id: str | None = None
        self.detail: TicketDetail | None = None
        self.live: dict[str, Live] = {}
        self.outage: str | None = None
        """Why the engine cannot be reached."""
        self._listed = self.view
        self._found: set[str] = set()
        self.take_page(self.view, page)

    @property
    def selected(self) -> Ticket | None:
        """The ticket as the workspace shows it."""
        return self.detail or self.known.get(self.selected_id or "")

    @property
    def running(self) -> Live | None:
        """A silent command that began before the feed did is known only from the detail."""
        if self.outage or self.selected_id is None:
            return None
        return self.live.get(self.selected_id) or (self.detail.live if self.detail else None)

    @property
    def position(self) -> int | None:
        return next((at for at, row in enumerate(self.rows) if row.id == self.selected_id), None)

    @property
    def total(self) -> int:
        """How many tickets belong in the view, fetched or not."""
        is_everything = replace(self._listed, limit=PAGE) == View()
        counted = sum(self.overview.tickets.values()) if is_everything else self._total
        return max(counted, len(self.rows))

    def is_mine(self, ticket: Ticket) -> bool:
        return ticket.claimant(now()) == self.overview.you

    def select(self, ticket_id: str | None) -> None:
        if ticket_id != self.selected_id:
            self.selected_id = ticket_id
            self.detail = None

    def step(self, rows: int) -> None:
        """Move the selection. Near the end of the rows, the view grows by a page."""
        if self.rows:
            position = min(max((self.position or 0) + rows, 0), len(self.rows) - 1)
            self.select(self.rows[position].id)
            if position + PAGE // 5 >= self.view.limit < self.total:
                self.view = replace(self.view, limit=min(self.view.limit + PAGE, MOST_ROWS))

    def take_page(self, view: View, page: TicketPage) -> None:
        is_other_list = replace(view, limit=self._listed.limit) != self._listed
        self._listed = view
        self._found = {ticket.id for ticket in page.tickets}
        self._total = page.total
        if is_other_list and self.selected_id not in self._found:
            self.select(None)
        self.take_tickets(page.tickets)

    def take_detail(self, detail: TicketDetail) -> None:
        if detail.id == self.selected_id:
            self.detail = detail
            self.take_tickets([detail])

    def take_tickets(self, tickets: Iterable[Ticket]) -> None:
        for ticket in tickets:
            if ticket.revision >= self.known.get(ticket.id, ticket).revision:
                self.known[ticket.id] = ticket
        self._arrange()

    def take_live(self, live: Live) -> None:
        if live.command is None:
            self.live.pop(live.ticket_id, None)
        else:
            self.live[live.ticket_id] = live

    def _arrange(self) -> None:
        """The selected ticket keeps its row, even once it no longer belongs in the view."""
        newest = sorted(self.known.values(), key=lambda ticket: ticket.created_at, reverse=True)
        listed = {ticket.id for ticket in islice(filter(self._lists, newest), self._listed.limit)}
        self.rows = [row for row in newest if row.id in listed or row.id == self.selected_id]
        # Forgetting the rest keeps a storm from growing the process.
        self.known = {ticket.id: ticket for ticket in newest[:PAGE] + self.rows}
        if self.selected_id is None and self.rows:
            self.select(self.rows[0].id)

    def _lists(self, ticket: Ticket) -> bool:
        view = self._listed
        return view.admits(ticket) and (not view.search or ticket.id in self._found)
