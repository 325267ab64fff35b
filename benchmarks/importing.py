"""Importing history at ten times the size.

The tests' Jira export and postmortem are repeated, with other words each time so that no cache
helps. Each file goes to an engine of its own, with no embedding model. Time is the engine's CPU
time, and memory is what it has gained.
"""

import csv
import io
import random
from itertools import cycle, islice
from pathlib import Path

from benchmarks.measuring import cpu_seconds, megabytes
from benchmarks.table import Figure
from tests.support.engine import Engine

SAMPLES = Path(__file__).parents[1] / "tests/history/samples"
ROWS, PAGE_BYTES = 50_000, 1_000_000
LINEAR = 10


def figures(options):
    for work, name, make, size in (
        (f"A CSV export of {ROWS * options.scale:,.0f} rows", "export.csv", export, ROWS),
        (f"A postmortem of {options.scale:g} MB", "postmortem.md", postmortem, PAGE_BYTES),
    ):
        small, large = (cost(name, make(int(size * options.scale * share))) for share in (0.1, 1))
        for kind, unit, tenth, whole in zip(
            ("time", "memory"), ("s", "MB"), small, large, strict=True
        ):
            yield Figure(f"{work}: {kind}", whole, unit, ("a tenth of it", tenth), at_most=LINEAR)


def cost(name, text):
    with Engine(hosts=[]) as engine:
        pid, file = engine.process.pid, engine.home / name
        file.write_text(text, "utf-8")
        seconds, memory = cpu_seconds(pid), megabytes(pid)
        assert engine.json("memory", "import", file)["added"]
        return cpu_seconds(pid) - seconds, megabytes(pid) - memory


def reworded(text, number):
    pick = random.Random(number)
    word = "".join(pick.choice("bdfgklmnprst") + pick.choice("aeiou") for _ in range(3))
    for name in "payments", "orders", "billing", "cache":
        text = text.replace(name, word)
    return text.replace(" the ", f" the {word} ").replace("OPS-", f"OPS-{number}")


def export(size):
    header, *rows = csv.reader(io.StringIO((SAMPLES / "jira-issues.csv").read_text("utf-8-sig")))
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(header)
    for number, row in enumerate(islice(cycle(rows), size)):
        writer.writerow(reworded(cell, number) for cell in row)
    return file.getvalue()


def postmortem(size):
    page = next(SAMPLES.glob("postmortems/*payments*")).read_text("utf-8")
    return "".join(reworded(page, number) for number in range(size // len(page) + 1))[:size]
