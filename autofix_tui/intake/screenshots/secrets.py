"""Redacts read text, where a secret may be spaced out, misspelt or wrapped."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from autofix_tui.rules.redaction import REDACTED, redact

_WRAP = "\r"
_STRAY_SPACE = r"(?<=[=@_]) | (?=[=@_:])|(?<=:) (?=/)|(?<=/) (?=/)|(?<=://) |(?<=--) "
_IN_ADDRESS = r"(?<=:) (?=\S+ ?@)|(?<=\.) (?=[\w-]{16})"
_LEFT_OUT = [
    re.compile(spaces)
    for spaces in (
        "(?!)",
        _STRAY_SPACE,
        f"{_STRAY_SPACE}|{_IN_ADDRESS}",
        f"{_STRAY_SPACE}|{_IN_ADDRESS}|{_WRAP}",
    )
]
"""Each is one guess at the white space that the text on the screen did not have."""
_LONG_TOKEN = re.compile(r"[A-Za-z0-9+@]{20,}")
_NEXT_TOKEN = re.compile(r"\s([\w+/@.-]+=*)(?![\w=:])")


def without_secrets(lines: Sequence[str], wraps: Sequence[bool]) -> list[str]:
    """The same lines. A secret is hidden if any guess finds it."""
    text = "".join(
        line + (_WRAP if wrap else "\n") for line, wrap in zip(lines, wraps, strict=True)
    )
    spans = [span for spaces in _LEFT_OUT for span in _found(text, spaces)]
    spans += [token.span() for token in _LONG_TOKEN.finditer(text) if _is_random(token[0], 0.4)]
    hidden = {at for start, end in spans for at in range(start, _end_of_pieces(text, end))}
    runs = groupby(enumerate(text), lambda each: each[0] in hidden)
    shown = ""
    for is_secret, run in runs:
        piece = "".join(char for _, char in run)
        shown += REDACTED + re.sub(r"[^\r\n]", "", piece) if is_secret else piece
    return re.split(r"[\r\n]", shown)[: len(lines)]


def _found(text: str, spaces: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    left_out = {space.start() for space in spaces.finditer(text)}
    places = [at for at in range(len(text)) if at not in left_out]
    guess = "".join(text[at] for at in places).replace(_WRAP, "\n")
    first, *kept = redact(guess).split(REDACTED)
    start = len(first)
    for count, piece in enumerate(kept, 1):
        end = len(guess) - len(piece) if count == len(kept) else guess.find(piece, start + 1)
        if start < end:
            yield places[start], places[end - 1] + 1
            start = end + len(piece)


def _end_of_pieces(text: str, end: int) -> int:
    """A long secret is often read as several words."""
    while (token := _NEXT_TOKEN.match(text, end)) and _is_random(token[1], 0.25):
        end = token.end()
    return end


def _is_random(token: str, share: float) -> bool:
    """It keeps changing between capitals, small letters and digits, as no name or hash does."""
    kinds = [(char.isupper(), char.isdigit()) for char in token if char.isalnum()]
    changes = sum(one != other for one, other in pairwise(kinds))
    is_hash = re.fullmatch(r"(?:0x)?[0-9a-fA-F@OlI]{8,}", token)
    is_name = re.fullmatch(r"[a-z]*(?:[A-Z]{1,4}[a-z]{2,})+\d*\W?|[a-z0-9./-]+|[A-Z_]+-?\d*", token)
    return changes >= max(2, share * len(kinds)) and not is_hash and not is_name
