"""The SSH agents of the engineer's logins."""

import os
import socket
import struct
from pathlib import Path

from autofix_tui.fleet.hops import Hop

REMEMBERED = 16


class Agents:
    def __init__(self) -> None:
        self._newest_first: list[str] = []

    def adopt(self, path: str) -> None:
        if path and path not in self._newest_first:
            self._newest_first = [path, *self._present()][:REMEMBERED]

    def for_hop(self, hop: Hop) -> list[str]:
        named = hop.get("identityagent")
        if named in ("", "SSH_AUTH_SOCK", "$SSH_AUTH_SOCK"):
            return self._present()
        path = os.environ.get(named[1:], "none") if named.startswith("$") else named
        return [] if path == "none" else [path]

    def environment(self) -> dict[str, str]:
        """For programs that the ssh config starts."""
        return os.environ | {"SSH_AUTH_SOCK": next(iter(self._present()), "")}

    def lasting(self) -> "Agents":
        """Those that will still be there after a logout."""
        lasting = Agents()
        lasting._newest_first = [path for path in self._present() if _is_local(path)]
        return lasting

    def _present(self) -> list[str]:
        return [path for path in self._newest_first if _listener(path) is not None]


def _listener(path: str) -> int | None:
    """The id of the process behind a socket. The file alone may be a leftover."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(path)
        except (OSError, ValueError):
            return None
        credentials = probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
    return int(struct.unpack("3i", credentials)[0])


def _is_local(path: str) -> bool:
    """A forwarded agent's socket is held by the login's own sshd."""
    try:
        return not Path(f"/proc/{_listener(path)}/comm").read_text().startswith("sshd")
    except FileNotFoundError:
        return True  # ssh-agent listens, then forks into the background
    except OSError:
        return False
