"""Serves an app on TCP for as long as the config asks for it, with bounded connections."""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from autofix_tui.config.monitoring import Port
from autofix_tui.config.section import typed_path
from autofix_tui.triage.engine import Engine

MOST_CONNECTIONS = 256
IDLE_SECONDS = 10
"""For the handshake, for a request's head, and between requests."""
LOOK_AGAIN_SECONDS = 2

# aiohttp logs a traceback for each malformed request, which anyone could fill the disk with.
_silent = logging.Logger("silent", logging.CRITICAL)


async def keep_serving(
    engine: Engine, name: str, wanted: Callable[[], Port | None], app: web.Application
) -> None:
    """A port that cannot be opened is shown as a failing source, and tried again."""
    changed = asyncio.Event()
    engine.config.subscribe(changed.set)

    async def until_change(seconds: float | None) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(changed.wait(), seconds)
        changed.clear()

    runner = web.AppRunner(
        app, access_log=None, logger=_silent, keepalive_timeout=IDLE_SECONDS, shutdown_timeout=1
    )
    await runner.setup()
    try:
        while True:
            port, problem = wanted(), None
            try:
                if port:
                    version = _certificate_version(port)
                    async with _listening(runner, port):
                        engine.sources.health.judge(name, "port", None)
                        while wanted() == port and _certificate_version(port) == version:
                            await until_change(LOOK_AGAIN_SECONDS)
                    continue
            except (OSError, ValueError) as error:
                assert port
                with_tls = f" with {port.cert_file}" if port.cert_file else ""
                problem = f"Cannot listen on {port.address}{with_tls}: {error}."
            engine.sources.health.judge(name, "port", problem)
            await until_change(LOOK_AGAIN_SECONDS if port else None)
    finally:
        await runner.cleanup()


@asynccontextmanager
async def _listening(runner: web.AppRunner, port: Port) -> AsyncIterator[None]:
    http, tls = runner.server, _tls(port)
    assert http
    family = socket.AF_INET6 if ":" in port.place[0] else socket.AF_INET
    with socket.create_server(port.place, family=family, backlog=MOST_CONNECTIONS) as bound:
        bound.setblocking(False)
        accepting = asyncio.create_task(_accept(bound, http, tls))
        try:
            yield
        finally:
            accepting.cancel()
            await asyncio.wait([accepting])
            for connection in http.connections:
                connection.close()


async def _accept(bound: socket.socket, http: web.Server, tls: ssl.SSLContext | None) -> None:
    """Not `create_server`, which would not count the connections that stall in their handshake."""
    loop = asyncio.get_running_loop()
    handshakes: set[asyncio.Task[None]] = set()

    async def shake_hands(caller: socket.socket) -> None:
        patience = IDLE_SECONDS if tls else None
        with suppress(OSError):
            await loop.connect_accepted_socket(
                http, caller, ssl=tls, ssl_handshake_timeout=patience
            )

    while True:
        try:
            caller, _ = await loop.sock_accept(bound)
        except OSError:  # such as too many open files, which passes
            await asyncio.sleep(1)
            continue
        if len(handshakes) + len(http.connections) < MOST_CONNECTIONS:
            handshakes.add(task := asyncio.create_task(shake_hands(caller)))
            task.add_done_callback(handshakes.discard)
        else:
            caller.close()
        await asyncio.sleep(0)


def _tls(port: Port) -> ssl.SSLContext | None:
    if port.cert_file is None:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    key = port.key_file and typed_path(port.key_file)
    # With no password at all, OpenSSL would ask for one on the terminal.
    context.load_cert_chain(typed_path(port.cert_file), key, password="")
    return context


def _certificate_version(port: Port) -> int | None:
    """A renewed certificate takes over by itself."""
    return typed_path(port.cert_file).stat().st_mtime_ns if port.cert_file else None
