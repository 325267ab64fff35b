"""HTTP over the engine's Unix socket. Importing http.client would slow a command by a fifth."""

import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote

import msgspec
from httptools import HttpParserError, HttpResponseParser

from autofix_tui import __version__
from autofix_tui.client.launcher import start_engine
from autofix_tui.client.team import find_team
from autofix_tui.config.paths import Paths
from autofix_tui.domain import errors
from autofix_tui.domain.protocol import AGENT_HEADER, PREFIX, VERSION_HEADER

ERRORS = {error.status: error for error in errors.AutofixError.__subclasses__()}


class _Reply:
    """What the parser has found so far."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []
        self.is_whole = False

    def on_body(self, body: bytes) -> None:
        self.pieces.append(body)

    def on_message_complete(self) -> None:
        self.is_whole = True


class Connection:
    """Each request has a socket of its own, so threads can share this."""

    def __init__(self, paths: Paths, *, autostart: bool) -> None:
        self.paths = paths
        self.team = find_team(paths)
        self.socket = self.team.socket if self.team else paths.socket
        self.autostart = autostart and self.team is None

    def request(self, method: str, path: str, body: bytes = b"") -> Iterator[bytes]:
        """The reply's body, in pieces as they arrive. One that is cut short raises."""
        reply = _Reply()
        parser = HttpResponseParser(reply)
        with self._connect() as opened, suppress(ConnectionError, HttpParserError):
            opened.sendall(self._head(method, path, len(body)) + body)
            while not reply.is_whole and (received := opened.recv(1 << 16)):
                parser.feed_data(received)
                if parser.get_status_code() < 400:
                    yield from reply.pieces
                    reply.pieces.clear()
        if not reply.is_whole:
            raise errors.UnavailableError("The engine went away before it answered.")
        if (status := parser.get_status_code()) >= 400:
            message = msgspec.json.decode(b"".join(reply.pieces))["error"]
            raise ERRORS.get(status, errors.AutofixError)(message)

    def _head(self, method: str, path: str, length: int) -> bytes:
        headers = {"Host": "autofix", "Content-Length": length, VERSION_HEADER: __version__}
        if self.team is None and (agent := os.environ.get("SSH_AUTH_SOCK")):
            headers[AGENT_HEADER] = quote(agent)
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"{method} {PREFIX}{path} HTTP/1.1\r\n{lines}\r\n".encode()

    def _connect(self) -> socket.socket:
        try:
            return self._open()
        except errors.UnavailableError:
            if not self.autostart:
                raise
        start_engine(self.paths)
        return self._open()

    def _open(self) -> socket.socket:
        opened = socket.socket(socket.AF_UNIX)
        try:
            opened.connect(str(self.socket))
        except PermissionError:
            opened.close()
            raise errors.ForbiddenError(f"You may not open {self.socket}.") from None
        except OSError:
            opened.close()
            raise errors.UnavailableError(
                f"The team's engine does not answer at {self.socket}. "
                "An admin can look with `systemctl status autofix`."
                if self.team
                else "The engine is not running. `autofix engine start` starts it."
            ) from None
        return opened
