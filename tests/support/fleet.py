"""A Fleet whose settings a test can change, and ways to watch what its commands do."""

import asyncio
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from autofix_tui.config.settings import Host, HostGroup, Settings, SshSettings
from autofix_tui.fleet import Fleet


def host(name="web-1", **entry):
    return Host(name, HostGroup(match=("*",), **entry))


class Rig:
    def __init__(self, folder: Path, ssh_config: str):
        self.config = folder / "fleet_ssh_config"
        self.config.write_text(ssh_config)
        self.known_hosts = folder / "accepted_hosts"
        self.settings = Settings(ssh=SshSettings(config=str(self.config)), hosts=(host().entry,))
        self.fleet = Fleet(lambda: self.settings, self.known_hosts)

    def set(self, **ssh):
        self.settings = replace(self.settings, ssh=replace(self.settings.ssh, **ssh))

    async def run(self, command="true", on=None, *, seconds=30, **options):
        return await self.fleet.run(on or host(), command, seconds=seconds, **options)

    async def start(self, command, on=None, **options):
        """Returns the run's task once the command has printed a line."""
        spoke = asyncio.Event()
        task = asyncio.create_task(
            self.run(command, on, on_output=lambda _: spoke.set(), **options)
        )
        await until(lambda: spoke.is_set() or task.done())
        return task

    async def time_out(self, command, on=None):
        """Runs a command that prints and then hangs, with a limit that lets it print."""
        for seconds in 0.25, 2, 16:
            result = await self.run(command, on, seconds=seconds)
            # A shell that outlives its child by an instant remarks on it.
            if output := re.sub(r".*(Terminated|Killed).*\n", "", result.output):
                break
        return replace(result, output=output)

    async def port_reached(self, on=None):
        result = await self.run('echo "${SSH_CONNECTION##* }"', on)
        assert result.succeeded, result
        return int(result.output)


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)


def alive(pid) -> bool:
    try:
        return Path(f"/proc/{int(pid)}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@contextmanager
def ssh_agent(socket: Path, *keys: Path):
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            for key in keys:
                subprocess.run(["env", f"SSH_AUTH_SOCK={socket}", "ssh-add", "-q", key], check=True)
            yield str(socket)
        finally:
            agent.terminate()
