"""Runs only those finders whose cues are in a text. Most texts have none."""

from functools import lru_cache

from autofix_tui.rules.redaction import blocks, formats, named, programs
from autofix_tui.rules.redaction.values import Finder, Span

_LONGEST_REMEMBERED = 1000
_FOLDING = bytes.maketrans(b"123456789abcdef", b"0" * 15)


def secrets_in(text: str) -> list[Span]:
    # Unlike str.lower, this keeps every character in its place.
    lower = text.encode("ascii", "replace").lower()
    # With numbers and ids folded, the alerts of a storm are alike, and so are the lines of a log.
    folded = lower.translate(_FOLDING)
    if len(folded) <= _LONGEST_REMEMBERED:
        finders = _remembered(folded)
    else:
        finders = _cued_by(b"\n".join(set(folded.split(b"\n"))))
    if not finders:
        return []
    in_lower_case = lower.decode()
    return [span for find in finders for span in find(text, in_lower_case)]


def _cued_by(folded: bytes) -> list[Finder]:
    text = folded.decode()
    return [*dict.fromkeys([find for cue, find in _CUES if cue in text])]


_remembered = lru_cache(maxsize=512)(_cued_by)
_CUES = [
    (cue.lower().encode().translate(_FOLDING).decode(), find)
    for module in (named, programs, formats, blocks)
    for cues, find in module.FINDERS
    for cue in cues
]
