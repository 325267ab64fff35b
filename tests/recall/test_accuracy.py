"""The benchmark's sets, as a guard: no change may let a look-alike agree."""

import json
from collections import defaultdict
from pathlib import Path
from statistics import mean

import pytest

from autofix_tui.config.settings import MemorySettings
from autofix_tui.memory.recall import Recall
from autofix_tui.rules.signatures import signature_of
from tests.support.model import model_folder

SETS = sorted(Path(__file__).parents[2].glob("benchmarks/data/*/teach.jsonl"))
BELOW_THE_AIM = {"mixed-5": 0.7, "mixed-6": 0.7, "mixed-7": 0.75, "mixed-8": 0.7}
"""The share of recurrences that these must keep."""


def records(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("teach", SETS, ids=lambda file: file.parent.name)
async def test_no_match_is_wrong_and_most_are_found(teach, tmp_path):
    recall = Recall(MemorySettings(model=str(model_folder())), tmp_path)
    recall.start()
    ids = {}
    for lesson in records(teach):
        known = signature_of(lesson["text"]).text
        ids[known] = lesson["id"]
        recall.add(known, lesson["fix"])
    await recall.indexed()
    right = defaultdict(list)
    for query in records(teach.with_name("query.jsonl")):
        signature = signature_of(query["text"])
        agreeing = {ids[each.known] for each in recall.agreeing(signature.text)}
        assert agreeing <= {query["expect"]}, query["text"]
        if query["kind"] == "recurrence":
            right["recurrence"].append(bool(agreeing))
        else:
            suggested = await recall.suggest(signature)
            right[query["kind"]].append((suggested and ids[suggested.known]) == query["expect"])
    await recall.close()
    assert mean(right["recurrence"]) >= BELOW_THE_AIM.get(teach.parent.name, 0.8)
    assert mean(right["paraphrase"]) >= 0.75
    assert mean(right["unrelated"]) >= 0.85
