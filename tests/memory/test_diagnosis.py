"""What memory advises, and how it is corrected and moved."""

import json
from pathlib import Path

import pytest

from autofix_tui.domain.errors import ConflictError, InvalidInputError, NotFoundError
from autofix_tui.domain.requests import FixTried, MatchVerdict, RunbookEdit, RunbookFilter
from autofix_tui.domain.tickets import Status
from tests.support.engine import Engine, unmet

TIMEOUTS = "payments-api is timing out and returning 504 errors"
LOOK_ALIKE = TIMEOUTS.replace("504", "502")


def teach(engine, *records):
    lines = (json.dumps({"text": TIMEOUTS} | record) for record in records)
    return engine.client.import_file("past.jsonl", "\n".join(lines).encode())


def commands(advice):
    return [each.command for each in advice]


def test_up_to_three_fixes_come_in_order_of_their_record(engine):
    tried = ["a", "b", "b", "b", "c", "c", "d"]
    teach(engine, *({"id": f"r{n}", "fix": f"/opt/fix-{name}"} for n, name in enumerate(tried)))
    diagnosis = engine.client.diagnose(TIMEOUTS)
    assert commands(diagnosis.fixes) == ["/opt/fix-b", "/opt/fix-c", "/opt/fix-d"]
    assert diagnosis.fixes[0].reason.startswith("Worked 3 times (0 verified).")
    assert diagnosis.match.ref == "r0"
    assert diagnosis.confidence < 0.72


def test_avoid_covers_the_same_action_however_it_is_spelt(engine):
    teach(
        engine,
        {"id": "1", "fix": "sudo systemctl restart payments-api"},
        {"id": "2", "fix": "service payments-api restart"},
        {"id": "3", "fix": "systemctl restart refund-handler"},
        {"id": "4", "fix": "kubectl rollout restart deployment/payments-api", "worked": False},
    )
    diagnosis = engine.client.diagnose(TIMEOUTS)
    assert commands(diagnosis.fixes) == ["systemctl restart refund-handler"]
    [avoided] = diagnosis.avoid
    assert avoided.reason.startswith(
        "Worked 2 times (0 verified), failed 1 time. Last failed on 20"
    )
    assert commands(engine.client.diagnose(LOOK_ALIKE).avoid) == [avoided.command]


def test_without_memory_there_is_no_match(engine):
    teach(engine, {"id": "1", "fix": "/opt/fix"})
    comparison = engine.client.compare(TIMEOUTS)
    assert comparison.with_memory.match.ref == "1"
    assert comparison.without_memory == engine.client.diagnose(TIMEOUTS, memory=False)
    assert comparison.without_memory.match is None
    assert all(fix.source == "textbook" for fix in comparison.without_memory.fixes)


def test_a_confirmed_wording_is_known_from_then_on_but_earns_its_own_trust(engine, fault):
    fault.text = TIMEOUTS
    fault.teach(engine, times=2)
    fault.text = LOOK_ALIKE
    ticket = fault.strike(engine, "web-2")
    assert not ticket.diagnosis.match.same_fault
    engine.client.judge_match(ticket.id, MatchVerdict(same_fault=True))

    ticket = fault.strike(engine, "web-3")
    assert ticket.diagnosis.match.same_fault
    assert commands(ticket.diagnosis.fixes) == [fault.fix]
    assert (ticket.status, list(unmet(ticket))) == (Status.PENDING_HITL, ["Confidence"])


def test_taking_a_suggested_fix_confirms_the_match_and_keeps_its_avoid(engine, fault):
    teach(engine, {"id": "1", "fix": "/opt/bad", "worked": False}, {"id": "2", "fix": fault.fix})
    fault.text = LOOK_ALIKE
    fault.teach(engine)
    diagnosis = engine.client.diagnose(LOOK_ALIKE)
    assert (diagnosis.match.similarity, commands(diagnosis.avoid)) == (1, ["/opt/bad"])


def test_a_rejected_match_is_not_offered_again(engine):
    teach(engine, {"id": "1", "fix": "/opt/fix"})
    ticket = engine.report(LOOK_ALIKE)
    assert ticket.diagnosis.match.ref == "1"
    assert engine.client.judge_match(ticket.id, MatchVerdict(False)).diagnosis.match is None
    engine.restart()
    assert engine.client.diagnose(LOOK_ALIKE).match is None
    assert engine.client.diagnose(f"2026-03-02T09:14:07Z {LOOK_ALIKE}").match is None
    assert engine.client.diagnose(TIMEOUTS).match.ref == "1"
    with pytest.raises(ConflictError, match="very same"):
        engine.client.judge_match(engine.report(TIMEOUTS).id, MatchVerdict(False))


def test_retracting_a_lesson_takes_back_what_it_taught(engine, fault):
    fault.teach(engine, times=2)
    ticket = engine.report(fault.text)
    engine.client.record_outcome(ticket.id, FixTried(False, (fault.fix,)))
    first, _second, failure = engine.client.ticket(ticket.id).timeline
    engine.client.retract(failure.lesson_id[:8])
    assert engine.client.diagnose(fault.text).confidence > 0.85
    engine.client.retract(first.lesson_id)
    assert engine.client.diagnose(fault.text).confidence < 0.85


def test_a_forgotten_runbook_is_gone_and_starts_anew_when_taught_again(engine, fault):
    fault.teach(engine, times=2)
    [runbook] = engine.client.runbooks(RunbookFilter(search="POOL orders")).runbooks
    assert runbook.trust == {"prod": 0.922}
    engine.client.correct_runbook(runbook.id, "forget")
    assert engine.client.diagnose(fault.text).match is None
    with pytest.raises(NotFoundError):
        engine.client.runbook(runbook.id)
    fault.teach(engine)
    engine.restart()
    assert engine.client.runbook(runbook.id).trust == {"prod": 0.78}


def test_a_bad_edit_is_refused(engine, fault):
    fault.teach(engine)
    [runbook] = engine.client.runbooks().runbooks
    for commands, cause in [
        ((), "changes nothing"),
        (("echo «pod»",), "no slot «pod»"),
        (("mysql -u app -pS3cr3tValue9 -e 'FLUSH HOSTS'",), "holds a secret"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            engine.client.edit_runbook(runbook.id, RunbookEdit(commands))


def test_an_import_can_be_previewed_and_repeated(engine):
    data = b'{"id": "1", "text": "nginx is down", "fix": "/opt/fix"}\nnot json\n'
    preview = engine.client.import_file("past.jsonl", data, dry_run=True)
    assert (preview.added, commands(preview.preview)) == (1, ["/opt/fix"])
    assert "2" in preview.skipped[0].where
    assert engine.client.overview().lessons == 0
    assert engine.client.import_file("past.jsonl", data).added == 1
    again = engine.client.import_file("copy.jsonl", data)
    assert (again.added, again.already_known) == (0, 1)


def test_records_of_one_incident_count_once(engine):
    samples = Path(__file__).parent.parent / "history"
    for name in "jira-issues.csv", "pagerduty-incidents.csv", "2026-05-12-payments-api-504.md":
        engine.client.import_file(name, next(samples.rglob(name)).read_bytes())
    [restart] = [
        avoided
        for avoided in engine.client.diagnose(TIMEOUTS).avoid
        if "restart" in avoided.command and "payments-api" in avoided.command
    ]
    assert "failed 1 time." in restart.reason


def test_export_and_import_lose_nothing_and_a_file_alone_runs_nothing(engine, fault, ssh_server):
    teach(engine, {"id": "1", "fix": "/opt/bad", "worked": False}, {"id": "2", "fix": "/opt/old"})
    engine.client.judge_match(engine.report(LOOK_ALIKE).id, MatchVerdict(False))
    old = engine.client.diagnose(TIMEOUTS).fixes[0].runbook_id
    engine.client.correct_runbook(old, "forget")
    fault.teach(engine, times=2)
    exported = b"".join(engine.client.export_memory())

    with Engine(ssh_server.config) as other:
        assert other.client.import_file("memory.jsonl", exported).skipped == []
        assert b"".join(other.client.export_memory()) == exported
        for text in TIMEOUTS, LOOK_ALIKE, fault.text:
            assert other.client.diagnose(text) == engine.client.diagnose(text)

        ticket = fault.strike(other)
        assert "another engine" in unmet(ticket)["Confidence"]
        other.approve(ticket, fault.fix, probe=fault.probe)
        assert fault.strike(other).status is Status.RESOLVED_AUTONOMOUSLY


def test_an_export_lifts_no_brake_and_clears_no_failure_of_this_engine(engine, fault, ssh_server):
    fault.teach(engine, times=2)
    [runbook] = engine.client.runbooks().runbooks
    engine.client.correct_runbook(runbook.id, "never-automatic")
    engine.client.record_outcome(engine.report(fault.text).id, FixTried(False, (fault.fix,)))
    with Engine(ssh_server.config) as other:
        fault.teach(other)
        for correction in "pause", "resume", "forget":
            other.client.correct_runbook(runbook.id, correction)
        fault.teach(other, times=2)
        engine.client.import_file("theirs.jsonl", b"".join(other.client.export_memory()))
    assert list(unmet(fault.strike(engine, "web-2"))) == ["Confidence", "No brake"]


def test_a_runbook_that_was_edited_away_starts_with_no_trust_if_it_is_taught_again(engine, fault):
    fault.teach(engine, times=2)
    [old] = engine.client.runbooks().runbooks
    engine.client.edit_runbook(old.id, RunbookEdit(("/opt/better-fix",)))
    fault.teach(engine, "stage-1")
    assert engine.client.runbook(old.id).trust == {"prod": 0.5, "staging": 0.78}
    assert [moment.trust for moment in engine.client.runbook(old.id).lessons] == [0.5, 0.5, 0.78]
    assert fault.strike(engine).status is Status.PENDING_HITL
