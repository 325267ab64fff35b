"""Brakes hold a trusted runbook back, survive a restart, and let go when they lift."""

from datetime import timedelta

import pytest

from autofix_tui.domain.clock import now
from autofix_tui.domain.requests import Closing
from autofix_tui.domain.runs import Outcome
from autofix_tui.domain.tickets import Status
from tests.support.engine import Fault, eventually, unmet

HEALED = Status.RESOLVED_AUTONOMOUSLY


@pytest.fixture
def runbook(engine, fault):
    fault.teach(engine, times=2)
    return engine.client.runbooks().runbooks[0].id


def braked(ticket):
    assert (ticket.status, ticket.held_by_brake) == (Status.PENDING_HITL, True)
    return unmet(ticket)["No brake"]


def test_the_pause_survives_a_restart_and_lets_go_on_resume(engine, fault, runbook):
    engine.client.set_paused(True)
    before = fault.strike(engine)
    engine.restart()
    assert "paused" in braked(engine.client.ticket(before.id))
    engine.client.set_paused(False)
    assert engine.until(before, HEALED).run.verified


def test_a_value_that_a_later_report_contradicts_is_not_run_when_the_brake_lifts(engine, fault):
    def locked_by(pid):
        fault.text = f"lock on table orders held by pid {pid}"
        return fault.strike(engine)

    for pid in 4312, 5521:
        engine.approve(locked_by(pid), f"echo {pid}; {fault.fix}", probe=fault.probe)
    engine.client.set_paused(True)
    ticket = locked_by(6001)
    assert braked(ticket)
    assert locked_by(6002).id == ticket.id
    engine.client.set_paused(False)
    eventually(lambda: not engine.client.ticket(ticket.id).held_by_brake)
    assert "6001 and 6002" in unmet(engine.settled(ticket))["Safe commands"]
    assert fault.runs == 2


def test_a_ticket_that_more_than_a_brake_held_is_not_gated_again(engine, fault):
    engine.client.set_paused(True)
    untrusted = fault.strike(engine, "web-2")
    fault.teach(engine, times=2)
    held = fault.strike(engine, "web-3")
    engine.client.ticket(untrusted.id)
    engine.client.set_paused(False)
    engine.until(held, HEALED)
    assert (engine.client.ticket(untrusted.id).attempts, fault.runs) == (0, 3)


@pytest.mark.parametrize("correction", ["pause", "never-automatic"])
def test_a_runbook_can_be_stopped_and_resumed(engine, fault, runbook, correction):
    engine.client.correct_runbook(runbook, correction)
    ticket = fault.strike(engine)
    assert correction.replace("-", " ") in braked(ticket)
    engine.client.correct_runbook(runbook, "resume")
    engine.until(ticket, HEALED)


def test_a_claim_holds_a_ticket_until_it_is_released(engine, fault, runbook):
    engine.client.set_paused(True)
    ticket = fault.strike(engine)
    engine.client.claim(ticket.id)
    engine.client.set_paused(False)
    eventually(lambda: engine.client.ticket(ticket.id).summary.startswith("The ticket is claimed"))
    engine.client.release(ticket.id)
    engine.until(ticket, HEALED)


def test_a_claim_expires(engine):
    engine.configure(gate={"claim_minutes": 0.005})
    ticket = engine.client.claim(engine.report("nginx is down").id)
    assert ticket.claimant(ticket.updated_at) == engine.client.overview().you
    assert ticket.claimant(ticket.updated_at + timedelta(seconds=1)) is None


def test_a_maintenance_window_brakes_its_groups(engine, fault, runbook):
    window = {"start": now() - timedelta(hours=1), "end": now() + timedelta(hours=1)}
    engine.configure(maintenance=[window | {"groups": ["prod"], "reason": "kernel upgrade"}])
    ticket = fault.strike(engine)
    assert "kernel upgrade" in braked(ticket)
    engine.configure(maintenance=[window | {"groups": ["staging"]}])
    engine.until(ticket, HEALED)


def test_a_broken_config_brakes_everything_and_loses_no_report(engine, fault, runbook):
    engine.paths.config.write_text(engine.paths.config.read_text().replace('"auto"', '"aks"'))
    ticket = fault.strike(engine)
    assert "hosts[0].autonomy" in braked(ticket)
    engine.configure()
    engine.until(ticket, HEALED)


def test_a_hosts_budget_covers_all_runbooks_and_stops_no_engineer(engine, fault, runbook, tmp_path):
    (tmp_path / "other").mkdir()
    other = Fault(tmp_path / "other", "postfix: mail queue is stuck, relay refused")
    other.teach(engine, times=2)
    engine.configure(gate={"max_runs_per_host_per_hour": 1})
    assert fault.strike(engine).status is HEALED
    engine.restart()
    ticket = other.strike(engine)
    assert "web-1 has used its budget" in braked(ticket)
    assert engine.approve(ticket, other.fix).status is Status.RESOLVED_AND_LEARNED


def test_a_fix_that_is_needed_again_and_again_asks_unless_it_is_routine(engine, fault, runbook):
    engine.configure(gate={"max_runs_per_host_per_hour": 10})
    assert [fault.strike(engine).status for _ in range(3)] == [HEALED] * 3
    ticket = fault.strike(engine)
    assert "masking a cause" in braked(ticket)
    assert engine.client.runbook(runbook).flags == ("masking a cause on web-1",)
    engine.client.correct_runbook(runbook, "routine")
    engine.until(ticket, HEALED)


class Fleetwide(Fault):
    """One fault on many hosts, each with a flag of its own."""

    def __init__(self, engine, folder):
        super().__init__(folder)
        self.engine, self.folder, self.script = engine, folder, folder / "fix.sh"
        self.works(f"rm -f {folder}/$1")
        for host in "web-1", "web-2":
            (folder / host).touch()
            fix, probe = f"sh {self.script} {host}", f"test ! -e {folder}/{host}"
            assert engine.approve(engine.report(self.text, host), fix, probe=probe).run.verified
        self.tally.unlink()

    def works(self, script):
        self.script.write_text(f"echo $1 >> {self.tally}\n{script}\n")

    def storm(self, size):
        hosts = [f"web-{number}" for number in range(10, 10 + size)]
        for host in hosts:
            (self.folder / host).touch()
        return [self.engine.client.submit(self.text, host) for host in hosts]


def test_one_host_goes_first_and_the_rest_follow_within_the_budget(engine, tmp_path):
    engine.configure(gate={"max_hosts_per_runbook_per_hour": 5})
    fault = Fleetwide(engine, tmp_path)
    fault.works(f"sleep 0.3; rm -f {tmp_path}/$1")
    tickets = [engine.settled(ticket) for ticket in fault.storm(8)]
    first, *rest = sorted((t.run for t in tickets if t.run), key=lambda run: run.started_at)
    assert all(run.started_at >= first.ended_at and run.verified for run in rest)
    assert (len(rest), fault.runs) == (4, 5)
    assert all("its budget" in braked(ticket) for ticket in tickets if not ticket.run)


def test_the_first_hosts_failure_stops_the_rest_and_is_one_lesson(engine, tmp_path):
    fault = Fleetwide(engine, tmp_path)
    fault.works("sleep 0.3; exit 1")
    assert {engine.settled(ticket).status for ticket in fault.storm(8)} == {Status.PENDING_HITL}
    assert (fault.runs, engine.client.overview().lessons) == (1, 3)


def test_an_inconclusive_run_stops_the_rest_until_a_person_has_looked(engine, tmp_path):
    fault = Fleetwide(engine, tmp_path)
    fault.works("sleep 60")
    tickets = fault.storm(3)
    eventually(lambda: fault.runs)
    [first] = [t for t in tickets if engine.client.ticket(t.id).status is Status.RUNNING]
    assert engine.settled(engine.client.cancel(first.id)).run.outcome is Outcome.CANCELLED
    rest = [engine.settled(ticket) for ticket in tickets if ticket is not first]
    assert all(first.id in braked(ticket) for ticket in rest)

    fault.works(f"rm -f {tmp_path}/$1")
    engine.client.close(first.id, Closing(fixed_elsewhere=True))
    engine.restart()
    assert all(engine.until(ticket, HEALED) for ticket in rest)


@pytest.mark.parametrize("change", ["pause", "forget", "dismiss", "config"])
def test_what_changes_during_the_probe_still_stops_the_run(engine, fault, tmp_path, change):
    door, probing = tmp_path / "door", tmp_path / "probing"
    door.touch()
    fault.probe = f"touch {probing}; while test ! -e {door}; do sleep 0.02; done; {fault.probe}"
    fault.teach(engine, times=2)
    for path in door, probing:
        path.unlink()
    fault.flag.touch()
    ticket = engine.client.submit(fault.text, "web-1")
    eventually(probing.exists)
    {
        "pause": lambda: engine.client.set_paused(True),
        "forget": lambda: engine.client.correct_runbook(
            engine.client.runbooks().runbooks[0].id, "forget"
        ),
        "dismiss": lambda: engine.client.close(ticket.id, Closing()),
        "config": lambda: engine.configure(hosts=[{"match": ["web-*"], "group": "prod"}]),
    }[change]()
    door.touch()
    # The host's turn is free again only once the gate has had its say.
    engine.approve(engine.report("nginx is down"), "true")
    assert (engine.settled(ticket).attempts, fault.runs) == (0, 2)
