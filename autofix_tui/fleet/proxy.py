"""The program that ProxyCommand names."""

import asyncio
import os
import signal
import socket
from contextlib import suppress

from autofix_tui.fleet.hops import Hop

# The usual proxy is `ssh -W`, which makes a hop of its own. The first value of an option wins.
STRICT_SSH = (
    "ssh() { exec env ssh -o StrictHostKeyChecking=yes -o BatchMode=yes -o ForwardAgent=no "
    '-o NoHostAuthenticationForLocalhost=no "$@"; }\n'
)


class Proxy(asyncio.SubprocessProtocol):
    """asyncssh's own would start no shell, and would take its complaints for SSH packets."""

    def __init__(self) -> None:
        self.complaint = ""
        self._process: asyncio.SubprocessTransport | None = None

    async def start(self, hop: Hop, environment: dict[str, str]) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process, _ = await asyncio.get_running_loop().subprocess_shell(
                lambda: self,
                STRICT_SSH + hop.expand(hop.get("proxycommand")),
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                env=environment,
                start_new_session=True,
            )
        return ours

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.complaint = (self.complaint + data.decode(errors="replace"))[-300:]

    def stop(self) -> None:
        process, self._process = self._process, None
        if process and process.get_returncode() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.get_pid(), signal.SIGKILL)
        if process:
            process.close()
