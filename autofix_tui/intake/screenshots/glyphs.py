"""Spells out a terminal full of text from a few of its words.

A terminal draws a character with the same pixels each time, so Tesseract need only read enough
words to have seen each glyph a few times.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import starmap
from math import ceil
from typing import NamedTuple

import numpy as np

from autofix_tui.intake.screenshots.blobs import Mask
from autofix_tui.intake.screenshots.strips import Strip

_SIGHTINGS = 3
_ABOVE, _BELOW = 48, 16
"""The rows about the baseline that tell glyphs apart: 64 bits a column."""


class Glyph(NamedTuple):
    pixels: bytes
    characters: int
    """More than one where they touch."""


Spelling = tuple[Glyph, ...]


class Cutting(NamedTuple):
    """One word of a strip."""

    spelling: Spelling
    strip: Strip
    left: int
    right: int

    def as_strip(self) -> Strip:
        image, margin = self.strip.image, round(self.strip.pitch / 2)
        box = max(0, self.left - margin), 0, min(image.width, self.right + margin), image.height
        return replace(self.strip, image=image.crop(box))


def cuttings_of(strip: Strip) -> list[Cutting]:
    """Its words, or none if it is not in a terminal's font."""
    pitch, inked = strip.pitch, strip.inked
    if not 0 < pitch < _ABOVE / 2 or not inked.any():
        return []
    has_ink = np.asarray(inked.any(axis=0))
    baseline = len(inked) - np.bincount(inked[::-1].argmax(axis=0)[has_ink]).argmax()
    rows = np.pad(inked, ((_ABOVE, _BELOW), (0, 0)))[baseline : baseline + _ABOVE + _BELOW]
    columns = np.packbits(rows.T, axis=1).tobytes()

    def glyph(left: int, right: int) -> Glyph:
        return Glyph(columns[8 * left : 8 * right], max(1, ceil((right - left) / pitch - 0.2)))

    return [
        Cutting(tuple(starmap(glyph, spans)), strip, spans[0][0], spans[-1][1])
        for spans in _spans_by_word(has_ink, pitch)
    ]


def _spans_by_word(has_ink: Mask, pitch: float) -> list[list[tuple[int, int]]]:
    """Where each glyph begins and ends."""
    edges = np.flatnonzero(np.diff(has_ink, prepend=0, append=0))
    words: list[list[tuple[int, int]]] = []
    for left, right in edges.reshape(-1, 2).tolist():
        if not words or left - words[-1][-1][1] >= 0.97 * pitch:
            words.append([])
        elif right - words[-1][-1][0] < 0.9 * pitch:  # the other stroke of a quotation mark
            left, _ = words[-1].pop()
        words[-1].append((left, right))
    return words


def specimens(cuttings: Iterable[Cutting]) -> list[Cutting]:
    """Few words that show every glyph. Tesseract is surest of those of middling length."""
    distinct = {cutting.spelling: cutting for cutting in cuttings}.values()
    seen: Counter[Glyph] = Counter()
    chosen = []
    for cutting in sorted(distinct, key=lambda each: abs(len(each.spelling) - 7)):
        if any(seen[glyph] < _SIGHTINGS for glyph in cutting.spelling):
            seen.update(set(cutting.spelling))
            chosen.append(cutting)
    return chosen


class Font:
    """Each glyph is what most readings take it for, the sure ones counting for more."""

    def __init__(self) -> None:
        self._votes: dict[Glyph, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        self._glyphs: dict[Glyph, str] = {}
        self._words: dict[Spelling, str] = {}

    def learn(self, spelling: Spelling, text: str, confidence: float) -> None:
        self._words[spelling] = text
        if len(text) == sum(glyph.characters for glyph in spelling):
            for glyph in spelling:
                votes = self._votes[glyph]
                votes[text[: glyph.characters]] += confidence
                self._glyphs[glyph] = max(votes, key=votes.__getitem__)
                text = text[glyph.characters :]

    def spell(self, spelling: Spelling) -> str:
        """Raises KeyError for a word that was not read, and has a glyph that is not known."""
        if self._glyphs.keys() >= set(spelling):
            return "".join(self._glyphs[glyph] for glyph in spelling)
        return self._words[spelling]
