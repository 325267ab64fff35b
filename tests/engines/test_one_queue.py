"""Several engines on one PostgreSQL."""

import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import psycopg
import pytest

from autofix_tui.domain.errors import UnavailableError
from autofix_tui.domain.events import Live
from autofix_tui.domain.requests import Approval, TicketFilter
from autofix_tui.domain.runs import Outcome
from autofix_tui.domain.tickets import Status
from tests.support.engine import Engine, eventually, unmet
from tests.support.postgres import Postgres
from tests.support.shared_store import colleague


@pytest.fixture
def store(postgresql):
    return {"url": postgresql.new_database()}


@pytest.fixture
def other(engine):
    with colleague(engine) as running:
        yield running


def alert(host, fingerprint):
    labels = {"alertname": "NginxDown", "instance": f"{host}:9100"}
    firing = {"status": "firing", "labels": labels, "annotations": {"summary": "nginx is down"}}
    return {"alerts": [firing | {"fingerprint": fingerprint, "startsAt": "2027-01-02T03:00:00Z"}]}


def test_one_memory_one_ticket_and_one_run(engine, other, fault):
    fault.teach(engine)
    fault.teach(other)
    fault.flag.touch()
    engine.client.set_paused(True)
    with ThreadPoolExecutor(8) as pool:
        filed = pool.map(lambda each: each.client.submit(fault.text, "web-2"), [engine, other] * 4)
    [ticket_id] = {ticket.id for ticket in filed}
    ticket = other.client.ticket(ticket_id, wait=30)
    assert (ticket.reports, "paused" in unmet(ticket)["No brake"]) == (8, True)

    other.client.set_paused(False)
    assert engine.until(ticket, Status.RESOLVED_AUTONOMOUSLY).attempts == 1
    assert fault.runs == 3
    assert all(each.client.verify_audit().sound for each in (engine, other))


def test_a_host_is_locked_across_engines(engine, other, tmp_path):
    alone = f"mkdir {tmp_path}/busy && sleep 0.3 && rmdir {tmp_path}/busy"
    tickets = {
        each: each.report(f"{name} is down") for each, name in [(engine, "a-1"), (other, "b")]
    }
    for each, ticket in tickets.items():
        each.client.approve(ticket.id, Approval((alone,)))
    assert [engine.settled(it).run.outcome for it in tickets.values()] == [Outcome.WORKED] * 2


def test_live_output_is_seen_and_a_run_cancelled_from_another_engine(engine, other):
    ticket, seen = engine.report("nginx is down"), other.client.overview().seq
    engine.client.approve(ticket.id, Approval(("while echo working; do sleep 0.1; done",)))
    live = next(
        item for item in other.client.follow(seen) if isinstance(item, Live) and item.output
    )
    assert (live.ticket_id, live.output[:8]) == (ticket.id, "working\n")
    assert other.settled(other.client.cancel(ticket.id)).run.outcome is Outcome.CANCELLED


def test_a_relapse_that_is_reported_to_another_engine_is_found(engine, other, fault):
    engine.configure(gate={"hold_minutes": 30})
    fixed = fault.teach(engine)
    assert fault.strike(other).diagnosis.avoid
    assert engine.client.ticket(fixed.id).status is Status.PENDING_HITL


def test_when_an_engine_dies_the_other_takes_over_and_repeats_nothing(engine, other, fault):
    fault.teach(engine, times=2)
    running = engine.report("redis is down", "web-2")
    engine.client.approve(running.id, Approval((f"echo ran >> {fault.tally}; sleep 30",)))
    eventually(lambda: fault.runs == 3)
    engine.client.set_paused(True)
    braked = fault.strike(engine, "web-3")
    engine.kill()

    assert other.settled(running).run.outcome is Outcome.UNKNOWN
    other.client.set_paused(False)
    assert other.until(braked, Status.RESOLVED_AUTONOMOUSLY)
    assert fault.runs == 4


def test_a_tail_that_is_cut_and_written_over_by_another_engine_shows(engine, other, store):
    other.stop()
    with psycopg.connect(store["url"], autocommit=True) as database:
        [(seen,)] = database.execute("SELECT max(seq) FROM events")
        engine.report("nginx is down")
        engine.stop()
        database.execute("DELETE FROM events WHERE seq > %s", [seen])
    other.start()
    for name in "redis", "postfix", "cron":
        other.report(f"{name} is down")
    engine.start()
    assert "written over" in engine.client.verify_audit().problem


def test_an_engine_with_another_audit_key_is_refused_and_told_what_to_copy(engine):
    engine.report("nginx is down")
    stranger = Engine(store=engine.settings["store"])
    assert "Copy audit.key" in stranger.cli("engine", "start").stderr
    stranger.__exit__()


def test_everything_moves_from_sqlite_and_back_through_a_backup(ssh_server, store, fault, tmp_path):
    with Engine(ssh_server.config) as engine:
        fault.teach(engine, times=2)
        before = engine.client.tickets().tickets, b"".join(engine.client.export_memory())
        assert "Stop it first" in engine.cli("store", "move", store["url"]).stderr
        engine.stop()
        assert "Moved 2 tickets" in engine.cli("store", "move", store["url"]).stderr
        engine.paths.store.unlink()

        engine.start()
        assert (engine.client.tickets().tickets, b"".join(engine.client.export_memory())) == before
        assert fault.strike(engine).status is Status.RESOLVED_AUTONOMOUSLY
        assert engine.client.verify_audit().sound
        assert engine.cli("backup", tmp_path / "backup").returncode == 0

    restored = Engine()
    assert restored.cli("restore", tmp_path / "backup").returncode == 0
    with restored:
        assert (restored.client.tickets().total, restored.client.verify_audit().sound) == (3, True)
        restored.stop()
        assert "holds a store already" in restored.cli("store", "move", store["url"]).stderr


def test_cut_off_it_starts_nothing_refuses_reports_says_so_and_recovers(
    ssh_server, fault, tmp_path
):
    with (
        Postgres() as server,
        Engine(ssh_server.config, store={"url": server.new_database()}) as engine,
    ):
        waiting, running, door = (
            fault.strike(engine),
            engine.report("redis is down"),
            tmp_path / "door",
        )
        engine.client.approve(
            running.id, Approval((f"while test ! -e {door}; do sleep 0.05; done",))
        )
        feed = engine.client.follow(engine.client.overview().seq - 1)
        next(feed)
        server.crash()
        with pytest.raises(UnavailableError):
            list(feed)
        assert engine.http("POST", "/tickets", {"text": "nginx is down"})[0] == 503
        assert "PostgreSQL" in engine.cli("engine", "status").stderr
        with pytest.raises(UnavailableError):
            engine.approve(waiting, fault.fix)

        server.come_back()
        eventually(lambda: engine.http("GET", "/overview")[0] == 200)
        door.touch()
        assert engine.settled(running).run.outcome is Outcome.WORKED
        assert engine.approve(waiting, fault.fix, probe=fault.probe).run.verified
        assert (fault.runs, engine.client.verify_audit().sound) == (1, True)


@pytest.mark.timeout(240)
def test_three_engines_under_duplicated_alerts_while_they_and_postgresql_are_killed(
    ssh_server, tmp_path
):
    chance, ran, acknowledged = random.Random(8), tmp_path / "ran.log", {}
    with ExitStack() as stack:
        server = stack.enter_context(Postgres())
        gate = {"max_hosts_per_runbook_per_hour": 10_000}
        first = Engine(ssh_server.config, store={"url": server.new_database()}, gate=gate)
        engines = [stack.enter_context(first)]
        engines += [stack.enter_context(colleague(first)) for _ in range(2)]
        for host in "web-1", "web-2":
            [ticket] = first.http("POST", "/alerts/alertmanager", alert(host, host))[1]["tickets"]
            fix = f"echo {host} >> {ran}; sleep 0.1; touch {tmp_path}/{host}"
            first.approve(
                first.client.ticket(ticket["id"]), fix, probe=f"test -e {tmp_path}/{host}"
            )

        def deliver(each, host):
            with suppress(OSError, UnavailableError):
                status, reply = each.http("POST", "/alerts/alertmanager", alert(host, host))
                if status == 200:
                    acknowledged.setdefault(host, set()).add(reply["tickets"][0]["id"])

        def stream():
            for host in (f"web-{number}" for number in range(10, 400)):
                if calm:
                    return
                list(senders.map(deliver, engines, [host] * 3))
                time.sleep(0.15)

        calm, senders = False, stack.enter_context(ThreadPoolExecutor(4))
        streaming = senders.submit(stream)
        for victim in chance.sample([*engines, server], 4):
            time.sleep(chance.uniform(0.5, 1.5))
            if victim is server:
                server.crash()
                server.come_back()
            else:
                os.kill(victim.process.pid, signal.SIGKILL)
                victim.restart()
        eventually(lambda: len(acknowledged) >= 10 and len(ran.read_text().split()) > 2, 90)
        calm = True
        streaming.result()

        eventually(lambda: all(each.http("GET", "/overview")[0] == 200 for each in engines))
        eventually(lambda: not first.client.tickets(TicketFilter("TRIAGING,RUNNING")).total, 90)
        stored = first.client.tickets(TicketFilter(limit=1000)).tickets
        assert len(stored) == len({ticket.host for ticket in stored})
        assert all(
            {(host, *ids)} <= {(it.host, it.id) for it in stored}
            for host, ids in acknowledged.items()
        )
        runs = ran.read_text().split()
        assert len(runs) == len(set(runs)) > 2
        assert all(each.client.verify_audit().sound for each in engines)
