"""A real, private OpenSSH server on loopback."""

import os
import pwd
import signal
import socket
import subprocess
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from tests.support.programs import server_program

USER = pwd.getpwuid(os.getuid()).pw_name

# Root's sshd wants /run/sshd and an account named sshd. It gets both in a mount namespace.
PRIVATE_MACHINE = """
mount -t tmpfs -o mode=755 none /run && mkdir /run/sshd &&
mount --bind passwd /etc/passwd && mount --bind shadow /etc/shadow && exec "$@"
"""

_port_turns = count(os.getpid() * 97)


def make_key(path: Path, kind: str = "ed25519", passphrase: str = "") -> Path:
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-f", path], check=True)
    return path


def public_half(key: Path) -> str:
    return " ".join(Path(f"{key}.pub").read_text().split()[:2])


def free_port() -> int:
    """From this worker's own range, below those that the kernel gives to outgoing connections."""
    first = 12_000 + 2000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw9")[2:]) % 10)
    while True:
        port = first + next(_port_turns) % 2000
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class Sshd:
    """`config` is an ssh client config in which every host name leads to this server.

    `options` are lines of sshd_config, and win over the usual ones.
    """

    def __init__(self, folder: Path, *options: str):
        self.folder = Path(folder).absolute()
        self.home = self.folder / "home"
        self.home.mkdir(parents=True)
        self.host_key = make_key(self.folder / "host_key")
        self.key = make_key(self.folder / "client_key")
        self.config = self.folder / "ssh_config"
        self.known_hosts = self.folder / "known_hosts"
        self.log = self.folder / "sshd.log"
        self.options = options
        self.port = free_port()
        self._process = None
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {public_half(self.host_key)}\n")
        self.config.write_text(self.client_config())

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def client_config(self, **changes) -> str:
        """The text of `config`, with options changed. None leaves an option out."""
        options = {
            "HostName": "127.0.0.1",
            "Port": self.port,
            "User": USER,
            "IdentityFile": f'"{self.key}"',
            "IdentitiesOnly": "yes",
            "IdentityAgent": "none",
            "UserKnownHostsFile": f'"{self.known_hosts}"',
            "GlobalKnownHostsFile": "/dev/null",
            "StrictHostKeyChecking": "yes",
            "BatchMode": "yes",
            "KexAlgorithms": "curve25519-sha256",
        } | changes
        lines = (f"  {name} {value}\n" for name, value in options.items() if value is not None)
        return "Host *\n" + "".join(lines)

    def start(self):
        program = server_program("sshd")
        (self.folder / "sshd_config").write_text(self._server_config(program))
        argv = [program, "-D", "-e", "-f", self.folder / "sshd_config"]
        if os.geteuid() == 0:
            self._write_accounts()
            argv = ["unshare", "-m", "sh", "-c", PRIVATE_MACHINE, "sh", *argv]
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                argv, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        deadline = time.monotonic() + 20
        while "Server listening" not in self.log.read_text():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"sshd did not start:\n{self.log.read_text()}")
            time.sleep(0.005)

    def stop(self):
        """Ends the server, its connections and their commands, as if the host lost power."""
        if self._process and self._process.poll() is None:
            for pid in _family(self._process.pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            self._process.wait()

    def _server_config(self, program: str) -> str:
        helpers = Path(program).parent.parent / "lib/openssh"
        split_out = {"SshdSessionPath": "sshd-session", "SshdAuthPath": "sshd-auth"}
        lines = [
            *self.options,
            f"ListenAddress 127.0.0.1:{self.port}",
            f'HostKey "{self.host_key}"',
            f'AuthorizedKeysFile "{self.key}.pub"',
            f'SetEnv "HOME={self.home}"',
            "PidFile none",
            "MaxStartups 100",
            "StrictModes no",
            "UsePAM no",
            "PasswordAuthentication no",
            "KbdInteractiveAuthentication no",
            "PermitUserRC no",
            *(
                f"{key} {helpers / name}"
                for key, name in split_out.items()
                if (helpers / name).exists()
            ),
        ]
        # Since 9.8, sshd shuts out an address after a few failed logins.
        if (helpers / "sshd-session").exists():
            lines.append("PerSourcePenalties no")
        return "\n".join(lines) + "\n"

    def _write_accounts(self):
        accounts = {entry.pw_name: entry for entry in pwd.getpwall()}
        accounts["root"] = (*accounts["root"][:5], self.home, accounts["root"].pw_shell)
        accounts["sshd"] = ("sshd", "x", 65533, 65534, "", "/run/sshd", "/usr/sbin/nologin")
        accounts["nobody"] = ("nobody", "x", 65534, 65534, "", "/", "/bin/sh")
        passwd = (":".join(map(str, entry)) + "\n" for entry in accounts.values())
        (self.folder / "passwd").write_text("".join(passwd))
        (self.folder / "passwd").chmod(0o644)
        (self.folder / "shadow").write_text("".join(f"{name}:*:::::::\n" for name in accounts))


def _family(pid: int) -> list[int]:
    children = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parent = int(stat.read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(stat.parent.name))
    family = [pid]
    for member in family:
        family += children.get(member, [])
    return family
