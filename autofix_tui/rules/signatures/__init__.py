"""What identifies a fault in a report, and whether two reports tell of the same one."""

import re
from difflib import SequenceMatcher

from autofix_tui.domain.signatures import Likeness, Masked, Signature

_VALUE = re.compile(
    r"(?P<time>\b(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.]*Z?)"
    r"|(?P<ip>\b\d{1,3}(?:\.\d{1,3}){3}\b)"
    r"|(?P<pod>\b[a-z][a-z-]{0,60}-[0-9a-f]{6,10}-[a-z0-9]{5}\b)"
    r"|(?P<quantity>\b\d+(?:%|ms\b|s\b)|(?<==)\d+\b)"
    r"|(?P<pid>(?<=\[)\d+(?=\]))"
)


def signature_of(text: str, host: str | None = None) -> Signature:
    masked = []

    def mask(found: re.Match[str]) -> str:
        kind = str(found.lastgroup)
        masked.append(Masked(kind, found[0], slot=kind in ("pod", "ip"), subject=kind == "pod"))
        return found[0].rsplit("-", 2)[0] + "-<pod>" if kind == "pod" else f"<{kind}>"

    excerpt = text.strip()[:2000]
    words = ["<host>" if word == host else word for word in _VALUE.sub(mask, excerpt).split()]
    return Signature(" ".join(words), tuple(masked), excerpt)


def compare(known: str, new: str) -> Likeness:
    if known == new:
        return Likeness(known, 1.0)
    ours, theirs = known.split(), new.split()
    return Likeness(
        known,
        0.8 * SequenceMatcher(None, ours, theirs).ratio(),
        tuple(word for word in ours if word not in theirs),
        tuple(word for word in theirs if word not in ours),
    )
