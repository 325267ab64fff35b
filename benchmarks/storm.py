"""Two storms: 10,000 alerts at once, and one known fault on fifty hosts.

    python -m benchmarks.storm .venv-peers

The alerts come over TCP in Alertmanager's form, a batch for each group and several at a time.
The fifty faults are latency.py's job, beside Event-Driven Ansible (EDA) on the same burst.
Exits 1 if a target is missed.
"""

import argparse
import json
import os
import select
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from autofix_tui.domain.tickets import Status
from benchmarks.latency import Autofix, EventDrivenAnsible, Job, timed, why_no_eda
from tests.support.alertmanager import alert, answers, request
from tests.support.engine import Engine, eventually
from tests.support.sshd import Sshd, free_port

FAULTS, HOSTS_A_FAULT, SENDERS = 100, 100, 4
STORED_SECONDS = 4
BURST, BURST_TARGET = 50, 20
WORDING = [
    "/var/lib/data on {host} has {value}% space left",
    "{value}% of requests ended in 504 over 5m: upstream timed out (110: Connection timed out)",
    "Replication on {host} is {value} seconds behind",
    "OOM command not allowed when used memory > 'maxmemory' ({value} GB)",
]


def batch_of(fault):
    alerts = []
    for number in range(HOSTS_A_FAULT):
        host, labels = f"web-{number}", {"env": "prod", "job": "node", "severity": "warning"}
        each = alert(f"Fault{fault}", host, service=f"service-{fault}", **labels)
        wording = WORDING[fault % len(WORDING)]
        each["annotations"]["description"] = wording.format(host=host, value=fault + number / 100)
        alerts.append(each)
    return json.dumps({"status": "firing", "alerts": alerts, "truncatedAlerts": 0})


def cpu_seconds(engine):
    fields = Path(f"/proc/{engine.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def flood(folder):
    """Returns whether the target is met."""
    (folder / "token").write_text("storm")
    port, batches = free_port(), [batch_of(fault) for fault in range(FAULTS)]
    sources = {"alertmanager": {"token_file": str(folder / "token")}}

    def send(batch):
        headers = {"Authorization": "Bearer storm"}
        status, reply = request(port, "POST", "/api/v1/alerts/alertmanager", batch, headers)
        assert status == 200, reply
        return [ticket["id"] for ticket in json.loads(reply)["tickets"]]

    with (
        Engine(listener={"address": f"127.0.0.1:{port}"}, sources=sources) as engine,
        ThreadPoolExecutor(SENDERS) as senders,
    ):
        eventually(lambda: answers(port))
        began, cpu_before = time.perf_counter(), cpu_seconds(engine)
        replies = [senders.submit(send, batch) for batch in batches]
        replies[FAULTS // 2].result()
        critical = timed(engine.report, "FATAL payments: ledger is read-only", "db-1", "critical")
        listing = timed(engine.client.tickets)
        ids = [ticket for reply in replies for ticket in reply.result()]
        stored, cpu_stored = time.perf_counter() - began, cpu_seconds(engine) - cpu_before
        while engine.client.overview().tickets[Status.TRIAGING]:
            time.sleep(0.2)
        triaged, cpu_triaged = time.perf_counter() - began, cpu_seconds(engine) - cpu_before
        assert [ticket for again in senders.map(send, batches) for ticket in again] == ids
        assert len(set(ids)) == FAULTS * HOSTS_A_FAULT == engine.client.tickets().total - 1

    print(f"{len(ids)} alerts in {FAULTS} batches: none lost, and none doubled when sent again")
    print(f"  stored after {stored:.2f} s, with {cpu_stored:.2f} s of the engine's CPU")
    print(f"  triaged after {triaged:.2f} s, with {cpu_triaged:.2f} s")
    print(f"  in the middle, a critical ticket was filed and triaged in {1000 * critical:.0f} ms")
    print(f"  and a page of tickets took {1000 * listing:.0f} ms")
    return verdict(f"stored within {STORED_SECONDS} s", stored <= STORED_SECONDS)


def autofix_burst(autofix, jobs):
    engine = autofix.engine
    hosts = [next(autofix.hosts) for _ in range(BURST)]
    for host in hosts:
        engine.approve(engine.report("Warm the connection", host), "true")
    time.sleep(0.5)
    began, cpu_before = time.perf_counter(), cpu_seconds(engine)
    for ticket in [engine.client.submit(Job(jobs).report, host) for host in hosts]:
        settled = engine.settled(ticket)
        assert settled.status is Status.RESOLVED_AUTONOMOUSLY, settled.summary
    return time.perf_counter() - began, cpu_seconds(engine) - cpu_before


class ParallelEda(EventDrivenAnsible):
    """Its best case for a burst: by default it runs one playbook at a time."""

    def _write_files(self, sshd, job):
        super()._write_files(sshd, job)
        rulebook = self.folder / "rulebook.yml"
        [ruleset] = json.loads(rulebook.read_text())
        rulebook.write_text(json.dumps([ruleset | {"execution_strategy": "parallel"}]))


def eda_burst(eda, jobs):
    unfixed = {Job(jobs).name for _ in range(BURST)}
    for name in unfixed:
        assert request(eda.port, "POST", "/event", json.dumps({"job": name}))[0] == 200
    while unfixed:
        assert select.select([eda.probed], [], [], 120)[0], eda.log.read_text()
        unfixed -= set(eda.probed.read(1 << 16).decode().split())


def burst(folder, peers, rounds):
    """Returns whether the target is met."""
    with ExitStack() as stack:
        sshd = stack.enter_context(Sshd(folder / "sshd"))
        autofix = Autofix(stack, sshd, folder)
        walls, cpus = zip(*(autofix_burst(autofix, folder) for _ in range(rounds)), strict=True)
        ours = median(walls)
        print(f"{BURST} tickets on {BURST} warm hosts, median of {rounds}")
        print(f"  autofix: {ours:.2f} s, with {median(cpus):.2f} s of the engine's CPU")
        if reason := why_no_eda(peers):
            print(f"  EDA is left out, and the target not measured: {reason}.")
            return False
        eda = ParallelEda(stack, sshd, folder, peers.absolute())
        eda.fix(Job(folder))
        theirs = timed(eda_burst, eda, folder)
    print(f"  EDA, one burst: {theirs:.2f} s, which is {theirs / ours:.1f} times as long")
    return verdict(f"at most 1/{BURST_TARGET} of EDA's time", theirs / ours >= BURST_TARGET)


def verdict(target, met):
    print(f"  The target, {target}, is {'met' if met else 'MISSED'}.")
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peers", type=Path, help="a virtualenv that holds ansible-rulebook")
    parser.add_argument("--only", choices=["flood", "burst"])
    arguments = parser.parse_args()
    os.environ.pop("SSH_AUTH_SOCK", None)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory(prefix="storm-") as folder:
        met = [
            arguments.only == "burst" or flood(Path(folder)),
            arguments.only == "flood" or burst(Path(folder), arguments.peers, rounds=3),
        ]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
