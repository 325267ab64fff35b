import asyncio
import time
from contextlib import asynccontextmanager

import pytest
from textual import events

from autofix_tui.client import Client
from autofix_tui.tui import MissionControl
from autofix_tui.tui.pasting import BURST_SECONDS


class Engineer:
    """Presses keys and reads the screen."""

    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def pane(self, name):
        """Its words, with the line breaks and borders taken out."""
        region = self.app.screen.query_one(f"#{name}").content_region
        strips = self.app.screen._compositor.render_strips()[region.y : region.bottom]
        return " ".join(" ".join(s.crop(region.x, region.right - 1).text for s in strips).split())

    @property
    def selected(self):
        return self.app.link.board.selected_id

    @property
    def listed(self):
        return [ticket.id for ticket in self.app.link.board.rows]

    @property
    def draft(self):
        return self.app.dashboard.desk.terminal.draft

    async def press(self, *keys):
        for key in keys:
            await asyncio.sleep(BURST_SECONDS)
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))
            await self.pilot.pause(0)

    async def paste(self, text):
        await self.pilot.pause()
        self.app.post_message(events.Paste(text))
        await self.pilot.pause(0)

    async def runs(self, command):
        await self.paste(command)
        await self.press("enter")

    async def until(self, holds):
        deadline = time.monotonic() + 15
        while not holds():
            assert time.monotonic() < deadline, f"Gave up waiting. The screen:\n{self.screen}"
            await asyncio.sleep(0.03)

    async def sees(self, *texts, within=None):
        def shown():
            if within is None:
                return self.screen
            return self.pane(within) if self.app.screen.query(f"#{within}") else ""

        await self.until(lambda: all(text in shown() for text in texts))

    async def confirms(self, *texts):
        await self.sees("Back", *texts, within="dialog")
        await self.press("y")
        await self.until(lambda: not self.app.screen.is_modal)


@pytest.fixture
def mission_control(engine):
    @asynccontextmanager
    async def opened(size=(160, 45), hint=None):
        app = MissionControl(Client(engine.paths), hint)
        async with app.run_test(size=size, notifications=True) as pilot:
            await app.dashboard.furnish()
            yield Engineer(pilot)

    return opened
