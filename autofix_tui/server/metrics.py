"""Prometheus metrics."""

from autofix_tui.server.app import Route
from autofix_tui.triage.engine import Engine

ROUTES: list[Route] = []


async def serve(engine: Engine) -> None:
    pass
