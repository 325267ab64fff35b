from collections import Counter
from pathlib import Path

from autofix_tui.tui.actions import ACTIONS

DOC = Path(__file__).parents[2] / "docs/keys.md"
TAKEN_BY_TERMINALS = {f"ctrl+{key}" for key in ("a", "b", "h", "i", "j", "k", "l", "q", "s")}


def test_the_doc_lists_exactly_the_actions():
    described = [
        f"| `{action.keys.replace(' ', '` `')}` | {action.label} | {action.help} |"
        for action in ACTIONS
    ]
    assert [row for row in DOC.read_text().splitlines() if row.startswith("| `")] == described


def test_no_key_has_two_meanings_on_one_screen():
    for scopes in ("panes", "scrolling"), ("question", "dialog", "scrolling"):
        keys = Counter(
            key for action in ACTIONS if action.scope in scopes for key in action.keys.split()
        )
        assert [key for key, uses in keys.items() if uses > 1] == []


def test_every_action_has_a_key_that_survives_tmux_and_screen():
    for action in ACTIONS:
        assert set(action.keys.split()) - TAKEN_BY_TERMINALS - {"escape"}, action.name
