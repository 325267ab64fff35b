"""What was run and what came of it, in the many ways that people tell it."""

import csv
import io

import pytest

from autofix_tui.intake.history import read_history

A, B = "sudo systemctl restart ledger", "kubectl -n shop rollout undo deployment/cart"
FAULT = "ledger: write failed: too many open files"


def outcomes(history):
    return [(one.kind, *one.runbook.commands) for one in history.lessons if one.runbook]


def ticket(*comments, status="Resolved", resolution="Done", close_notes=""):
    dated = [f"0{day}/Mar/26 2:15 AM;oncall;{words}" for day, words in enumerate(comments, 1)]
    file = io.StringIO()
    csv.writer(file).writerows(
        [
            ["Issue key", "Summary", "Status", "Resolution", "close_notes"]
            + ["Comment"] * len(dated),
            ["OPS-1", FAULT, status, resolution, close_notes, *dated],
        ]
    )
    return outcomes(read_history("export.csv", file.getvalue().encode(), "me"))


def page(body, title="Postmortem: ledger stopped"):
    return read_history("page.md", f"# {title}\n\n> {FAULT}\n\n{body}\n".encode(), "me")


WORKED = [
    "Ran § and the errors stopped.",
    "§ did the trick.",
    "Fixed with §.",
    "Action taken: ran §. Issue resolved.",
    "Ran §. All good now.",
    "Restarted the failed unit with §; it has been stable since.",
    "We ran § because the job had failed, and then it recovered.",
    "Someone suggested §. We ran it and it worked.",
    "A reboot did not help, but § fixed it.",
    "After § the service was back to normal.",
    "Ran § and users could log in again.",
    "Workaround: §",
    "Ran §. The restart fixed it.",
    "Restarted the daemon with § as root and the errors stopped.",
    "Ran §. Recovered. The root cause was a descriptor leak.",
    "In the end, § fixed it.",
    "Ran § on all three nodes and checkout recovered within a minute.",
]
FAILED = [
    "Tried §, no luck.",
    "§ didn't help.",
    "Ran §. Still failing.",
    "§ fixed it, but the errors came back after ten minutes.",
    "§ only bought us a few minutes.",
    "Ran § without success.",
    "§ made it worse.",
    "Ran §; the problem persists.",
    "§ worked for five minutes.",
    "Ran §, which has not fixed it.",
    "§ did not help. Replaced the disk and it recovered.",
]
NEITHER = [
    "We could try §.",
    "Should we run §?",
    "Do NOT run §, even though it fixed it last time.",
    "Never use § here. The patch fixed it.",
    "The vendor recommends §. Resolved by a patch.",
    "I will run § tonight.",
    "We thought about § but decided against it. It recovered.",
    "Fixed by a patch instead of §.",
    "Fixed without §.",
    "If it comes back, run §.",
    "The outage was caused by §. Recovered at noon.",
    "Someone accidentally ran §. Service recovered.",
    "Ran §. Then we replaced the disk, and it recovered.",
    "Ran §. Not sure that it helped.",
    "Ran §. Later it recovered by itself.",
    "§ would have fixed it.",
    "§ was not needed; it is healthy.",
    "Last time § fixed it.",
    "§ worked in staging.",
    "It started right after §. Resolved.",
    "The DBA was against running §. It is back to normal.",
    "The fix is § but that doesn't apply here.",
    "We avoided § and it recovered.",
    "Reverted my § and it is healthy.",
    "Ran §. Fixed by replacing the NIC.",
    "Ran §. The provider fixed their outage and everything is healthy.",
    "It had already recovered before we ran §.",
    "Ran §, the command worked but the site stayed down.",
    "§ partially fixed it.",
    "§ worked until the next cron run.",
    "Ran §. Hope that fixed it.",
    "Ran §. Closing as resolved, no response from user.",
    "Ran §. The vendor patch solved it.",
    "Ran §. Load subsided and it recovered.",
    "Ran § and one of three nodes recovered.",
    "Ran §. Healthy for ten minutes, then down.",
    "In OPS-44 § fixed it.",
    "Thought § had fixed it, but no.",
]
SENTENCES = [
    *((words, [("worked", A)]) for words in WORKED),
    *((words, [("failed", A)]) for words in FAILED),
    *((words, []) for words in NEITHER),
]


@pytest.mark.parametrize(("words", "expected"), SENTENCES)
def test_a_sentence_reads_the_same_in_every_markup(words, expected):
    assert outcomes(page(words.replace("§", f"`{A}`"))) == expected
    assert ticket(words.replace("§", "{{" + A + "}}")) == expected
    assert ticket(words.replace("§", A)) == expected


@pytest.mark.parametrize(
    ("comments", "expected"),
    [
        ([f"Running {A}", "That fixed it."], [("worked", A)]),
        ([f"Fixed by {A}", "The errors are back.", f"Ran {B}"], [("failed", A), ("worked", B)]),
        ([f"Ran {A}", f"Ran {B}. Healthy."], [("worked", B)]),
        ([f"Tried {A}. Then ran {B}, which fixed it."], [("worked", B)]),
        ([f"Ran {A}, then {B}. Recovered."], [("worked", A, B)]),
        ([f"Tried {A} and {B}; neither helped."], [("failed", A, B)]),
        ([f"Trying {A}"], []),
        ([f"Ran {A}", "Replaced the disk."], []),
        ([f"The restart did not help, so:\n{{code}}{B}{{code}}\nRecovered."], [("worked", B)]),
        (["Fixed with this setting:\n{code:yaml}\nlimit: 4096\n{code}"], []),
        (["Fixed. The log says:\n{noformat}\nledger: started -- pid 7\n{noformat}"], []),
        (["Fixed; {{df -h}} is fine again."], []),
        ([f'Ran "{A}" and then "{B}". Fixed.'], [("worked", A, B)]),
        ([f"A restart ({A}) fixed it."], [("worked", A)]),
        (["A docker restart fixed it. The service outage is over."], []),
    ],
)
def test_comments(comments, expected):
    assert ticket(*comments) == expected


def test_closing_notes_count_only_on_a_ticket_that_was_fixed():
    assert ticket(close_notes=A) == [("worked", A)]
    assert ticket(close_notes=A, resolution="Not Solved (Too Costly)") == []
    assert ticket(close_notes=A, status="In Progress", resolution="") == []
    assert ticket(close_notes=f"Cleared by itself before we got to {A}") == []
    assert ticket(close_notes=f"{A} had no effect. Ran {B}") == [("failed", A), ("worked", B)]


@pytest.mark.parametrize(
    "words",
    [
        "§ was tried first. Raised the heap.",
        "A user had run §, filling the disk. Deleted the copy.",
        "Restarted the broker. § is NOT to be used.",
        "For reference, what broke it: §",
        "§ was a red herring.",
        "Under no circumstances run §.",
        "The deploy script runs § on every push. Fixed the script.",
        "Told the customer to run §.",
        "Ran §, permission denied.",
        "Ran § out of habit; the switch replacement is what mattered.",
        "Ran § at 10:02. Vendor fix landed at 10:30. Recovered.",
        "Ran §. It recovered, then died.",
        "Ran §. Recovered. Correction: it was the firewall rule.",
        "Ran §. Errors tripled.",
        "After § things went downhill.",
        "§ => error",
        "Partially fixed with §.",
        "On the other cluster, § fixed it.",
        "Killed the stuck job (§) and it recovered.",
        "Disabled the cron entry: §",
        "Ran §. Checked, timeouts all over.",
    ],
)
def test_a_fix_must_be_plainly_told_even_where_one_is_expected(words):
    assert ticket(close_notes=words.replace("§", A)) == []
    assert ticket(words.replace("§", "{{" + A + "}}")) == []
    assert outcomes(page("## Resolution\n\n" + words.replace("§", f"`{A}`"))) == []


@pytest.mark.parametrize(
    ("label", "is_fix"),
    [
        ("Steps taken:", True),
        ("We compacted the store:", True),
        ("Restart it:", True),
        ("On the primary:", True),
        ("The fix was to run:", True),
        ("Here is what I did:", True),
        ("Skipped:", False),
        ("Here is the command from the old wiki.", False),
        ("Root cause:", False),
        ("Possible fix:", False),
        ("Unsuccessful:", False),
        ("The deploy hook contained", False),
        ("Here is what the cleanup job runs:", False),
        ("Removed this line from the crontab:", False),
        ("Sent the user these steps:", False),
        ("Change raised to run:", False),
    ],
)
def test_a_blocks_label_must_say_that_it_was_run(label, is_fix):
    expected = [("worked", A)] if is_fix else []
    assert ticket(close_notes=f"{label}\n{A}") == expected
    assert outcomes(page(f"## Resolution\n\n{label}\n\n```sh\n{A}\n```")) == expected


@pytest.mark.parametrize(
    ("output", "is_fix"),
    [("Job for ledger.service failed.", False), ("Done, with 0 errors", True)],
)
def test_a_pasted_session_that_shows_a_failure_is_no_fix(output, is_fix):
    expected = [("worked", A)] if is_fix else []
    session = f"ledger: failed\n$ {A}\n{output}"
    assert ticket(close_notes=f"$ {A}\n{output}") == expected
    assert outcomes(page(f"## Resolution\n\n```\n{session}\n```")) == expected


def test_a_placeholder_is_no_fix():
    assert outcomes(read_history("a.jsonl", b'{"text": "disk is full", "fix": "N/A"}', "me")) == []


def test_a_word_processors_quotes_are_undone():
    assert outcomes(page("Fixed with `psql\xa0–c “VACUUM”`.")) == [("worked", 'psql -c "VACUUM"')]


def test_an_account_with_no_telling_title_is_no_runbook():
    body = f"One option was `{A}`. We chose not to. `{B}` put things right."
    assert outcomes(page(body, "Ledger")) == [("worked", B)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            f"## Timeline\n\n- 09:00 A deploy runs `{B}`.\n- 09:05 The alert fires.\n"
            f"- 09:10 On-call runs `{A}`.\n- 09:11 The errors stop.\n- 09:20 The errors return.",
            [("failed", A)],
        ),
        (
            f"## Timeline\n\n- 09:10 Ran `{A}`; recovered.\n\n## Resolution\n\n```sh\n{A}\n```",
            [("worked", A)],
        ),
        (
            f"**What we tried**\n\n1. `{A}` - no effect\n2. `{B}` - resolved the incident",
            [("failed", A), ("worked", B)],
        ),
        (
            f"| Step | Command | Worked? |\n|-|-|-|\n| 1 | `{A}` | No |\n| 2 | `{B}` | Yes |",
            [("failed", A), ("worked", B)],
        ),
        (
            f"## Mitigation\n\n```console\n$ {B}\ndeployment.apps/cart rolled back\n```\n\n"
            f"## Action items\n\n- Automate `{A}`, which fixed it in staging.",
            [("worked", B)],
        ),
        (f"## Resolution\n\n```\nroot@db-1:~# {A}\nJob done\n```", [("worked", A)]),
        (f"## Resolution\n\n```bash\n# as root\n{A}\n\n{B}\n```", [("worked", A, B)]),
        (f"## Resolution\n\n```bash\n# do not run this\n{A}\n```", []),
        (f"## Resolution\n\n```sh\n{A}\n```\n\nThis was never run.", []),
        (f"## Resolution\n\n```sh\n{A}\n```\n\nIt crashed again at once.", [("failed", A)]),
        (f"## Resolution\n\n~~`{A}`~~ <!-- `{A}` --> We used `{B}`.", [("worked", B)]),
        (
            f"## Resolution\n\nThe first idea was:\n\n    {A}\n\nWhat we ran was:\n\n    {B}",
            [("worked", B)],
        ),
        (
            f"## Resolution\n\nThe restart did not help. We rolled back:\n\n```sh\n{B}\n```",
            [("worked", B)],
        ),
        (f"## Attempted fixes\n\n```sh\n{A}\n```", []),
        (f"## Mitigation attempts\n\nRan `{A}` and it recovered.", [("worked", A)]),
        (f"## Failed remediation\n\n```sh\n{A}\n```", [("failed", A)]),
        (f"## Resolution\n\n### If it happens again\n\n```sh\n{A}\n```", []),
        (f"## Remediation\n\n### Long term\n\n```sh\n{A}\n```", []),
        (f"## Root cause\n\nA script ran:\n\n```sh\n{B}\n```\n\nIt recovered an hour later.", []),
        ("## Fix\n\n```ini\nLimitNOFILE=65536\n```\n\n```\nworker_connections 4096;\n```", []),
        ("## Fix\n\n```sh\ncd /srv/app\n./mend.sh\n```", [("worked", "cd /srv/app\n./mend.sh")]),
        (
            "## Fix\n\n```sh\nfor n in a b; do\n  mend $n\ndone\npsql <<EOF\nVACUUM;\nEOF\n```",
            [("worked", "for n in a b; do\n  mend $n\ndone", "psql <<EOF\nVACUUM;\nEOF")],
        ),
        (f"## Fix\n\n```sh\nmysql -p{'hunter' + '2'} -e 'FLUSH HOSTS'\n{A}\n```", []),
    ],
)
def test_postmortems(body, expected):
    assert outcomes(page(body)) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"Run `{A}`. Never run `{B}`.", [A]),
        (f"## Mitigation\n\nIf it is stuck, you can run `{A}`.\n\n## Rollback\n\n`{B}`", [A]),
        (f"## Steps\n\n1. Check the disk: `df -h`\n2. `{A}`\n3. Verify with `probe --all`", [A]),
        (f"## Steps\n\n1. If the check fails, restart it:\n\n   ```\n   {A}\n   ```", [A]),
        (f"## Steps\n\n1. Run `{A}`.\n2. If that does not help, run `{B}`.", [A, B]),
        (f"## Fix\n\n`{B}` does not help here. Run `{A}`.", [A]),
        (f"## Fix\n\n```sh\n{A}\n```\n\n> **Warning:** do not run this:\n\n```sh\n{B}\n```", [A]),
        (f"## Fix\n\n```sh\n{A}\n```\n\nTo undo it, run `{B}`.", [A]),
        (f"## Fix\n\n```sh\n{A}\n```\n\nTo roll back:\n\n```sh\n{B}\n```", [A]),
        (f"## Fix\n\n`{A}`\n\n## Old procedure (deprecated)\n\n`{B}`", [A]),
    ],
)
def test_runbooks(body, expected):
    assert outcomes(page(body, "Runbook: ledger")) == [("written", *expected)]


def test_each_option_of_a_runbook_is_a_procedure():
    body = f"## Fix\n\n### Option A\n\n`{A}`\n\n### Option B\n\n`{B}`"
    assert outcomes(page(body, "Ledger playbook")) == [("written", A), ("written", B)]


def test_a_last_resort_is_no_step_of_the_usual_procedure():
    body = f"## Fix\n\nRun `{A}`. As a last resort, run `{B}`."
    assert outcomes(page(body, "Ledger playbook")) == [("written", A), ("written", B)]


def test_each_fault_of_a_guide_keeps_its_own_fix():
    chapter = "## {}\n\n### Symptom\n\n    {}\n\n### Fix\n\n    {}\n\n"
    text = "# Shop\n\n" + chapter.format("Ledger", FAULT, A)
    text += chapter.format("Cart", "cart: cannot parse config", B)
    first, second = read_history("shop.md", text.encode(), "me").lessons
    assert ("open files" in first.text, first.runbook.commands) == (True, (A,))
    assert ("parse config" in second.text, second.runbook.commands) == (True, (B,))


def test_each_chapter_has_its_own_date():
    chapter = "## {0}\n\nOn {1}, {0} was down.\n\n### Fix\n\n    {2}\n\n"
    text = chapter.format("ledger", "2026-01-05", A) + chapter.format("cart", "2026-02-06", B)
    lessons = read_history("a.md", f"# Postmortems\n\n{text}".encode(), "me").lessons
    assert [lesson.at.month for lesson in lessons] == [1, 2]


def test_a_page_of_open_quotes_hangs_nothing():
    text = f"# The disk is full\n\nIt {'“' * 200_000}"
    assert len(read_history("a.md", text.encode(), "me").lessons) == 1
