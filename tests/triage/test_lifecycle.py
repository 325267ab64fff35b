"""A fault's way from a cold start to healing itself."""

from autofix_tui.domain.lessons import Kind
from autofix_tui.domain.tickets import Status
from tests.support.engine import steps


def test_a_fault_is_taught_confirmed_and_then_heals_itself(engine, fault):
    first = fault.strike(engine)
    assert (first.status, first.diagnosis.match) == (Status.PENDING_HITL, None)

    first = engine.approve(first, fault.fix, probe=fault.probe, note="A report job leaks sessions.")
    assert first.status is Status.RESOLVED_AND_LEARNED
    assert steps(first) == [("probe", 1), ("fix", 0), ("probe", 0)]

    second = fault.strike(engine, "web-2")
    assert second.status is Status.PENDING_HITL
    assert (second.diagnosis.match.ref, second.diagnosis.match.similarity) == (first.id, 1)
    assert 0.72 <= second.diagnosis.confidence <= 0.8
    assert "A report job leaks sessions." in second.diagnosis.root_cause
    assert steps(second) == []
    assert engine.approve(second, fault.fix).run.verified

    third = fault.strike(engine, "web-3")
    assert third.status is Status.RESOLVED_AUTONOMOUSLY
    assert third.diagnosis.confidence >= 0.85
    assert [check.passed for check in third.gate] == [True] * 6
    assert steps(third) == [("probe", 1), ("fix", 0), ("probe", 0)]
    assert (fault.runs, fault.flag.exists()) == (3, False)

    assert [moment.kind for moment in third.timeline] == [Kind.WORKED] * 3
    trust = [moment.trust for moment in third.timeline]
    assert trust[0] < 0.85 < trust[1] < trust[2] < 1
