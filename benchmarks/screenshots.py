"""Measures screenshot reading beside plain Tesseract.

    python -m benchmarks.screenshots [FOLDER ...] [--drawn ROUNDS] [--kept-apart ROUNDS]

A folder holds images and a truth.jsonl of {file, text, keys}: the error as typed, and the tokens
that must be read. The other sets are drawn by tests/support/screenshots.py.
"""

import argparse
import json
import os
import re
from io import BytesIO
from pathlib import Path

import pytesseract
from PIL import Image

from autofix_tui.domain.errors import InvalidInputError
from autofix_tui.domain.signatures import SAME_FAULT
from autofix_tui.domain.tickets import Ocr
from autofix_tui.intake.screenshots import Screenshot, read_screenshot
from autofix_tui.intake.screenshots.wordings import unwrapped, wordings
from autofix_tui.rules.signatures import compare, signature_of
from tests.support.screenshots import Shot, shots

COLUMNS = (
    "Set",
    "Text",
    "Keys read",
    "Images with all keys",
    "Length to typed",
    "Finds typed",
    "Found by typed",
    "Wrong matches",
    "CPU s: mean, most",
)


def shots_in(folder):
    for line in (folder / "truth.jsonl").read_text(encoding="utf-8").splitlines():
        item = json.loads(line)
        yield Shot(item["file"], (folder / item["file"]).read_bytes(), item["text"], item["keys"])


def ours(data):
    try:
        return read_screenshot(data)
    except InvalidInputError:
        return Screenshot("", "")


def plain(data):
    with Image.open(BytesIO(data)) as image:
        image.format = "PNG"
        return pytesseract.image_to_string(image)


def timed(reader, chosen):
    """The answers, and the CPU seconds of each, Tesseract's included."""
    answers, costs = [], []
    for shot in chosen:
        start = sum(os.times()[:4])
        answers.append(reader(shot.data))
        costs.append(sum(os.times()[:4]) - start)
    return answers, f"{sum(costs) / len(costs):.2f}, {max(costs):.2f}"


def missed(shot, text):
    text = " ".join(text.split())
    return [key for key in shot.keys if not re.search(rf"(?i)(?<!\w){re.escape(key)}(?!\w)", text)]


def agree(known, text):
    return compare(signature_of(known).text, signature_of(text).text).similarity >= SAME_FAULT


def finds_typed(read, typed):
    others = wordings(Ocr(read.trace, read.error), signature_of(typed).text)
    return any(agree(typed, text) for text in (read.error, *others))


def found_by_typed(read, typed):
    return agree(read.error, typed) or agree(read.error, unwrapped(typed))


def scores(chosen, reads):
    pairs = list(zip(chosen, reads, strict=True))
    misses = [missed(shot, read.error) for shot, read in pairs]
    typed = {shot.text for shot in chosen}
    wrong = sum(
        finds_typed(read, other) or found_by_typed(read, other)
        for shot, read in pairs
        for other in typed
        if not agree(shot.text, other)
    )
    return (
        f"{1 - sum(map(len, misses)) / sum(len(shot.keys) for shot in chosen):.1%}",
        f"{misses.count([])} of {len(chosen)}",
        f"{sum(len(read.error) for read in reads) / sum(len(shot.text) for shot in chosen):.1f}",
        str(sum(finds_typed(read, shot.text) for shot, read in pairs)),
        str(sum(found_by_typed(read, shot.text) for shot, read in pairs)),
        str(wrong),
    )


def whole(texts):
    return [Screenshot(text, text) for text in texts]


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--drawn", type=int, default=0, metavar="ROUNDS")
    parser.add_argument("--kept-apart", type=int, default=0, metavar="ROUNDS")
    arguments = parser.parse_args()
    sets = {folder.name: list(shots_in(folder)) for folder in arguments.folders}
    sets["drawn"] = list(shots(arguments.drawn))
    sets["kept apart"] = list(shots(arguments.kept_apart, kept_apart=True))
    row(*COLUMNS)
    row(*["---"] * len(COLUMNS))
    for name, chosen in sets.items():
        if chosen:
            read, cost = timed(ours, chosen)
            row(name, "error", *scores(chosen, read), cost)
            row(name, "trace", *scores(chosen, whole(each.trace for each in read)), "")
            texts, cost = timed(plain, chosen)
            row(name, "plain Tesseract", *scores(chosen, whole(texts)), cost)


if __name__ == "__main__":
    main()
