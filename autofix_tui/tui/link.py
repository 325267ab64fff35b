"""Keeps the board up to date with the engine, through outages."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import ParamSpec, TypeVar

import msgspec

from autofix_tui.client import Client
from autofix_tui.domain.errors import AutofixError
from autofix_tui.domain.events import Event, Live
from autofix_tui.tui.board import Board, View

Arguments = ParamSpec("Arguments")
Reply = TypeVar("Reply")

RETRY_SECONDS = 0.5
CHANGE_ANY_DIAGNOSIS = ("lesson", "brake", "settings", "hosts")


async def in_thread(
    call: Callable[Arguments, Reply], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Reply:
    """Unlike `asyncio.to_thread`, a call that is still waiting does not hold up quitting."""
    reply: Future[Reply] = Future()
    reply.set_running_or_notify_cancel()

    def run() -> None:
        try:
            reply.set_result(call(*args, **kwargs))
        except Exception as error:
            reply.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(reply)


class Chore:
    """Work that is done when asked for, and once more however often it is asked meanwhile."""

    def __init__(self, work: Callable[[], Awaitable[None]], rest_seconds: float) -> None:
        self._work = work
        self._rest_seconds = rest_seconds
        self._wanted = asyncio.Event()

    def ask(self) -> None:
        self._wanted.set()

    async def serve(self, on_done: Callable[[], None], on_error: Callable[[str], None]) -> None:
        while await self._wanted.wait():
            self._wanted.clear()
            try:
                await self._work()
            except AutofixError as error:
                on_error(str(error))
            on_done()
            await asyncio.sleep(self._rest_seconds)


class Link:
    def __init__(self, client: Client) -> None:
        self.client = client
        overview = client.overview()
        # An engine that someone stops from now on was stopped on purpose.
        client.connection.autostart = False
        self.board = Board(overview, client.tickets(View().request))
        self.page = Chore(self._fetch_page, 0.2)
        self.detail = Chore(self._fetch_detail, 0.05)
        self._overview = Chore(self._fetch_overview, 0.2)
        self._news = Chore(self._take_news, 0.03)
        self._inbox: SimpleQueue[Event | Live | str | None] = SimpleQueue()
        """From the feed's thread. Text says why the engine is away, and None that it is back."""
        self._closed = threading.Event()

    async def serve(self, on_change: Callable[[], None], on_error: Callable[[str], None]) -> None:
        loop = asyncio.get_running_loop()
        feed = threading.Thread(target=self._follow, args=(loop,), daemon=True)
        feed.start()
        self.detail.ask()
        chores = self.page, self.detail, self._overview, self._news
        try:
            await asyncio.gather(*(chore.serve(on_change, on_error) for chore in chores))
        finally:
            self._closed.set()

    def _follow(self, loop: asyncio.AbstractEventLoop) -> None:
        def deliver(news: Event | Live | str | None) -> None:
            self._inbox.put(news)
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
        self.board.take_tickets(tickets)
        self._ask_for_missing_detail()

    def _notice(self, event: Event) -> None:
        self._overview.ask()
        if event.ticket_id == self.board.selected_id or event.kind in CHANGE_ANY_DIAGNOSIS:
            self.detail.ask()
        if event.ticket and self.board.view != View():
            self.page.ask()

    def _set_outage(self, outage: str | None) -> None:
        self.board.outage = outage
        self.board.live.clear()
        if outage is None:
            for chore in self._overview, self.page, self.detail:
                chore.ask()

    def _ask_for_missing_detail(self) -> None:
        if self.board.detail is None:
            self.detail.ask()

    async def _fetch_overview(self) -> None:
        self.board.overview = await in_thread(self.client.overview)

    async def _fetch_page(self) -> None:
        view = self.board.view
        self.board.take_page(view, await in_thread(self.client.tickets, view.request))
        self._ask_for_missing_detail()

    async def _fetch_detail(self) -> None:
        if self.board.selected_id and not self.board.outage:
            self.board.take_detail(await in_thread(self.client.ticket, self.board.selected_id))
