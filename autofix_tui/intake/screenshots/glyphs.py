"""Spells out a terminal full of text from a few of its words.

A terminal sets its characters on a grid and draws each alike every time. So the cells can be
sorted by their looks, and Tesseract need only read enough words to have seen each kind a few times.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby, islice
from math import floor
from statistics import median_low
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from autofix_tui.intake.screenshots.strips import Strip

Cells = NDArray[np.float32]
Spelling = tuple[int, ...]
"""The glyph in each of a word's cells."""

_SIGHTINGS = 3
_WIDTH, _HEIGHT = 8, 16
"""Of a cell, once it is scaled for comparing."""
_ALIKE = 0.985
"""The cosine between two cells of one glyph. JPEG and scaling keep it below 1."""
_MOST_GLYPHS = 800


class Cutting(NamedTuple):
    """One word of a strip."""

    spelling: Spelling
    strip: Strip
    left: float
    right: float
    """Both in the picture."""

    def as_strip(self) -> Strip:
        image, margin = self.strip.image, self.strip.pitch / 2
        left, right = np.searchsorted(self.strip.columns, (self.left - margin, self.right + margin))
        box = int(left), 0, int(right), image.height
        return replace(self.strip, image=image.crop(box), columns=self.strip.columns[left:right])


def cuttings_of(strips: Sequence[Strip]) -> dict[Strip, list[Cutting]]:
    """The words of those strips that are in the commonest fixed-width font."""
    fixed = [strip for strip in strips if strip.pitch and not strip.place.slope]
    usual = median_low([strip.pitch for strip in fixed] or [0])
    fixed = [strip for strip in fixed if abs(strip.pitch - usual) < 0.03 * usual]
    if not fixed:
        return {}
    pitch, origin = _grid(fixed, usual)
    starts = [origin + (strip.columns[0] - origin) // pitch * pitch for strip in fixed]
    rows = [_cells(strip, start, pitch) for strip, start in zip(fixed, starts, strict=True)]
    glyphs = iter(_glyphs(np.concatenate(rows)))
    lines: dict[Strip, list[Cutting]] = {}
    for strip, left, row in zip(fixed, starts, rows, strict=True):
        lines[strip] = []
        for is_word, run in groupby(islice(glyphs, len(row)), key=bool):
            spelling = tuple(run)
            right = left + len(spelling) * pitch
            if is_word:
                lines[strip].append(Cutting(spelling, strip, left, right))
            left = right
    return lines


def _grid(strips: list[Strip], rough_pitch: float) -> tuple[float, float]:
    """The exact width of a cell, and where one begins."""
    ink = np.zeros(max(strip.columns[-1] for strip in strips) + 1)
    for strip in strips:
        ink[strip.columns] += (255 - np.asarray(strip.image)).sum(axis=0)
    length = 64 * len(ink)
    slowest, fastest = (int(length / (share * rough_pitch)) for share in (1.02, 0.98))
    band = np.fft.rfft(ink - ink.mean(), length)[slowest : fastest + 1]
    beat = int(np.abs(band).argmax())
    pitch = length / (slowest + beat)
    # The beat's phase would not do: stems may crowd at a cell's sides as well as in its middle.
    origins = np.arange(0, pitch, 0.1)
    edges = origins[:, None] + np.arange(0, len(ink), pitch)
    crossed = np.interp(edges - 0.5, np.arange(len(ink)), ink).sum(axis=1)
    return pitch, float(origins[crossed.argmin()])


def _cells(strip: Strip, start: float, pitch: float) -> Cells:
    """Its ink, cell by cell, with the baseline always at the same height."""
    count, margin = int((strip.columns[-1] - start) / pitch) + 1, int(2 * pitch)
    ink = np.zeros((strip.image.height + 2 * margin, int(count * pitch) + 3), np.uint8)
    ink[margin:-margin, strip.columns - floor(start)] = 255 - np.asarray(strip.image)
    falls = np.maximum(0, -np.diff(ink.sum(axis=1, dtype=int))) + 1
    near = max(1, falls.argmax()) + np.arange(-1, 2)
    baseline = 1 + np.average(near, weights=falls[near])
    box = start % 1, baseline - 1.5 * pitch, start % 1 + count * pitch, baseline + 0.5 * pitch
    row = Image.fromarray(ink).resize((count * _WIDTH, _HEIGHT), Image.Resampling.BICUBIC, box)
    levels = np.asarray(row.filter(ImageFilter.GaussianBlur(0.6)), np.float32)
    return levels.reshape(_HEIGHT, count, _WIDTH).swapaxes(0, 1)[:, :, 1:-1].reshape(count, -1)


def _glyphs(cells: Cells) -> list[int]:
    """A number for each cell, the same for those that look alike, and 0 for a blank."""
    glyphs = np.arange(len(cells)) + _MOST_GLYPHS
    glyphs[cells.max(axis=1) < 60] = 0
    left = np.flatnonzero(glyphs)
    cells = cells / np.maximum(1, np.linalg.norm(cells, axis=1, keepdims=True))
    for glyph in range(1, _MOST_GLYPHS):
        if not len(left):
            break
        # Unlike `@`, einsum starts no threads, which spin.
        likeness = np.einsum("ij,j", others := cells[left], others[0])
        near = np.flatnonzero(likeness > 1 - 4 * (1 - _ALIKE))
        typical = others[likeness > _ALIKE].mean(axis=0)
        alike = near[np.einsum("ij,j", others[near], typical) > _ALIKE * np.linalg.norm(typical)]
        glyphs[left[alike]] = glyph
        left = np.delete(left, [0, *alike])
    return glyphs.tolist()


def specimens(cuttings: Iterable[Cutting]) -> list[Cutting]:
    """Few words that show every glyph. Tesseract is surest of those of middling length."""
    distinct = {cutting.spelling: cutting for cutting in cuttings}.values()
    seen: Counter[int] = Counter()
    chosen = []
    for cutting in sorted(distinct, key=lambda each: abs(len(each.spelling) - 7)):
        if any(seen[glyph] < _SIGHTINGS for glyph in cutting.spelling):
            seen.update(set(cutting.spelling))
            chosen.append(cutting)
    return chosen


class Font:
    """Each glyph is what most readings take it for, the sure ones counting for more."""

    def __init__(self) -> None:
        self._votes: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        self._glyphs: dict[int, str] = {}
        self._words: dict[Spelling, str] = {}

    def learn(self, spelling: Spelling, text: str, confidence: float) -> None:
        self._words[spelling] = text
        if len(text) == len(spelling):
            for glyph, character in zip(spelling, text, strict=True):
                votes = self._votes[glyph]
                votes[character] += confidence
                self._glyphs[glyph] = max(votes, key=votes.__getitem__)

    def spell(self, spelling: Spelling) -> str:
        """Raises KeyError for a word that was not read, and has a glyph that is not known."""
        if self._glyphs.keys() >= set(spelling):
            return "".join(self._glyphs[glyph] for glyph in spelling)
        return self._words[spelling]
