"""A real engine, as a process, with a home of its own."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path

import tomlkit

from autofix_tui.client import Client
from autofix_tui.client.launcher import answers
from autofix_tui.config.paths import Paths
from autofix_tui.domain.requests import Approval

AUTOFIX = [sys.executable, "-m", "autofix_tui"]

HOSTS = [
    {"match": ["web-*", "db-1"], "group": "prod", "autonomy": "auto"},
    {"match": ["stage-*"], "group": "staging", "autonomy": "auto"},
    {"match": ["ask-*"], "group": "careful", "autonomy": "ask"},
]


def eventually(check, seconds=30):
    """Waits for `check` to return something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, f"gave up waiting for {check}"
        time.sleep(0.02)
    return found


def steps(ticket):
    """What ran for a ticket, as (purpose, exit code)."""
    ran = [event.step for event in ticket.reasoning if event.step]
    return [(step.purpose, step.result.exit_code) for step in ran]


def unmet(ticket):
    """The gate's checks that failed, with their reasons."""
    return {check.name: check.reason for check in ticket.gate if check.passed is False}


class Engine:
    """`sections` are those of config.toml. A dict is merged into the tests' usual settings."""

    def __init__(self, ssh_config="/dev/null", **sections):
        # pytest's own folders make a socket's path too long.
        self.home = Path(tempfile.mkdtemp(prefix="autofix-"))
        self.paths = Paths.under(self.home)
        self.env = os.environ | {"AUTOFIX_HOME": str(self.home)}
        self.process = None
        self.settings = {
            "gate": {"settle_seconds": 0, "hold_minutes": 0},
            "ssh": {"config": str(ssh_config)},
            "memory": {"download": False, "model": str(self.home / "no-model")},
            "hosts": HOSTS,
        }
        self.configure(**sections)
        self.client = Client(self.paths, autostart=False)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        log = self.paths.log.read_text() if self.paths.log.exists() else ""
        shutil.rmtree(self.home)
        assert "Traceback" not in log, log

    def configure(self, **sections):
        """A running engine notices by itself."""
        for name, value in sections.items():
            merged = self.settings.get(name, {}) | value if isinstance(value, dict) else value
            self.settings[name] = merged
        draft = self.home / "config.draft"
        draft.write_text(tomlkit.dumps(self.settings))
        draft.replace(self.paths.config)

    def start(self, *prefix):
        with self.paths.log.open("a") as log:
            argv = [*prefix, *AUTOFIX, "engine", "run"]
            self.process = subprocess.Popen(argv, env=self.env, stdout=log, stderr=log)
        eventually(
            lambda: answers(self.client.connection.socket) or self.process.poll() is not None
        )
        assert self.process.poll() is None, self.paths.log.read_text()

    def stop(self):
        self.process.terminate()
        assert self.process.wait() == 0

    def kill(self):
        if self.process:
            self.process.send_signal(signal.SIGKILL)
            self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def cli(self, *arguments, **options):
        options = {"text": True, "env": self.env, "input": ""} | options
        return subprocess.run([*AUTOFIX, *map(str, arguments)], capture_output=True, **options)

    def json(self, *arguments):
        done = self.cli(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def http(self, method, path, body=None, headers=None):
        """Plain HTTP, as another program would speak it. Returns the status and the body."""
        connection = HTTPConnection("autofix")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(str(self.client.connection.socket))
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        try:
            connection.request(method, f"/api/v1{path}", content, headers or {})
            response = connection.getresponse()
            return response.status, json.loads(response.read())
        finally:
            connection.close()

    def report(self, text, host="web-1", severity=None):
        """Files a report, and returns its ticket once that is fixed or waits."""
        return self.settled(self.client.submit(text, host, severity))

    def approve(self, ticket, *commands, **options):
        """Approves, and returns the ticket once the run has ended."""
        return self.settled(self.client.approve(ticket.id, Approval(commands, **options)))

    def until(self, ticket, status):
        return eventually(lambda: (now := self.client.ticket(ticket.id)).status is status and now)

    def settled(self, ticket):
        return self.client.ticket(ticket.id, wait=60)


class Fault:
    """A fault that is a file. Its fix removes the file, and counts its own runs."""

    def __init__(self, folder, text="ERROR orders-api: connection pool exhausted (code 53300)"):
        self.text = text
        self.flag, self.tally = Path(folder, "broken"), Path(folder, "tally.log")
        self.fix = f"echo ran >> {self.tally}; rm -f {self.flag}"
        self.probe = f"test ! -e {self.flag}"

    @property
    def runs(self):
        return len(self.tally.read_text().split()) if self.tally.exists() else 0

    def strike(self, engine, host="web-1"):
        self.flag.touch()
        return engine.report(self.text, host)

    def teach(self, engine, host="web-1", times=1):
        for _ in range(times):
            ticket = engine.approve(self.strike(engine, host), self.fix, probe=self.probe)
            assert ticket.run.verified, ticket.summary
        return ticket
