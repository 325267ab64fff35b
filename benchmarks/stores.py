"""SQLite and PostgreSQL.

Each set-up has the machine to itself in turn. Its engines share the cores with each other, the
senders, PostgreSQL (with fsync on) and sshd, so three engines show what sharing a queue costs, not
what three machines gain. The report is the warm one of latency.py, sent to each engine in turn.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, islice
from statistics import median

from benchmarks.alerts import BATCH, batch_of
from benchmarks.fixing import Autofix, Job, workshop
from benchmarks.measuring import timed
from benchmarks.table import Figure
from tests.support.postgres import Postgres
from tests.support.shared_store import colleague

FAULTS, SENDERS, ROUNDS = 100, 3, 21


def intake_rate(engines):
    """Each alert opens a ticket. The clock stops once the last is acknowledged."""

    def send(engine, body):
        status, reply = engine.http("POST", "/alerts/alertmanager", body)
        assert status == 200, reply

    bodies = [batch_of(fault).encode() for fault in range(FAULTS)]
    before = engines[0].client.tickets().total
    with ThreadPoolExecutor(SENDERS) as senders:
        seconds = timed(lambda: list(senders.map(send, cycle(engines), bodies)))
    assert engines[0].client.tickets().total == before + FAULTS * BATCH
    return FAULTS * BATCH / seconds


def report_to_resolved(autofix, engines, jobs):
    """Each engine has one untimed turn first."""
    taken = []
    for engine in islice(cycle(engines), len(engines) + ROUNDS):
        autofix.engine = engine
        taken.append(autofix.warm(Job(jobs)))
    return median(taken[len(engines) :])


def move(engine, url):
    engine.stop()
    moved = engine.cli("store", "move", url)
    assert moved.returncode == 0, moved.stderr
    engine.configure(store={"url": url})
    engine.start()


def measure(on_postgresql, engine_count):
    with ExitStack() as stack:
        jobs, sshd = workshop(stack)
        url = on_postgresql and stack.enter_context(Postgres(fsync=True)).new_database()
        autofix = Autofix(stack, sshd, jobs)
        engines = [autofix.engine]
        if url:
            move(autofix.engine, url)
        engines += [stack.enter_context(colleague(engines[0])) for _ in range(engine_count - 1)]
        # The storm comes last, since its triage goes on after it is acknowledged.
        return report_to_resolved(autofix, engines, jobs), intake_rate(engines)


def figures(options):
    sqlite_seconds, sqlite_rate = measure(False, 1)
    for engines, name in (1, "one engine"), (3, "three engines"):
        seconds, rate = measure(True, engines)
        yield Figure(f"Alerts stored, PostgreSQL, {name}", rate, "/s", ("SQLite", sqlite_rate))
        yield Figure(
            f"Report to resolved, PostgreSQL, {name}", seconds, "s", ("SQLite", sqlite_seconds)
        )
