"""No acknowledged report is lost, no command runs twice, and no ticket stays RUNNING."""

import random
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from autofix_tui.domain.errors import UnavailableError
from autofix_tui.domain.requests import Approval, TicketFilter
from autofix_tui.domain.runs import Outcome
from autofix_tui.domain.tickets import Status
from tests.support.engine import Engine, eventually
from tests.support.relay import Relay


class Tripwire:
    """A script that halts at its nth call, until the test lets it go on."""

    def __init__(self, folder):
        self.calls, self.door, self.script = folder / "calls", folder / "door", folder / "wire.sh"
        self.command = f"sh {self.script}"
        self.script.write_text("")

    def halt_at(self, call):
        self.script.write_text(
            f"echo >> {self.calls}; test $(wc -l < {self.calls}) = {call} || exit 0\n"
            f"while test ! -e {self.door}; do sleep 0.02; done"
        )
        return lambda: self.calls.exists() and len(self.calls.read_text()) == call


@pytest.mark.parametrize(
    ("call", "outcome", "runs"),
    [
        (1, Outcome.WORKED, 1),
        (2, Outcome.UNKNOWN, 0),
        (3, Outcome.UNKNOWN, 1),
        (4, Outcome.UNKNOWN, 1),
    ],
    ids=["in the gate's probe", "before the fix", "after the fix", "in the last probe"],
)
def test_the_engine_is_killed_at_each_step(engine, fault, tmp_path, call, outcome, runs):
    wire = Tripwire(tmp_path)
    fault.probe = f"{wire.command}; {fault.probe}"
    fault.fix = f"{wire.command}\n{fault.fix}\n{wire.command}"
    fault.teach(engine, times=2)
    halted = wire.halt_at(call)
    fault.flag.touch()
    ticket = engine.client.submit(fault.text, "web-1")
    eventually(halted)
    engine.kill()
    wire.door.touch()
    engine.start()

    assert (engine.settled(ticket).run.outcome, fault.runs) == (outcome, 2 + runs)
    assert engine.client.overview().lessons == 2 + (outcome is Outcome.WORKED)
    assert engine.client.verify_audit().sound


def test_the_engine_is_killed_at_random_moments_under_a_stream_of_reports(engine, tmp_path):
    engine.configure(gate={"max_hosts_per_runbook_per_hour": 10_000})
    text, ran, acknowledged = "nginx is down", tmp_path / "ran.log", {}
    for host in "web-1", "web-2":
        fix = f"echo {host} >> {ran}; touch {tmp_path}/{host}"
        engine.approve(engine.report(text, host), fix, probe=f"test -e {tmp_path}/{host}")

    def stream(hosts):
        with suppress(UnavailableError):
            for host in hosts:
                acknowledged[host] = engine.client.submit(text, host)
                time.sleep(0.02)

    hosts, chance = (f"web-{number}" for number in range(10, 10_000)), random.Random(4)
    with ThreadPoolExecutor(1) as pool:
        for _ in range(5):
            streaming, before = pool.submit(stream, hosts), len(acknowledged)
            eventually(lambda before=before: len(acknowledged) > before)
            time.sleep(chance.uniform(0.05, 0.4))
            engine.kill()
            streaming.result()
            engine.start()

    eventually(lambda: not engine.client.tickets(TicketFilter("TRIAGING,RUNNING")).total)
    assert all(engine.client.ticket(it.id).host == host for host, it in acknowledged.items())
    assert len(ran.read_text().split()) == len(set(ran.read_text().split()))
    assert engine.client.verify_audit().sound


def test_a_dropped_connection_leaves_the_outcome_to_a_person(ssh_server, fault, tmp_path):
    wire, config = Tripwire(tmp_path), tmp_path / "ssh_config"
    with Relay(ssh_server.port) as relay:
        alias = f"[127.0.0.1]:{ssh_server.port}"
        config.write_text(ssh_server.client_config(Port=relay.port, HostKeyAlias=alias))
        with Engine(config) as engine:
            ticket, halted = fault.strike(engine), wire.halt_at(1)
            engine.client.approve(
                ticket.id, Approval((f"{wire.command}; {fault.fix}",), fault.probe)
            )
            eventually(halted)
            relay.cut()
            ticket = engine.settled(ticket)
            assert (ticket.status, ticket.run.outcome) == (Status.PENDING_HITL, Outcome.UNKNOWN)
            wire.door.touch()
            assert eventually(lambda: fault.runs) == 1
            assert engine.client.overview().lessons == 0


@contextmanager
def no_room_to_write(engine):
    """Every write of the engine's fails, as on a full disk, with no need of root."""
    before = resource.prlimit(engine.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(engine.process.pid, resource.RLIMIT_FSIZE, (0, before[1]))
    yield
    resource.prlimit(engine.process.pid, resource.RLIMIT_FSIZE, before)


def test_on_a_full_disk_nothing_is_acknowledged_or_started_and_all_recovers(
    engine, fault, tmp_path
):
    wire, waiting = Tripwire(tmp_path), engine.report("redis is down", "web-2")
    running, halted = fault.strike(engine), wire.halt_at(1)
    engine.client.approve(running.id, Approval((wire.command, fault.fix), fault.probe))
    eventually(halted)
    with no_room_to_write(engine):
        with pytest.raises(UnavailableError, match="cannot be used"):
            engine.client.submit("nginx is down")
        with pytest.raises(UnavailableError):
            engine.approve(waiting, f"touch {tmp_path}/started")
        wire.door.touch()
        eventually(lambda: fault.runs)
        assert engine.client.tickets().total == 2

    assert engine.settled(running).run.verified
    assert engine.report("nginx is down").status is Status.PENDING_HITL
    assert (fault.runs, (tmp_path / "started").exists()) == (1, False)
    assert engine.client.verify_audit().sound


@pytest.mark.parametrize(
    ("command", "outcome", "said"),
    [
        ("sleep 60", Outcome.FAILED, ""),
        ("yes endless", Outcome.FAILED, "endless"),
        ("head -c 300000 /dev/urandom; echo done", Outcome.WORKED, "done"),
        ("echo data | tee /dev/full", Outcome.FAILED, "No space left"),
    ],
)
def test_a_command_that_misbehaves_ends_within_its_limits(engine, command, outcome, said):
    never_ends = command.startswith(("sleep", "yes"))
    engine.configure(ssh={"command_seconds": 2 if never_ends else 60, "output_bytes": 4096})
    ticket = engine.approve(engine.report("nginx is down"), command, confirm_host="web-1")
    [output] = [event.step.result.output for event in ticket.reasoning if event.step]
    assert (ticket.run.outcome, said in output, len(output) < 5000) == (outcome, True, True)
