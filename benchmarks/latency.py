"""Time from a report to its verified fix, beside other ways to run the same commands.

    python -m benchmarks.latency .venv-peers

The job is always the same: a file is missing, the fix makes it and the probe looks for it. Every
contender talks to one private OpenSSH server on loopback, and they take turns in a shuffled order.
Event-Driven Ansible (EDA) gets its best case: raw commands, no facts, an SSH master that is open
already, and a clock that stops as soon as its probe has run. Exits 1 if the target is missed.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import asyncssh

from autofix_tui.config.settings import GateSettings
from tests.support.engine import Engine, eventually
from tests.support.sshd import Sshd, free_port

TARGET = 15
PLAYBOOK_TAIL_SECONDS = 1
"""A playbook goes on for a moment after its probe, and would slow whoever is next."""

WARM = "autofix, warm"
HELD = "autofix, warm, same host within the hold"
CLI = "autofix submit --wait, warm"
FIRST = "autofix, first contact"
BARE = "asyncssh, warm: probe, fix, probe"
SSH = "ssh twice: fix, probe"
EDA = "EDA: fix, probe"


class Job:
    def __init__(self, folder, name=None):
        self.name = name or str(uuid.uuid4())
        self.report = f"ERROR spooler: no receipt was written for job {self.name}"
        self.fix = f"touch {folder}/{self.name}"
        self.probe = f"test -f {folder}/{self.name}"


def timed(action, *arguments):
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


@contextmanager
def background(argv, log, **options):
    with log.open("w") as output:
        process = subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **options,
        )
    try:
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Autofix:
    """An engine with the default hold, which has been taught the fix twice."""

    def __init__(self, stack, sshd, jobs):
        defaults = GateSettings()
        gate = {
            "settle_seconds": defaults.settle_seconds,
            "hold_minutes": defaults.hold_minutes,
            "max_runs_per_host_per_hour": 100_000,
            "max_hosts_per_runbook_per_hour": 100_000,
        }
        self.engine = stack.enter_context(Engine(sshd.config, gate=gate))
        self.hosts = (f"web-{number}" for number in itertools.count(1))
        for job in Job(jobs), Job(jobs):
            ticket = self.engine.report(job.report, next(self.hosts))
            self.taught = self.engine.approve(ticket, job.fix, probe=job.probe)
            assert self.taught.run.verified, self.taught.summary
        [runbook] = self.engine.client.runbooks().runbooks
        self.engine.client.correct_runbook(runbook.id, "routine")

    def warm(self, job):
        return timed(self._over_http, job, self._warm_host())

    def held(self, job):
        """The engine first probes each earlier fix on the host that is still being held."""
        return timed(self._over_http, job, self.taught.host)

    def cli(self, job):
        return timed(self._through_cli, job, self._warm_host())

    def first_contact(self, job):
        return timed(self._over_http, job, next(self.hosts))

    def _warm_host(self):
        host = next(self.hosts)
        ticket = self.engine.approve(self.engine.report("Warm the connection", host), "true")
        assert ticket.status == "RESOLVED_AND_LEARNED", ticket.summary
        time.sleep(0.2)
        return host

    def _over_http(self, job, host):
        _, ticket = self.engine.http("POST", "/tickets", {"text": job.report, "host": host})
        _, ticket = self.engine.http("GET", f"/tickets/{ticket['id']}?wait=60")
        assert ticket["status"] == "RESOLVED_AUTONOMOUSLY", ticket["summary"]

    def _through_cli(self, job, host):
        ticket = self.engine.json("submit", job.report, "--host", host, "--wait")
        assert ticket["status"] == "RESOLVED_AUTONOMOUSLY", ticket["summary"]


class BareSsh:
    def __init__(self, stack, sshd):
        self.config = sshd.config
        self.runner = stack.enter_context(asyncio.Runner())
        self.connection = self.runner.run(self._connect(sshd))
        stack.callback(self.connection.abort)

    def warm(self, job):
        return timed(self.runner.run, self._probe_fix_probe(job))

    def twice(self, job):
        ssh = ["ssh", "-n", "-F", self.config, "target"]
        return sum(timed(subprocess.check_call, [*ssh, each]) for each in (job.fix, job.probe))

    async def _connect(self, sshd):
        return await asyncssh.connect(
            "target",
            config=[sshd.config],
            known_hosts=str(sshd.known_hosts),
            agent_path=None,
            x509_trusted_certs=None,
        )

    async def _probe_fix_probe(self, job):
        for command, status in (job.probe, 1), (job.fix, 0), (job.probe, 0):
            assert (await self.connection.run(command)).returncode == status


class EventDrivenAnsible:
    """Its webhook answers before anything has run, so the probe reports through a FIFO."""

    def __init__(self, stack, sshd, jobs, peers):
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="eda-")))
        self.port, self.log = free_port(), self.folder / "eda.log"
        os.mkfifo(self.folder / "probed")
        self.probed = stack.enter_context((self.folder / "probed").open("r+b", buffering=0))
        self._write_files(sshd, Job(jobs, "{{ job }}"))

        master = ["ssh", "-F", sshd.config, "-M", "-N", "-S", self.folder / "mux", "target"]
        stack.enter_context(background(master, self.folder / "master.log"))
        eventually((self.folder / "mux").exists)

        argv = [peers / "bin/ansible-rulebook", "-i", "inventory", "-r", "rulebook.yml"]
        options = {"cwd": self.folder, "env": self._environment(peers)}
        process = stack.enter_context(background(argv, self.log, **options))
        eventually(lambda: self._listens() or process.poll() is not None, seconds=120)
        assert process.poll() is None, self.log.read_text()

    def fix(self, job):
        seconds = timed(self._post_and_wait, job)
        time.sleep(PLAYBOOK_TAIL_SECONDS)
        return seconds

    def _post_and_wait(self, job):
        webhook = HTTPConnection("127.0.0.1", self.port)
        webhook.request("POST", "/event", json.dumps({"job": job.name}))
        assert webhook.getresponse().status == 200
        webhook.close()
        assert select.select([self.probed], [], [], 60)[0], self.log.read_text()
        assert self.probed.read(4096).decode().strip() == job.name

    def _listens(self):
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", self.port)) == 0

    def _environment(self, peers):
        java = {name: os.environ[name] for name in ["JAVA_HOME"] if name in os.environ}
        return java | {
            "PATH": f"{peers}/bin:{os.environ['PATH']}",
            "HOME": str(self.folder),
            "TMPDIR": str(self.folder),
            "ANSIBLE_CONFIG": str(self.folder / "ansible.cfg"),
            "LC_ALL": "C.UTF-8",
        }

    def _write_files(self, sshd, job):
        commands = job.fix, f"{job.probe} && echo {job.name} > {self.folder}/probed"
        tasks = [{"ansible.builtin.raw": command} for command in commands]
        playbook = {
            "name": str(self.folder / "playbook.yml"),
            "copy_files": False,
            "extra_vars": {"job": "{{ event.payload.job }}"},
        }
        rule = {"condition": "event.payload.job is defined", "action": {"run_playbook": playbook}}
        ruleset = {
            "name": "latency",
            "hosts": "target",
            "execution_strategy": "sequential",
            "sources": [{"eda.builtin.webhook": {"host": "127.0.0.1", "port": self.port}}],
            "rules": [{"name": "fix", **rule}],
        }
        files = {
            "inventory": "target\n",
            "ansible.cfg": "[ssh_connection]\npipelining = true\nusetty = false\n"
            f"ssh_args = -F {sshd.config} -o ControlMaster=no -o ControlPath={self.folder}/mux\n",
            # JSON is YAML too.
            "playbook.yml": json.dumps(
                [{"hosts": "target", "gather_facts": False, "tasks": tasks}]
            ),
            "rulebook.yml": json.dumps([ruleset]),
        }
        for name, content in files.items():
            (self.folder / name).write_text(content)


def why_no_eda(peers):
    if not (peers / "bin/ansible-rulebook").exists():
        return f"{peers} is not a virtualenv that holds ansible-rulebook"
    if not (shutil.which("java") or "JAVA_HOME" in os.environ):
        return "it needs Java 17 or later, which is not installed"
    return None


def measure(peers, rounds):
    """Milliseconds by contender. Each has one untimed turn first."""
    with ExitStack() as stack:
        jobs = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="latency-")))
        sshd = stack.enter_context(Sshd(jobs / "sshd"))
        autofix, bare = Autofix(stack, sshd, jobs), BareSsh(stack, sshd)
        contenders = {
            WARM: autofix.warm,
            HELD: autofix.held,
            CLI: autofix.cli,
            FIRST: autofix.first_contact,
            BARE: bare.warm,
            SSH: bare.twice,
        }
        if peers:
            contenders[EDA] = EventDrivenAnsible(stack, sshd, jobs, peers).fix
        samples = {name: [] for name in contenders}
        for _ in range(1 + rounds):
            for name in random.sample(list(contenders), len(contenders)):
                samples[name].append(1000 * contenders[name](Job(jobs)))
                time.sleep(0.05)
    return {name: taken[1:] for name, taken in samples.items()}


def show(samples):
    """Returns whether the target is met."""
    medians = {name: median(taken) for name, taken in samples.items()}
    print(f"{'ms':42}{'median':>8}{'min':>8}{'max':>8}{'EDA / this':>12}")
    for name, taken in samples.items():
        ratio = f"{medians[EDA] / medians[name]:.1f}" if EDA in medians else "-"
        print(f"{name:42}{medians[name]:8.1f}{min(taken):8.1f}{max(taken):8.1f}{ratio:>12}")
    print(f"\nWarm: {medians[WARM] / medians[BARE]:.1f} times three bare commands.")
    print(f"First contact: {medians[FIRST] / medians[SSH]:.2f} times two ssh calls.")
    if EDA not in medians:
        print("The target was not measured, for lack of EDA.")
        return False
    ratio = medians[EDA] / medians[WARM]
    verdict = "met" if ratio >= TARGET else "MISSED"
    print(f"Warm: 1/{ratio:.1f} of EDA's time. The target, at most 1/{TARGET}, is {verdict}.")
    return ratio >= TARGET


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peers", type=Path, help="a virtualenv that holds ansible-rulebook")
    parser.add_argument("--rounds", type=int, default=15, help="timed turns for each contender")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    os.environ.pop("SSH_AUTH_SOCK", None)
    if reason := why_no_eda(arguments.peers):
        print(f"EDA is left out: {reason}.")
    samples = measure(None if reason else arguments.peers.absolute(), arguments.rounds)
    print(f"{arguments.rounds} rounds, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    sys.exit(0 if show(samples) else 1)


if __name__ == "__main__":
    main()
