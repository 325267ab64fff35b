"""HTTP over the engine's Unix socket."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from urllib.parse import quote

import msgspec

from autofix_tui import __version__
from autofix_tui.client.launcher import start_engine
from autofix_tui.client.team import find_team
from autofix_tui.config.paths import Paths
from autofix_tui.domain import errors
from autofix_tui.domain.protocol import AGENT_HEADER, PREFIX, VERSION_HEADER

ERRORS = {error.status: error for error in errors.AutofixError.__subclasses__()}


class Connection:
    """Each request has a socket of its own, so threads can share this."""

    def __init__(self, paths: Paths, *, autostart: bool) -> None:
        self.paths = paths
        self.team = find_team(paths)
        self.socket = self.team.socket if self.team else paths.socket
        self.autostart = autostart and self.team is None

    @contextmanager
    def request(self, method: str, path: str, body: bytes | None = None) -> Iterator[HTTPResponse]:
        http = HTTPConnection("autofix")
        http.sock = self._connect()
        try:
            http.request(method, PREFIX + path, body, self._headers())
            with http.getresponse() as response:
                if response.status >= 400:
                    message = msgspec.json.decode(response.read())["error"]
                    raise ERRORS.get(response.status, errors.AutofixError)(message)
                yield response
        except (ConnectionError, HTTPException) as error:
            raise errors.UnavailableError("The engine went away before it answered.") from error
        finally:
            http.close()

    def _headers(self) -> dict[str, str]:
        headers = {VERSION_HEADER: __version__}
        if self.team is None and (agent := os.environ.get("SSH_AUTH_SOCK")):
            headers[AGENT_HEADER] = quote(agent)
        return headers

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
