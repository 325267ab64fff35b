"""A newcomer plays the demo by its hints."""

from autofix_tui.demo.acts import POOL, healed_itself
from autofix_tui.demo.hints import hint
from autofix_tui.domain.requests import Approval, Closing
from autofix_tui.domain.tickets import Status
from tests.support.engine import AUTOFIX, eventually
from tests.support.terminal import Terminal


def teach(terminal, fix, probe):
    terminal.wait_for(f"Press e, type “{fix}”, Tab, type “{probe}”")
    terminal.press("e")
    terminal.type(fix)
    terminal.press("Tab")
    terminal.type(probe)
    approve(terminal)


def approve(terminal):
    terminal.press("C-t")
    terminal.wait_for("Run on")
    terminal.press("y")


def go_to(terminal, news):
    terminal.wait_for(f"{news}. Press K")
    terminal.press("K")


def test_both_acts_in_a_terminal_leave_nothing_behind(tmp_path, temporary):
    users_own = ("HOME", "AUTOFIX_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
    env = dict.fromkeys(users_own, str(tmp_path)) | {"TMPDIR": str(temporary)}
    env |= {"COLUMNS": "200", "LINES": "50"}  # So that no hint is wrapped.
    with Terminal([*AUTOFIX, "demo"], env=env, size=(200, 50)) as terminal:
        terminal.wait_for("No match")
        teach(terminal, "poolctl reset", "poolctl check")
        go_to(terminal, "T-2 waits for you")
        terminal.wait_for("Confirm it")
        approve(terminal)
        go_to(terminal, "T-3 on db-3 healed itself, with nobody asked")
        terminal.wait_for("RESOLVED_AUTONOMOUSLY")

        go_to(terminal, "T-4 waits for you")
        teach(terminal, "payctl restart", "payctl check")
        terminal.wait_for("The fix did not hold")
        terminal.wait_for("Avoid payctl restart")
        terminal.wait_for("make the fix “payctl rollback”")
        terminal.press("e", "C-u")
        terminal.type("payctl rollback")
        approve(terminal)
        terminal.wait_for("Fixed and verified")
        terminal.wait_for("that is the whole loop")
        terminal.press("q")
        assert terminal.wait_for_exit() == 0
    assert [*tmp_path.iterdir(), *temporary.iterdir()] == []


def shown(client, ticket):
    tickets = client.tickets().tickets
    return hint(tickets, client.ticket(ticket.id), tickets)


def run(client, ticket, fix, probe):
    client.approve(ticket.id, Approval((fix,), probe))
    return client.ticket(ticket.id, wait=30)


def after(client, ticket):
    eventually(lambda: client.tickets().tickets[0].id != ticket.id)
    return client.ticket(client.tickets().tickets[0].id, wait=30)


def test_the_story_survives_every_slip(client):
    dismissed = client.ticket("T-1", wait=30)
    client.close(dismissed.id, Closing())
    assert "report the fault again" in shown(client, dismissed)

    ticket = after(client, dismissed)
    assert ticket.host == dismissed.host
    assert "Press K" in shown(client, dismissed)
    assert "A filter hides it" in hint([ticket], None, listed=[])

    run(client, ticket, "poolctl rest", POOL.probe)
    assert "That did not fix it" in shown(client, ticket)
    run(client, ticket, POOL.fix, "poolctl chek")
    assert "The probe could not run" in shown(client, ticket)
    assert run(client, ticket, POOL.fix, "").status is Status.RESOLVED_AND_LEARNED
    assert "earned no trust" in shown(client, ticket)

    ticket = after(client, ticket)
    assert f"with the probe “{POOL.probe}”" in shown(client, ticket)
    assert run(client, ticket, POOL.fix, POOL.probe).run.verified

    ticket = after(client, ticket)
    assert "Confirm it" in shown(client, ticket)
    client.set_paused(True)
    assert run(client, ticket, POOL.fix, POOL.probe).run.verified

    ticket = after(client, ticket)
    assert "p resumes" in shown(client, ticket)
    client.set_paused(False)
    eventually(lambda: healed_itself(client.ticket(ticket.id)))
    assert "healed itself" in shown(client, ticket)
