"""The way to a host. ssh itself reads the config, so each directive means what it does there."""

import os
import re
import subprocess
import time
from pathlib import Path

from msgspec import Struct

from autofix_tui.config.section import typed_path
from autofix_tui.config.settings import HOST_NAME, SshSettings
from autofix_tui.domain.errors import InvalidInputError, UnavailableError
from autofix_tui.fleet.hops import Hop, ssh_home
from autofix_tui.fleet.stamps import Stamps

FRESH_SECONDS = 60
LEAST_PATIENCE_SECONDS = 10
MAX_HOPS = 8
FILE_CLOCK_LAG_NS = 20_000_000

JUMP = re.compile(r"(?:(?P<user>.+)@)?\[?(?P<name>.+?)\]?(?::(?P<port>\d+))?")
FILE_READ = re.compile(r"^debug1: Reading configuration data (.+?)\r?$", re.MULTILINE)
FILE_MISSED = re.compile(r"^debug1: .* include (.+) matched no files", re.MULTILINE)


class Route(Struct, frozen=True):
    hops: tuple[Hop, ...]
    """The jumps in order, then the host."""
    config: str | None
    sources: Stamps
    expires: float

    def holds(self, settings: SshSettings) -> bool:
        fresh = settings.config == self.config and time.monotonic() < self.expires
        return fresh and self.sources.hold()


def find_route(name: str, settings: SshSettings, environment: dict[str, str]) -> Route:
    """Blocks while ssh runs."""
    if not HOST_NAME.fullmatch(name):
        raise InvalidInputError(f"{name!r} is not a host name.")
    began = time.time_ns() - FILE_CLOCK_LAG_NS
    resolver = _Resolver(settings, environment)
    hops = resolver.hops(name, [], MAX_HOPS)
    sources = Stamps.of(resolver.sources())
    # `Match exec` can answer differently each time, and a file may have changed under ssh.
    lasting = "Executing command:" not in resolver.trace and sources.older_than(began)
    expires = time.monotonic() + (FRESH_SECONDS if lasting else 0)
    return Route(hops, settings.config, sources, expires)


def config_file(settings: SshSettings) -> Path | None:
    """The file to name with -F, or None to leave ssh to its own."""
    if settings.config is None:
        return None
    file = typed_path(settings.config)
    usual_but_missing = file == Path.home() / ".ssh/config" and not file.exists()
    return None if usual_but_missing or file == _users_config() else file


def _users_config() -> Path:
    return ssh_home() / ".ssh/config"


class _Resolver:
    def __init__(self, settings: SshSettings, environment: dict[str, str]) -> None:
        self._file = config_file(settings)
        self._seconds = max(settings.connect_seconds, LEAST_PATIENCE_SECONDS)
        self._environment = environment
        self.trace = ""

    def hops(self, name: str, flags: list[str], room: int) -> tuple[Hop, ...]:
        if not room:
            raise UnavailableError(f"The ssh config's ProxyJump goes round in a circle at {name}.")
        hop = Hop.parse(name, self._ask_ssh(*flags, "--", name))
        earlier, _, last = hop.expand(hop.get("proxyjump")).rpartition(",")
        if not (jump := JUMP.fullmatch(last)):
            return (hop,)
        given = {"-l": jump["user"], "-p": jump["port"], "-J": earlier}
        flags = [word for flag, value in given.items() if value for word in (flag, value)]
        return (*self.hops(jump["name"], flags, room - 1), hop)

    def sources(self) -> set[Path]:
        """The files that ssh read, and the folders where an Include could find more."""
        main = {self._file} if self._file else {_users_config(), Path("/etc/ssh/ssh_config")}
        included = set(map(Path, FILE_READ.findall(self.trace))) - main
        missed = (re.sub(r"[^/]*[*?[].*", "", name) for name in FILE_MISSED.findall(self.trace))
        expected = {Path(re.sub("^~(?=/)", lambda _: str(ssh_home()), name)) for name in missed}
        return main | included | {file.parent for file in included} | expected

    def _ask_ssh(self, *arguments: str) -> str:
        argv = ["ssh", "-GTv", *(["-F", str(self._file)] if self._file else []), *arguments]
        try:
            answer = subprocess.run(
                argv,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=self._environment,
                timeout=self._seconds,
            )
        except OSError as error:
            raise UnavailableError(f"Cannot run ssh: {error}. Install openssh-client.") from error
        except subprocess.TimeoutExpired:
            raise UnavailableError("ssh hangs on its config. Check each `Match exec`.") from None
        trace = os.fsdecode(answer.stderr)
        self.trace += trace
        if answer.returncode:
            faults = (line for line in trace.splitlines() if not line.startswith(("debug", "Open")))
            raise UnavailableError(f"The ssh config is broken: {'; '.join(faults)}")
        return os.fsdecode(answer.stdout)
