"""Alerts over TCP."""

from autofix_tui.server.app import Route
from autofix_tui.triage.engine import Engine

ROUTES: list[Route] = []


async def listen(engine: Engine) -> None:
    pass
