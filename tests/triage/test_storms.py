"""One approval for one fault on many hosts."""

from autofix_tui.domain.requests import TicketFilter
from autofix_tui.domain.tickets import Status

TEXT = "nginx: worker_connections are not enough"


def storm(engine, folder, size):
    tickets = []
    for host in (f"web-{number}" for number in range(1, size + 1)):
        (folder / host).touch()
        tickets.append(engine.report(TEXT, host))
    return tickets


def approve_all(engine, folder, script):
    (folder / "fix.sh").write_text(f"echo $1 >> {folder}/order\n{script}\n")
    fix, probe = f"sh {folder}/fix.sh web-1", f"test ! -e {folder}/web-1"
    done = engine.cli("approve", "T-1", "-c", fix, "--probe", probe, "--storm", "--wait")
    return done, (folder / "order").read_text().split()


def test_one_host_goes_first_the_rest_follow_and_it_counts_once(engine, tmp_path):
    tickets = storm(engine, tmp_path, 12)
    staging = engine.report(TEXT, "stage-1")
    assert engine.client.tickets(TicketFilter(storm=tickets[0].storm)).total == 12

    done, order = approve_all(engine, tmp_path, f"rm {tmp_path}/$1")
    assert (done.returncode, "Then, for T-12, on web-12" in done.stderr) == (0, True)
    assert (order[0], sorted(order)) == ("web-1", sorted(ticket.host for ticket in tickets))
    first, *rest = (engine.client.ticket(ticket.id).run for ticket in tickets)
    assert all(run.verified and run.started_at > first.ended_at for run in rest)
    assert engine.client.ticket(staging.id).attempts == 0
    assert engine.client.diagnose(TEXT).confidence == 0.78


def test_a_failure_on_the_first_host_stops_the_rest(engine, tmp_path):
    storm(engine, tmp_path, 4)
    done, order = approve_all(engine, tmp_path, "exit 1")
    assert (done.returncode, order) == (1, ["web-1"])
    left = engine.client.ticket("T-4")
    assert (left.status, left.attempts) == (Status.PENDING_HITL, 0)
    assert any("not seen to work on T-1" in event.message for event in left.reasoning)


def test_an_approval_covers_no_ticket_outside_its_storm(engine, tmp_path):
    storm(engine, tmp_path, 1)
    other = engine.report("redis is down", "web-2")
    plan = {"host": "web-2", "commands": ["true"]}
    body = {
        "commands": ["true"],
        "companions": [{"ticket_id": other.id, "plan": plan, "attempts": 0}],
    }
    assert engine.http("POST", "/tickets/T-1/approve", body)[0] == 400
    assert engine.client.ticket("T-1").attempts == 0


def test_a_first_host_that_was_healthy_anyway_proves_nothing(engine, tmp_path):
    storm(engine, tmp_path, 3)
    (tmp_path / "web-1").unlink()
    assert approve_all(engine, tmp_path, f"rm -f {tmp_path}/$1")[1] == ["web-1"]


def test_a_ticket_whose_last_run_is_unknown_is_left_out(engine, tmp_path):
    tickets = storm(engine, tmp_path, 3)
    engine.approve(tickets[1], "true", probe="no-such-probe")
    done, order = approve_all(engine, tmp_path, f"rm {tmp_path}/$1")
    assert (order, "T-2 is left out" in done.stderr) == (["web-1", "web-3"], True)
