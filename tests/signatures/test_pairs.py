"""Pairs of reports, one a line: `«a¦b»` is where the two differ. Model-written and model-labelled.

lookalikes-that-agree.txt holds the known limits. A pair that a new rule sets apart moves from there
to lookalikes.txt.
"""

import re
from pathlib import Path

import pytest

from autofix_tui.domain.signatures import SAME_FAULT
from autofix_tui.rules.signatures import compare, signature_of


def agrees(line):
    text = line.replace("\\n", "\n").replace("\\t", "\t")
    one, other = (re.sub("(?s)«(.*?)¦(.*?)»", side, text) for side in (r"\1", r"\2"))
    return compare(signature_of(one).text, signature_of(other).text).similarity >= SAME_FAULT


@pytest.mark.parametrize(
    ("name", "expected"),
    [("lookalikes", False), ("recurrences", True), ("lookalikes-that-agree", True)],
)
def test_pairs_agree_as_listed(name, expected):
    lines = (Path(__file__).parent / "pairs" / f"{name}.txt").read_text("utf-8").splitlines()
    assert lines
    assert [line for line in lines if agrees(line) != expected] == []
