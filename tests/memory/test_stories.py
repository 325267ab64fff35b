"""Counts that are carried on, lesson by lesson, equal a plain replay of the whole log."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import pytest
from msgspec.structs import replace

from autofix_tui.config.settings import MemorySettings
from autofix_tui.domain.lessons import FAILURES, OF_A_FIX, Kind, Lesson, Proof, Signer
from autofix_tui.domain.runbooks import Plan, Runbook
from autofix_tui.memory import stories
from autofix_tui.memory.fixes import Question
from autofix_tui.memory.ledger import Ledger, runbook_id
from autofix_tui.memory.memory import Memory
from autofix_tui.memory.recall import Recall
from autofix_tui.memory.story import Tally, in_sequence
from autofix_tui.memory.trust import Place, Standing
from autofix_tui.rules.actions import actions_of
from autofix_tui.rules.signatures import signature_of
from autofix_tui.rules.slots import bind, generalise

FRIEND, STRANGER = "a" * 64, "c" * 64
REPORTS = [signature_of(f"payments-api returns {code} errors") for code in (504, 502, 503)]
SIGNATURES = [report.text for report in REPORTS]
# On web-1 the first three are one action. On web-2 the third is another.
RUNBOOKS = [
    Runbook(("/opt/drain web-1",), "/opt/probe"),
    Runbook(("sudo /opt/drain web-1",), "/opt/probe"),
    generalise(Plan("web-1", ("/opt/drain web-1",), "/opt/probe"), REPORTS[0], "web-1"),
    Runbook(("/opt/other",), "/opt/probe"),
]
IDS = [runbook_id(runbook) for runbook in RUNBOOKS]
PLACES = {"web-1": Place("prod", "prod"), "web-2": Place("staging", "staging")}
START = datetime(2026, 1, 1, tzinfo=UTC)
KINDS = [*[Kind.WORKED] * 30, *FAILURES * 2, Kind.WRITTEN, *Kind]


def any_lesson(random, number):
    def seldom(usual, *others):
        return random.choice(others) if random.random() < 0.15 else usual

    kind = random.choice(KINDS)
    # Also of a lesson that is yet to come.
    a_lesson = f"lesson-{random.randint(max(0, number - 4), number + 1)}"
    about = {
        **dict.fromkeys((Kind.WORKED, Kind.INCIDENT)),
        **dict.fromkeys((Kind.RETRACT, *FAILURES), a_lesson),
        **dict.fromkeys((Kind.SAME_FAULT, Kind.NOT_THE_SAME), random.choice(SIGNATURES)),
    }.get(kind, random.choice(IDS))
    group = seldom("prod", "staging", "staging", None)
    lesson = Lesson(
        id=f"lesson-{number}",
        kind=kind,
        at=START + timedelta(minutes=seldom(number, number - 3, number - 9, number + 4)),
        by=random.choice(["asha", "ben", "chen"]),
        about=about,
        signature=seldom(SIGNATURES[0], *SIGNATURES),
        ref=f"T-{number}",
        note=seldom("", f"note {number}"),
        cause=seldom("", "", f"cause {number}"),
        runbook=random.choice([RUNBOOKS[0], *RUNBOOKS]) if kind in OF_A_FIX else None,
        group=group,
        origin=seldom(group, "email"),
        proof=seldom(Proof.VERIFIED, *Proof) if kind is Kind.WORKED else Proof.UNVERIFIED,
        approval=random.choice([None, f"approval-{number}", f"bulk-{number // 10}"]),
    )
    signed = {"id": f"copy-{number}", "hearsay": True, "order": int(lesson.at.timestamp() * 1e6)}
    by_a_friend = signed | {"signer": Signer(FRIEND, "jump", lesson.id)}
    elsewhere = seldom(
        random.choice([{}, {}, by_a_friend]),
        signed | {"signer": Signer(STRANGER, "jump", lesson.id)},
        {"restored": True},
        {"imported_from": "past.csv", "same_incident": (f"T-{random.randint(0, number)}",)},
    )
    return replace(lesson, **elsewhere)


def any_log(random, length):
    """Other engines' lessons come up to five places late."""
    lessons = [any_lesson(random, number) for number in range(length)]
    arrival = {it: n + (random.randint(0, 5) if it.signer else 0) for n, it in enumerate(lessons)}
    return sorted(lessons, key=arrival.get)


def remembering(lessons):
    memory = Memory(Recall(MemorySettings(download=False), Path("unused")))
    memory.trust(frozenset([FRIEND]))
    memory.learn(lessons)
    return memory


async def answers(memory, report):
    """All that the gate and the screens are told."""
    known = memory.agreeing(report.text)
    questions = [
        Question(report),
        *(Question(report, host, lambda _, at=place: at) for host, place in PLACES.items()),
    ]
    return (
        [await memory.consult(question) for question in questions if known],
        memory.timeline(report.text, None),
        {identity: memory.trust_by_place(identity) for identity in memory.ledger.by_runbook},
        {
            identity: [track.outcomes.record for track in tally.track_of.values()]
            for identity in memory.ledger.by_runbook
            for tally in [memory.ledger.story_of_runbook(identity).tally(())]
        },
    )


def plain_standing(memory, report, host, runbook):
    """The rules of trust, with no regard for speed."""

    def action(runbook):
        return actions_of(bind(runbook, report, host).plan.commands)

    ledger, place = Ledger(memory.provenance.in_order()), PLACES[host]
    on_file = (ledger.by_signature.get(each, ()) for each in ledger.wordings([report.text]))
    successes, counted, approvals, failure, met = 0, [], [], None, False
    for it in in_sequence(lesson for lessons in on_file for lesson in lessons):
        if it.imported_from or not it.runbook or action(it.runbook) != action(runbook):
            continue
        here = (it.runbook, Place(it.group, it.origin)) == (runbook, place)
        met |= here
        earns = it.proof is Proof.VERIFIED and it.signature == report.text and not it.superseded
        if it.kind in FAILURES and met and it.group in (None, place.group):
            successes, failure = max(0, successes - 1 - (it.about in counted)), it
            approvals = [each for each in approvals if each.id != it.about]
        elif here and earns and it.approval not in [each.approval for each in approvals]:
            successes += 1
            counted.append(it.id)
            approvals += [it] if it.approval else []
            if it.approval and failure and (failure.restored or not it.restored):
                failure = None
    approvers = frozenset(each.by for each in approvals if not each.restored)
    return Standing(successes, len(approvals), approvers, failure)


@pytest.mark.parametrize("seed", range(20))
async def test_what_is_carried_on_equals_a_plain_replay(seed, monkeypatch):
    monkeypatch.setattr(stories, "SHORTEST_KEPT", 1)
    random = Random(seed)
    log, memory, learnt = any_log(random, 50), remembering([]), 0
    while learnt < len(log):
        memory.learn(log[learnt : (learnt := learnt + random.choice([1, 1, 1, 3]))])
        report = random.choice([REPORTS[0], *REPORTS])
        assert await answers(memory, report) == await answers(remembering(log[:learnt]), report)
        for host, place in PLACES.items() if memory.agreeing(report.text) else ():
            best = (await memory.consult(Question(report, host, lambda _, at=place: at))).best
            assert not best or best.standing == plain_standing(memory, report, host, best.runbook)
    await memory.recall.close()


def run_on(host, number, **more):
    usual = {"signature": SIGNATURES[0], "group": "prod", "origin": "prod", "host": host}
    verified = {"kind": Kind.WORKED, "proof": Proof.VERIFIED, "approval": str(number)}
    at = START + timedelta(minutes=number)
    return Lesson(id=str(number), at=at, by="asha", runbook=RUNBOOKS[2], **usual | verified | more)


async def test_a_run_on_any_host_is_counted_once_and_not_replayed(monkeypatch):
    memory = remembering([run_on("web-1", number) for number in range(100)])
    await answers(memory, REPORTS[0])
    counted, count = [], Tally.count
    monkeypatch.setattr(Tally, "count", lambda self, it: counted.append(it.id) or count(self, it))
    memory.learn([run_on("web-7", 100, kind=Kind.DID_NOT_HOLD, about="99")])
    found = await memory.consult(Question(REPORTS[0], "web-8", lambda _: PLACES["web-1"]))
    assert found.diagnosis.avoid[0].reason.startswith("Worked 99 times (99 verified), did not")
    assert len(memory.timeline(SIGNATURES[0], None)) == 20
    assert counted == ["100"]


async def test_a_decision_is_not_swayed_by_lessons_that_come_after_it():
    memory = remembering([run_on("web-1", number) for number in range(100)])
    question = Question(REPORTS[0], "web-1", lambda _: PLACES["web-1"])
    before = (await memory.consult(question)).best
    memory.learn([run_on("web-1", 100)])
    after = (await memory.consult(question)).best
    assert (before.standing.successes, before.record.verified) == (100, 100)
    assert (after.standing.successes, after.record.verified) == (101, 101)


def test_another_engines_run_that_is_heard_of_late_leaves_the_ledger_standing():
    memory = remembering([run_on("web-1", number) for number in (1, 3)])
    ledger, late = (
        memory.ledger,
        run_on("web-2", 2, hearsay=True, signer=Signer(FRIEND, "jump", "2")),
    )
    memory.learn([replace(late, order=int(late.at.timestamp() * 1e6))])
    assert memory.ledger is ledger
    assert [lesson.id for lesson in ledger.fault(SIGNATURES)] == ["1", "2", "3"]
