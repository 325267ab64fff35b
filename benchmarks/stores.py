"""Intake rate and the time from a report to its verified fix, on SQLite and on PostgreSQL.

    python -m benchmarks.stores

Each set-up has the machine to itself in turn. Its engines share the cores with each other, the
senders, PostgreSQL (with fsync on) and sshd, so three engines show what sharing a queue costs, not
what three machines gain. The report is the warm one of latency.py, sent to each engine in turn.
"""

import argparse
import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.latency import Autofix, Job, timed
from tests.support.postgres import Postgres
from tests.support.shared_store import colleague
from tests.support.sshd import Sshd

BATCH = 100
SENDERS = 3


class Result(NamedTuple):
    alerts_a_second: float
    milliseconds: float


def alert(number):
    return {
        "status": "firing",
        "labels": {"alertname": "NginxDown", "instance": f"web-{number}:9100", "severity": "high"},
        "annotations": {"summary": "nginx is down"},
        "startsAt": "2027-01-02T03:00:00Z",
        "fingerprint": f"{number:016x}",
    }


def intake_rate(engines, alerts):
    """Each alert opens a ticket. The clock stops once the last is acknowledged."""

    def send(engine, body):
        status, reply = engine.http("POST", "/alerts/alertmanager", body)
        assert status == 200, reply

    batches = (range(alerts)[start : start + BATCH] for start in range(0, alerts, BATCH))
    bodies = [json.dumps({"alerts": list(map(alert, batch))}).encode() for batch in batches]
    before = engines[0].client.tickets().total
    with ThreadPoolExecutor(SENDERS) as senders:
        seconds = timed(lambda: list(senders.map(send, cycle(engines), bodies)))
    assert engines[0].client.tickets().total == before + alerts
    return alerts / seconds


def report_to_resolved(autofix, engines, jobs, rounds):
    """The median, in milliseconds. Each engine has one untimed turn first."""
    taken = []
    for engine in islice(cycle(engines), len(engines) + rounds):
        autofix.engine = engine
        taken.append(autofix.warm(Job(jobs)))
    return 1000 * median(taken[len(engines) :])


def move(engine, url):
    engine.stop()
    moved = engine.cli("store", "move", url)
    assert moved.returncode == 0, moved.stderr
    engine.configure(store={"url": url})
    engine.start()


def measure(on_postgresql, engine_count, alerts, rounds):
    with ExitStack() as stack:
        jobs = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stores-")))
        sshd = stack.enter_context(Sshd(jobs / "sshd"))
        url = on_postgresql and stack.enter_context(Postgres(fsync=True)).new_database()
        autofix = Autofix(stack, sshd, jobs)
        engines = [autofix.engine]
        if url:
            move(autofix.engine, url)
        engines += [stack.enter_context(colleague(engines[0])) for _ in range(engine_count - 1)]
        # The storm comes last, since its triage goes on after it is acknowledged.
        milliseconds = report_to_resolved(autofix, engines, jobs, rounds)
        return Result(intake_rate(engines, alerts), milliseconds)


def show(results):
    sqlite = results["SQLite"]
    print(f"{'':24}{'alerts/s':>10}{'/ SQLite':>10}{'resolved, ms':>16}{'/ SQLite':>10}")
    for name, (rate, milliseconds) in results.items():
        intake = f"{rate:10.0f}{rate / sqlite.alerts_a_second:10.2f}"
        print(f"{name:24}{intake}{milliseconds:16.1f}{milliseconds / sqlite.milliseconds:10.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--alerts", type=int, default=10_000, help=f"sent in batches of {BATCH}")
    parser.add_argument("--rounds", type=int, default=30, help="timed reports for each set-up")
    arguments = parser.parse_args()
    if min(sizes := (arguments.alerts, arguments.rounds)) < 1:
        parser.error("--alerts and --rounds must be at least 1")
    os.environ.pop("SSH_AUTH_SOCK", None)
    machine = f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    print(f"{arguments.alerts} alerts, {arguments.rounds} rounds, {machine}")
    show(
        {
            "SQLite": measure(False, 1, *sizes),
            "PostgreSQL, 1 engine": measure(True, 1, *sizes),
            "PostgreSQL, 3 engines": measure(True, 3, *sizes),
        }
    )


if __name__ == "__main__":
    main()
