import pytest
from hypothesis import given
from hypothesis import strategies as st

from autofix_tui.rules.actions import actions_of
from autofix_tui.rules.shell import split_commands

WHOLE = ["a; b", "a \\\n  b", "a &&\n  b", "cat <<E\nx\n\nE", "echo 'a\nb'", "if a; then\n b\nfi"]


def test_steps_end_at_top_level_newlines():
    assert split_commands("\n\n# note\n".join(WHOLE), "sh") == tuple(WHOLE)
    assert split_commands("a 'b\nc", "sh") == ("a 'b\nc",)


def test_lines_that_share_state_stay_one_step():
    assert split_commands("a\ncd /x\nb\nc", "sh") == ("a", "set -e\ncd /x\nb\nc")
    assert split_commands("A=1 a\ncd /x", "sh") == ("A=1 a", "cd /x")
    expected = ("a", "$ErrorActionPreference = 'Stop'\n$x = 1\nb")
    assert split_commands("a\r\n$x = 1\r\nb", "powershell") == expected


@given(st.lists(st.sampled_from([*WHOLE, "", "# c", "a # c", "cd /x", "x=1", "set -e", "a &"])))
def test_splitting_is_idempotent(lines):
    steps = split_commands("\n".join(lines), "sh")
    assert split_commands("\n".join(steps), "sh") == steps


@pytest.mark.parametrize(
    "fix",
    [
        "sudo systemctl restart payments-api.service",
        "service payments-api restart",
        "/etc/init.d/payments-api restart",
        "kubectl -n x rollout restart deploy/payments-api",
        "kubectl rollout restart deployment payments-api --namespace=x",
        "docker restart -t 5 payments-api",
        "docker compose -f c.yml restart payments-api",
        "sudo sh -c 'supervisorctl restart \"payments-api\"'",
        "Restart-Service -Name payments-api -Force",
        "systemctl stop payments-api; sleep 2; systemctl start payments-api; df",
        "Restarted the payments-api service.",
    ],
)
def test_every_spelling_of_a_restart_is_one_action(fix):
    assert actions_of([fix]) == {"restart payments-api"}


def test_different_fixes_differ():
    fixes = ["systemctl restart a", "systemctl reload a", "kubectl rollout undo deploy/a", "df -h"]
    fixes += ["systemctl restart b", "systemctl stop a", "touch «id»", "touch x", "it's fine"]
    actions = {actions_of([fix]) for fix in fixes}
    assert len(actions) == len(fixes)
    assert all(actions)


def test_wrappers_and_quotes_make_no_difference():
    assert actions_of(["sudo /bin/touch  '/x'", "ls"]) == {"touch /x"}
