"""Event-Driven Ansible (EDA), the nearest peer, in its best case.

It gets raw commands, no facts, an SSH master that is open already, and a clock that stops as soon
as its probe has run.
"""

import json
import os
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.fixing import Job
from benchmarks.measuring import timed
from tests.support.alertmanager import request
from tests.support.engine import eventually
from tests.support.sshd import free_port

PLAYBOOK_TAIL_SECONDS = 1
"""A playbook goes on for a moment after its probe, and would slow whoever is next."""


def is_installed(peers):
    has_java = shutil.which("java") or "JAVA_HOME" in os.environ
    return has_java and (peers / "bin/ansible-rulebook").exists()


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


class EventDrivenAnsible:
    """Its webhook answers before anything has run, so the probe reports through a FIFO."""

    def __init__(self, stack, sshd, jobs, peers, strategy="sequential"):
        peers = peers.absolute()
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="eda-")))
        self.port, self.log = free_port(), self.folder / "eda.log"
        os.mkfifo(self.folder / "probed")
        self.probed = stack.enter_context((self.folder / "probed").open("r+b", buffering=0))
        self._write_files(sshd, Job(jobs, "{{ job }}"), strategy)

        master = ["ssh", "-F", sshd.config, "-M", "-N", "-S", self.folder / "mux", "target"]
        stack.enter_context(background(master, self.folder / "master.log"))
        eventually((self.folder / "mux").exists)

        argv = [peers / "bin/ansible-rulebook", "-i", "inventory", "-r", "rulebook.yml"]
        options = {"cwd": self.folder, "env": self._environment(peers)}
        process = stack.enter_context(background(argv, self.log, **options))
        eventually(lambda: self._listens() or process.poll() is not None, seconds=120)
        assert process.poll() is None, self.log.read_text()

    def fix(self, *jobs):
        seconds = timed(self._post_and_wait, {job.name for job in jobs})
        time.sleep(PLAYBOOK_TAIL_SECONDS)
        return seconds

    def _post_and_wait(self, unfixed):
        for name in unfixed:
            assert request(self.port, "POST", "/event", json.dumps({"job": name}))[0] == 200
        while unfixed:
            assert select.select([self.probed], [], [], 120)[0], self.log.read_text()
            unfixed -= set(self.probed.read(1 << 16).decode().split())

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

    def _write_files(self, sshd, job, strategy):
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
            "execution_strategy": strategy,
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
