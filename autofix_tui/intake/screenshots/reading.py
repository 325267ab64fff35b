"""Reads strips: all of them once, and those that matter again at other sizes, for a vote."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from msgspec import Struct
from PIL import Image
from rapidfuzz.distance import Levenshtein

from autofix_tui.domain.errors import TooLargeError
from autofix_tui.intake.screenshots.glyphs import cuttings_of, font_of, specimens
from autofix_tui.intake.screenshots.strips import Strip
from autofix_tui.intake.screenshots.tesseract import Word, words_on
from autofix_tui.rules.misreads import is_word, respelt, tidy

MAX_CHARACTERS = 40_000
"""Estimated from the lines' shapes. A 4K screen full of logs has about half as many."""

_FIRST_LOOK = 26, 0.9
_SECOND_LOOKS = (30, 1.0), (21, 1.15), (38, 0.85)
"""The letters' height in pixels, and how far they are stretched sideways."""
_CHARACTERS_READ_AGAIN = 1800
_GUTTER = 16
_LONGEST_SIDE = 30_000
"""Tesseract takes no side over 32,767 pixels."""
_SURE, _SPELT = 80, 65
_DENSE = 1500
"""In characters."""
_EDGE_OF_ICON = re.compile(r"^(?:[_|]+|[Il](?= [A-Z][a-z])) ")


class Reading(Struct, frozen=True):
    text: str
    confidence: float
    unsure: frozenset[str]
    """The words of `text` that may be wrong."""


def read(strips: Sequence[Strip]) -> list[Reading]:
    characters = sum(2 * strip.image.width // strip.place.box.height for strip in strips)
    check_amount(characters)
    readings = _spelt_out(strips) if characters > _DENSE else {}
    rest = [strip for strip in strips if strip not in readings]
    readings |= zip(rest, _read([(strip, *_FIRST_LOOK) for strip in rest]), strict=True)
    return [readings[strip] for strip in strips]


def _spelt_out(strips: Sequence[Strip]) -> dict[Strip, Reading]:
    """Those that can be. In a JPEG or a scaled picture no two glyphs are alike, so none can."""
    lines = {strip: cuttings for strip in strips if (cuttings := cuttings_of(strip))}
    every = [cutting for cuttings in lines.values() for cutting in cuttings]
    chosen = specimens(every)
    if 2 * sum(it.right - it.left for it in chosen) >= sum(it.right - it.left for it in every):
        return {}
    readings = zip(chosen, _read([(it.as_strip(), *_FIRST_LOOK) for it in chosen]), strict=True)
    seen = [(it.spelling, read.text.replace(" ", ""), read.confidence) for it, read in readings]
    font, whole = font_of(seen), {spelling: text for spelling, text, _ in seen}
    spelt = {}
    for strip, cuttings in lines.items():
        words = [
            "".join(map(font.__getitem__, it.spelling))
            if font.keys() >= set(it.spelling)
            else whole.get(it.spelling)
            for it in cuttings
        ]
        if None not in words:
            text = " ".join(map(respelt, tidy(" ".join(filter(None, words))).split()))
            spelt[strip] = Reading(text, _SPELT, frozenset(text.split()))
    return spelt


def check_amount(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise TooLargeError(
            f"The image has over {MAX_CHARACTERS:,} characters of text or fine pattern. "
            "Crop it to the error."
        )


def read_again(lines: Sequence[tuple[Strip, Reading]]) -> list[Reading]:
    """Gives a long error fewer looks. What gets none is unsure throughout."""
    lengths = list(accumulate(len(first.text) for _, first in lines))
    chosen = lines[: bisect(lengths, _CHARACTERS_READ_AGAIN // 2)]
    looks = _SECOND_LOOKS[: max(2, _CHARACTERS_READ_AGAIN // lengths[-1])]
    again = iter(_read([(strip, *look) for strip, _ in chosen for look in looks]))
    voted = [_vote([*(next(again) for _ in looks), first]) for _, first in chosen]
    rest = (first for _, first in lines[len(chosen) :])
    return voted + [Reading(it.text, it.confidence, frozenset(it.text.split())) for it in rest]


def _read(looks: Sequence[tuple[Strip, int, float]]) -> list[Reading]:
    images = [strip.scaled(height, stretch) for strip, height, stretch in looks]
    words = [line for sheet in _sheets(images) for line in _words_by_line(sheet)]
    return [
        _reading(line, strip, image.width / strip.image.width)
        for line, (strip, _, _), image in zip(words, looks, images, strict=True)
    ]


def _sheets(images: list[Image.Image]) -> Iterator[list[Image.Image]]:
    sheet: list[Image.Image] = []
    height = 0
    for image in images:
        if height + image.height > _LONGEST_SIDE:
            yield sheet
            sheet, height = [], 0
        sheet.append(image)
        height += image.height + _GUTTER
    if sheet:
        yield sheet


def _words_by_line(images: list[Image.Image]) -> list[list[Word]]:
    """Stacks the lines on one page, as starting Tesseract costs as much as reading five."""
    *tops, height = accumulate((image.height + _GUTTER for image in images), initial=_GUTTER)
    width = min(_LONGEST_SIDE, max(image.width for image in images)) + 2 * _GUTTER
    page = Image.new("L", (width, height), "white")
    for image, top in zip(images, tops, strict=True):
        page.paste(image, (_GUTTER, top))
    lines: list[list[Word]] = [[] for _ in images]
    for word in words_on(page):
        lines[max(0, bisect(tops, word.middle + _GUTTER // 2) - 1)].append(word)
    return lines


def _reading(words: list[Word], strip: Strip, zoom: float) -> Reading:
    if not words:
        return Reading("", 0, frozenset())
    seen = words[0].text
    for one, other in pairwise(words):
        in_code = "_" in one.text + other.text or one.text.startswith("0x")
        link = strip.between((one.right - _GUTTER) / zoom, (other.left - _GUTTER) / zoom, in_code)
        is_constant = "_" in one.text and (one.text + other.text).isupper()
        if link == " " and is_constant and strip.is_letter_gap((other.left - _GUTTER) / zoom):
            link = ""
        has_underscore = link == "_" and "_" in (one.text[-1], other.text[0])
        seen += other.text if has_underscore else link + other.text
    sure = {word.text for word in words if word.confidence >= _SURE}
    tidied = tidy(_EDGE_OF_ICON.sub("", seen)).split()
    text = " ".join(word if word in sure else respelt(word) for word in tidied)
    confidence = sum(word.confidence * len(word.text) for word in words) / sum(
        len(word.text) for word in words
    )
    return Reading(text, confidence, frozenset(text.split()) - sure)


def _vote(readings: list[Reading]) -> Reading:
    """Word by word, takes the reading that is nearest to all the others."""
    readings = sorted(readings, key=lambda each: -each.confidence)
    best = readings[0]
    readings = [each for each in readings if each.confidence >= best.confidence - 30]
    chosen: list[str] = []
    unsure: set[str] = set()
    for options in _in_step([each.text for each in readings]):
        winner = _likeliest(options)
        chosen += winner.split()
        is_agreed = len(options) > 1 and len({_bare(option) for option in options}) == 1
        for word in winner.split():
            if not is_agreed or all(word in each.unsure for each in readings):
                unsure.add(word)
    return Reading(" ".join(chosen), best.confidence, frozenset(unsure))


def _likeliest(options: tuple[str, ...]) -> str:
    """An English word wins over a near miss of it. A code wins by votes alone."""
    winner = min(options, key=lambda one: sum(Levenshtein.distance(one, it) for it in options))
    if not (winner.isalpha() and winner[1:].islower()) or len(winner) < 5 or is_word(winner):
        return winner
    near = (each for each in options if Levenshtein.distance(winner.lower(), each.lower()) <= 2)
    return next((each for each in near if is_word(each.rstrip(".,:"))), winner)


def _bare(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text))


def _in_step(texts: list[str]) -> Iterator[tuple[str, ...]]:
    """Cuts the texts at the spaces that they all share."""
    places = [
        {
            block.a + step: block.b + step
            for block in Levenshtein.opcodes(texts[0], text).as_matching_blocks()
            for step in range(block.size)
        }
        for text in texts
    ]
    cuts = [at for at, char in enumerate(texts[0]) if char == " " and all(at in p for p in places)]
    pieces = (
        [
            text[start + 1 : end]
            for start, end in pairwise([-1, *map(place.__getitem__, cuts), len(text)])
        ]
        for text, place in zip(texts, places, strict=True)
    )
    return zip(*pieces, strict=True)
