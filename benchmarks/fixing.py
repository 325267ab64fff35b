"""The job that every contender does, and an engine that has been taught it.

A file is missing, the fix makes it and the probe looks for it.
"""

import itertools
import tempfile
import time
import uuid
from pathlib import Path

from autofix_tui.config.settings import GateSettings
from benchmarks.measuring import timed
from tests.support.engine import Engine
from tests.support.sshd import Sshd


class Job:
    def __init__(self, folder, name=None):
        self.name = name or str(uuid.uuid4())
        self.report = f"ERROR spooler: no receipt was written for job {self.name}"
        self.fix = f"touch {folder}/{self.name}"
        self.probe = f"test -f {folder}/{self.name}"


def workshop(stack):
    """A folder for jobs, and a private OpenSSH server on loopback that stands for every host."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bench-")))
    return folder, stack.enter_context(Sshd(folder / "sshd"))


class Autofix:
    """An engine with the default hold, which has been taught the fix twice."""

    def __init__(self, stack, sshd, jobs, gate=(), **sections):
        defaults = GateSettings()
        gate = {
            "settle_seconds": defaults.settle_seconds,
            "hold_minutes": defaults.hold_minutes,
            "max_runs_per_host_per_hour": 100_000,
            "max_hosts_per_runbook_per_hour": 100_000,
        } | dict(gate)
        self.engine = stack.enter_context(Engine(sshd.config, gate=gate, **sections))
        self.hosts = (f"web-{number}" for number in itertools.count(1))
        for job in Job(jobs), Job(jobs):
            ticket = self.engine.report(job.report, next(self.hosts))
            self.taught = self.engine.approve(ticket, job.fix, probe=job.probe)
            assert self.taught.run.verified, self.taught.summary
        [runbook] = self.engine.client.runbooks().runbooks
        self.engine.client.correct_runbook(runbook.id, "routine")

    def warm(self, job):
        return timed(self.over_http, job, self.warm_host())

    def held(self, job):
        """The engine first probes each earlier fix on the host that is still being held."""
        return timed(self.over_http, job, self.taught.host)

    def cli(self, job):
        return timed(self._through_cli, job, self.warm_host())

    def first_contact(self, job):
        return timed(self.over_http, job, next(self.hosts))

    def warm_host(self, rest=0.2):
        host = next(self.hosts)
        ticket = self.engine.approve(self.engine.report("Warm the connection", host), "true")
        assert ticket.status == "RESOLVED_AND_LEARNED", ticket.summary
        time.sleep(rest)
        return host

    def over_http(self, job, host):
        _, ticket = self.engine.http("POST", "/tickets", {"text": job.report, "host": host})
        _, ticket = self.engine.http("GET", f"/tickets/{ticket['id']}?wait=60")
        assert ticket["status"] == "RESOLVED_AUTONOMOUSLY", ticket["summary"]

    def _through_cli(self, job, host):
        ticket = self.engine.json("submit", job.report, "--host", host, "--wait")
        assert ticket["status"] == "RESOLVED_AUTONOMOUSLY", ticket["summary"]
