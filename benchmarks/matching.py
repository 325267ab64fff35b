"""Measures how well faults are recognised, through `memory import` and `POST /diagnose`.

    python -m benchmarks.matching benchmarks/data/*

A set is a folder. Its teach.jsonl has {id, text, fix?}, and its query.jsonl has
{id, text, kind, expect}, where kind is recurrence, paraphrase, lookalike or unrelated, and expect
is the taught id or null. Each set gets an engine of its own.
"""

import argparse
import json
from pathlib import Path

from autofix_tui.domain.signatures import SAME_FAULT
from tests.support.engine import Engine
from tests.support.model import model_folder

COLUMNS = (
    "Set",
    "Wrong at 0.85",
    "Recurrences at 0.85",
    "Paraphrases found",
    "No match on unrelated",
)


class Answer:
    def __init__(self, query, match):
        self.query, self.match, self.kind = query, match, query["kind"]
        self.right = (match.ref if match else None) == query["expect"]
        self.sure = bool(match) and match.similarity >= SAME_FAULT


def answers_for(folder, with_model):
    lines = (folder / "query.jsonl").read_text(encoding="utf-8").split("\n")
    queries = [json.loads(line) for line in lines if line.strip()]
    with Engine(memory={"model": str(model_folder())} if with_model else {}) as engine:
        engine.json("memory", "import", folder / "teach.jsonl")
        return [Answer(query, engine.client.diagnose(query["text"]).match) for query in queries]


def share(outcomes):
    if not outcomes:
        return "-"
    return f"{sum(outcomes) / len(outcomes):.0%} ({sum(outcomes)}/{len(outcomes)})"


def row(name, answers):
    return (
        name,
        f"{sum(each.sure and not each.right for each in answers)} of {len(answers)}",
        share([each.right and each.sure for each in answers if each.kind == "recurrence"]),
        share([each.right for each in answers if each.kind == "paraphrase"]),
        share([each.right for each in answers if each.kind == "unrelated"]),
    )


def is_mistake(answer):
    if answer.kind == "lookalike":
        return answer.sure
    return not answer.right or (answer.kind == "recurrence" and not answer.sure)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET")
    parser.add_argument("--no-model", action="store_true", help="recall by word overlap alone")
    parser.add_argument("--mistakes", action="store_true", help="list them under each row")
    arguments = parser.parse_args()
    for folder in arguments.sets:
        if not (folder / "teach.jsonl").is_file() or not (folder / "query.jsonl").is_file():
            parser.error(f"{folder} needs a teach.jsonl and a query.jsonl")
    print(*(f"{column:24}" for column in COLUMNS), sep="")
    for folder in arguments.sets:
        answers = answers_for(folder, not arguments.no_model)
        print(*(f"{cell:24}" for cell in row(folder.name, answers)), sep="")
        for answer in filter(is_mistake, answers if arguments.mistakes else []):
            print(f"  {answer.kind} {answer.query['text']!r}")


if __name__ == "__main__":
    main()
