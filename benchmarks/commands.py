"""The `autofix` command, beside a bare start of Python.

Each command runs as a process against a real engine and sshd, at the usual size and at ten times
that: 1,000 hosts in the config, 10,000 tickets, and a log of 1 MB. A figure is a median of wall
time, taken in turns with `python -c pass`.
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from autofix_tui.domain.tickets import Status
from benchmarks.measuring import timed
from benchmarks.table import Figure
from tests.support.engine import Engine, Fault, eventually
from tests.support.sshd import Sshd

ROUNDS = 5
HOSTS, TICKETS, LOG_BYTES = 100, 1000, 100_000
AUTOFIX = Path(sys.executable).with_name("autofix")
BARE = "python -c pass"
AIMS = {"list": 9}
GROWING = (
    "list",
    "list --search",
    "show",
    "submit --wait, a known fault fixed",
    "submit --file --wait",
    "show, of that log",
    "diagnose --file",
    "report --since",
    "audit search",
    "audit verify",
    "audit export",
    "backup",
    "hosts list",
    "hosts add",
)
"""The commands whose work grows with the data."""


def figures(options):
    with tempfile.TemporaryDirectory() as folder, Sshd(Path(folder, "sshd")) as sshd:
        usual = measure(sshd, Path(folder), options.scale)
        bare = usual.pop(BARE)
        for name, seconds in usual.items():
            yield Figure(f"`{name}`", seconds, beside=(BARE, bare), at_most=AIMS.get(name))
        tenfold = measure(sshd, Path(folder), 10 * options.scale, GROWING)
    for name in GROWING:
        beside = "at the usual size", usual[name]
        yield Figure(f"`{name}`, tenfold", tenfold[name], beside=beside, at_most=10)


def measure(sshd, folder, size, only=None):
    hosts = [
        {"match": [f"web-{number}"], "group": "prod", "autonomy": "auto"}
        for number in range(max(2 * ROUNDS, int(size * HOSTS)))
    ]
    times, fault = defaultdict(list), Fault(folder)
    with Engine(sshd.config, hosts=hosts, gate={"max_runs_per_host_per_hour": 100}) as engine:
        fault.teach(engine, times=2)
        fill(engine, int(size * TICKETS), len(hosts))

        def run(*argv):
            subprocess.run(argv, env=engine.env, capture_output=True, check=True)

        for number in range(ROUNDS):
            log = folder / "report.log"
            log.write_text(log_text(int(size * LOG_BYTES), number))
            for name, arguments in commands(engine, fault, log, number):
                if only is None or name in only:
                    times[BARE].append(timed(run, sys.executable, "-c", "pass"))
                    times[name].append(timed(run, AUTOFIX, *arguments))
    return {name: median(taken) for name, taken in times.items()}


def commands(engine, fault, log, number):
    """Lazily, so that what a command needs is made just before it, and is not timed."""
    yield "--help", ["--help"]
    yield "engine status", ["engine", "status"]
    yield "list", ["list"]
    yield "list --search", ["list", "--search", "queue"]
    yield "show", ["show", "T-1"]
    fault.flag.touch()
    yield "submit --wait, a known fault fixed", ["submit", fault.text, "--host=web-1", "--wait"]

    waiting = engine.report(f"cron job nightly-{chr(ord('a') + number)} is dead").id
    yield "claim", ["claim", waiting]
    yield "run", ["run", waiting, "uptime"]
    yield "approve --wait", ["approve", waiting, "--command=true", "--wait"]
    yield "report ID", ["report", waiting]

    yield "submit --file --wait", ["submit", "--file", log, f"--host=web-{number}", "--wait"]
    yield "show, of that log", ["show", engine.client.tickets().tickets[0].id]
    yield "diagnose", ["diagnose", fault.text]
    yield "diagnose --file", ["diagnose", "--file", log]
    yield "signature", ["signature", fault.text]
    yield "policy check", ["policy", "check", "sudo systemctl restart nginx"]
    yield "runbooks", ["runbooks"]
    yield "memory export", ["memory", "export"]
    yield "report --since", ["report", "--since", "12h"]
    yield "audit search", ["audit", "search", "uptime"]
    yield "audit verify", ["audit", "verify"]
    yield "audit export", ["audit", "export"]
    yield "backup", ["backup", log.with_name("backup")]
    yield "hosts list", ["hosts", "list"]
    yield "hosts add", ["hosts", "add", f"db-{number}", "--group=prod"]


def fill(engine, tickets, hosts):
    alerts = [
        {
            "status": "firing",
            "labels": {
                "alertname": f"Backlog{number // hosts}",
                "instance": f"web-{number % hosts}",
            },
            "annotations": {"summary": "The queue is not draining"},
            "startsAt": "2027-01-01T00:00:00Z",
            "fingerprint": f"{number:016x}",
        }
        for number in range(tickets)
    ]
    status, _ = engine.http("POST", "/alerts/alertmanager", json.dumps({"alerts": alerts}).encode())
    assert status == 200
    eventually(lambda: not engine.client.overview().tickets[Status.TRIAGING], seconds=300)


def log_text(size, seed):
    line = "Jan  2 03:04:05 web-1 shop[877]: INFO GET /basket/{:09} answered in 12 ms\n"
    routine = "".join(line.format(seed * size + number) for number in range(size // len(line)))
    return f"{routine}Jan  2 03:04:06 web-1 shop[877]: ERROR cannot write the basket: disk full\n"
