"""A success is withdrawn if it does not hold."""

from autofix_tui.domain.clock import now
from autofix_tui.domain.lessons import Kind
from autofix_tui.domain.tickets import Status
from tests.support.engine import eventually, steps


def test_a_relapse_is_found_with_no_new_report_even_if_the_hold_ran_out_in_a_restart(engine, fault):
    engine.configure(gate={"hold_minutes": 0.08})
    ticket = fault.teach(engine)
    engine.kill()
    fault.flag.touch()
    eventually(lambda: now() > ticket.hold_until)
    engine.start()
    ticket = engine.until(ticket, Status.PENDING_HITL)
    assert "did not hold" in ticket.summary
    assert steps(ticket)[-2:] == [("probe", 1), ("probe", 1)]
    assert ticket.timeline[-1].kind is Kind.DID_NOT_HOLD
    assert ticket.proposal is None
    reason = ticket.diagnosis.avoid[0].reason
    assert reason.startswith("Worked 0 times, did not hold 1 time. Last held for only")


def test_a_new_report_and_one_failing_probe_are_a_relapse(engine, fault):
    engine.configure(gate={"hold_minutes": 30})
    fault.teach(engine, "web-1")
    fault.teach(engine, "web-2")
    healed = fault.strike(engine, "web-3")
    assert healed.status is Status.RESOLVED_AUTONOMOUSLY

    again = fault.strike(engine, "web-3")
    assert (again.status, fault.runs) == (Status.PENDING_HITL, 3)
    assert "did not hold 1 time" in again.diagnosis.avoid[0].reason
    assert engine.client.ticket(healed.id).status is Status.PENDING_HITL

    engine.approve(again, f"rm -f {fault.flag}", probe=fault.probe)
    assert engine.client.ticket(healed.id).status is Status.RESOLVED_ELSEWHERE


def test_an_alert_that_lingers_after_a_real_fix_is_no_relapse(engine, fault):
    engine.configure(gate={"hold_minutes": 30})
    fixed = fault.teach(engine)
    assert engine.report(fault.text).diagnosis.avoid == ()
    assert engine.client.ticket(fixed.id).status is Status.RESOLVED_AND_LEARNED


def test_a_fix_that_holds_is_left_alone_afterwards(engine, fault):
    engine.configure(gate={"hold_minutes": 0.01})
    fixed = fault.teach(engine)
    eventually(lambda: engine.client.ticket(fixed.id).hold_until is None)
    assert engine.client.ticket(fixed.id).reasoning[-1].message.endswith("with no relapse.")
    assert fault.strike(engine).diagnosis.avoid == ()
    assert engine.client.ticket(fixed.id).status is Status.RESOLVED_AND_LEARNED
