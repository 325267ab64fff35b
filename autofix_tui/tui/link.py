"""Keeps the board up to date with the engine, through outages."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from datetime import timedelta
from queue import SimpleQueue

import msgspec

from autofix_tui.client import Client
from autofix_tui.domain.clock import now
from autofix_tui.domain.errors import AutofixError
from autofix_tui.domain.events import Event, Live
from autofix_tui.domain.replies import TicketPage
from autofix_tui.domain.tickets import Ticket
from autofix_tui.tui import listing
from autofix_tui.tui.board import Board
from autofix_tui.tui.listing import IN_SIGHT
from autofix_tui.tui.waiting import Chore, begin, in_thread

RETRY_SECONDS = 0.5
BETWEEN_BELLS = timedelta(seconds=3)
CHANGE_ANY_DIAGNOSIS = ("lesson", "brake", "settings", "hosts", "sync")


def opening(client: Client) -> Future[Board]:
    """The overview comes first: the feed is followed from there, so nothing is missed."""
    return begin(lambda: Board(client.overview(), client.tickets(listing.View().request)))


class Link:
    def __init__(self, client: Client, board: Board, ring: Callable[[], None]) -> None:
        self.client = client
        # An engine that someone stops from now on was stopped on purpose.
        client.connection.autostart = False
        self.board = board
        self.page = Chore(self._fetch_page, 0.2)
        self.around = Chore(self._fetch_around, 0.1)
        self.storms = Chore(self._fetch_storms, 0.3)
        self.detail = Chore(self._fetch_detail, 0.05)
        self.overview = Chore(self._fetch_overview, 0.5)
        self._news = Chore(self._take_news, 0.15)
        self._inbox: SimpleQueue[Event | Live | str | None] = SimpleQueue()
        """From the feed's thread. Text says why the engine is away, and None that it is back."""
        self._closed = threading.Event()
        self._ring = ring
        self._quiet_until = now()

    async def serve(self, on_change: Callable[[], None], on_error: Callable[[str], None]) -> None:
        loop = asyncio.get_running_loop()
        feed = threading.Thread(target=self._follow, args=(loop,), daemon=True)
        feed.start()
        self.detail.ask()
        if self.board.storms:
            self.page.ask()
        chores = self.page, self.around, self.storms, self.detail, self.overview, self._news
        try:
            await asyncio.gather(*(chore.serve(on_change, on_error) for chore in chores))
        finally:
            self._closed.set()

    def _follow(self, loop: asyncio.AbstractEventLoop) -> None:
        def deliver(news: Event | Live | str | None) -> None:
            self._inbox.put(news)
            if self._inbox.qsize() == 1:
                with suppress(RuntimeError):  # The loop has closed: the app is quitting.
                    loop.call_soon_threadsafe(self._news.ask)

        seq, outage = self.board.overview.seq, None
        while not self._closed.is_set():
            try:
                if outage:
                    # A store that was restored from a backup has fewer events.
                    seq, outage = min(seq, self.client.overview().seq), None
                    deliver(None)
                for news in self.client.follow(seq):
                    if self._closed.is_set():
                        return
                    seq = news.seq if isinstance(news, Event) else seq
                    deliver(news)
            except (AutofixError, msgspec.DecodeError) as error:
                if str(error) != outage:
                    deliver(outage := str(error))
                self._closed.wait(RETRY_SECONDS)

    async def _take_news(self) -> None:
        tickets = []
        while not self._inbox.empty():
            match self._inbox.get():
                case Event() as event:
                    self._notice(event)
                    tickets += [event.ticket] if event.ticket else []
                case Live() as live:
                    self.board.take_live(live)
                case outage:
                    self._set_outage(outage)
        if tickets:
            self._take(tickets)

    def _notice(self, event: Event) -> None:
        self.overview.ask()
        if event.ticket_id == self.board.selected_id or event.kind in CHANGE_ANY_DIAGNOSIS:
            self.detail.ask()

    def _take(self, tickets: list[Ticket]) -> None:
        board, selected_id = self.board, self.board.selected_id
        has_unfetched = board.total > len(board.known)
        board.take_tickets(tickets)
        if board.selected_id != selected_id:
            self.detail.ask()
        if any(ticket.storm in board.storms for ticket in tickets):
            self.storms.ask()
        # A ticket that closes makes room for one that has not been fetched.
        if board.view != listing.View() or (has_unfetched and any(it.closed_at for it in tickets)):
            self.page.ask()
        if any(it.severity == "critical" and it.created_at > self._quiet_until for it in tickets):
            self._quiet_until = now() + BETWEEN_BELLS
            self._ring()

    def _set_outage(self, outage: str | None) -> None:
        self.board.outage = outage
        self.board.live.clear()
        if outage is None:
            for chore in self.overview, self.page, self.detail:
                chore.ask()

    async def _fetch_overview(self) -> None:
        self.board.overview = await in_thread(self.client.overview)

    async def _fetch_page(self) -> None:
        view = self.board.view
        self.board.take_page(view, await in_thread(listing.fetch, self.client, view))
        if self.board.storms:
            self.storms.ask()
        if self.board.detail is None:
            self.detail.ask()

    async def _fetch_around(self) -> None:
        board, view = self.board, self.board.view
        if cursor := board.cursor:
            page = await in_thread(listing.fetch_around, self.client, view, cursor, board.total)
            if board.view == view:
                board.take_page(view, page)

    async def _fetch_storms(self) -> None:
        board, view = self.board, self.board.view
        near = board.rows[max(board.position - IN_SIGHT, 0) : board.position + IN_SIGHT]
        limits = {row.storm: 0 for row in near if row.storm in board.storms}
        limits |= dict.fromkeys(board.unfolded, listing.KEPT_OF_AN_OPEN_STORM)

        def fetch() -> dict[str, TicketPage]:
            return {it: self.client.tickets(view.request_for(it, limits[it])) for it in limits}

        storms = await in_thread(fetch)
        if board.view == view:
            board.take_storms(storms)

    async def _fetch_detail(self) -> None:
        if self.board.selected_id and not self.board.outage:
            self.board.take_detail(await in_thread(self.client.ticket, self.board.selected_id))
