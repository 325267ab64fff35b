"""Makes a report's signature."""

import re
from functools import lru_cache
from hashlib import blake2b

from msgspec.structs import replace

from autofix_tui.domain.signatures import Masked, Signature
from autofix_tui.rules.signatures.choice import choose
from autofix_tui.rules.signatures.lines import lines_of
from autofix_tui.rules.signatures.parts import ASIDE, FRAME, SEPARATOR, Terms, terms_of
from autofix_tui.rules.signatures.prose import CODE
from autofix_tui.rules.signatures.statements import Reading, Statement, Voice
from autofix_tui.rules.signatures.values import mask

LONGEST_SIGNATURE = 2100
_ROOM_FOR_CLAIMS = 1300
_LONGEST_CLAIM = 600
_LONGEST_REMARK = 120
_MOST_ASIDES = 4
_LONGEST_EXCERPT = 2000
_MOST_VALUES = 500

_MARK = SEPARATOR.rstrip()
_MASK = re.compile(r"<(?:n|id|ip|host|pod|user|time|port|pid|path)>")
_CLOCK = re.compile(r"\d\d:\d\d:\d\d")
_PLURAL_CODE = re.compile(r"\b(\d{3})s\b")
_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def signature_of(text: str, host: str | None = None) -> Signature:
    """What identifies the fault in a report. `host` is the report's host field."""
    text = text.strip()
    if _is_signature(text):
        return Signature(text, excerpt=text)
    signature = _read(text, host.lower() if host else None)
    shown = signature.text
    if (shown == text and not host) or _reads_as_itself(shown):
        return signature
    # Read again, this one would change. The mark says that it is a signature already.
    return replace(signature, text=shown + _MARK)


def mentioning(signature: Signature, service: str, words: str) -> Signature:
    """Adds the service, and the codes in `words`, as an aside if the signature lacks them."""
    codes = (code.removesuffix("s") for code in CODE.findall(mask(words, None, [])))
    said = {*terms_of(signature.text), *_PLURAL_CODE.findall(signature.text)}
    shown = dict.fromkeys([mask(" ".join(service.replace("¦", " ").split()), None, []), *codes])
    lacking = " ".join(each for each in shown if not said.issuperset(terms_of(each)))
    if not lacking or not signature.text:
        return signature
    aside = ASIDE + lacking[:_LONGEST_REMARK].rstrip()
    return replace(signature, text=signature.text.removesuffix(_MARK) + SEPARATOR + aside)


def _read(text: str, host: str | None) -> Signature:
    lines, unread = lines_of(text)
    reading = Reading(host)
    for line in lines:
        reading.read(line)
    claims, asides = choose(reading.statements)
    if not claims:
        values: list[Masked] = []
        shown = mask(" ".join(text[:_LONGEST_CLAIM].split()), host, values)
        return Signature(_bounded(shown), tuple(values), text[:_LONGEST_EXCERPT])
    claims.sort(key=lambda each: each.voice is not Voice.ERROR)
    excerpt = "\n".join(dict.fromkeys(each.line for each in [*claims, *asides]))
    parts = [*_claimed(claims, unread), *_frames(reading), *_asides(asides)]
    return Signature(
        SEPARATOR.join(parts), _values_of(reading.statements, claims), excerpt[:_LONGEST_EXCERPT]
    )


@lru_cache(maxsize=256)
def _reads_as_itself(shown: str) -> bool:
    return _is_signature(shown) or _read(shown, None).text == shown


def _is_signature(text: str) -> bool:
    if len(text) > LONGEST_SIGNATURE or "\n" in text:
        return False
    return _MARK in text or bool(_MASK.search(text) and not _CLOCK.search(text))


def _claimed(claims: list[Statement], unread: list[str]) -> list[str]:
    parts: list[str] = []
    left_out = list(unread)
    room = _ROOM_FOR_CLAIMS
    for text in map(_bounded, _in_fixed_order(claims)):
        room -= len(text) + len(SEPARATOR)
        (parts if room >= 0 else left_out).append(text)
    return [*parts, f"and more {_digest(' '.join(sorted(left_out)))}"] if left_out else parts


def _frames(reading: Reading) -> list[str]:
    shown = (mask(frame, None, []).replace(" ", "") for frame in reading.trace.frames)
    return [FRAME + frame[-_LONGEST_REMARK:] for frame in shown]


def _asides(asides: list[Statement]) -> list[str]:
    typed_first = sorted(asides, key=lambda each: each.voice is Voice.ROUTINE)
    shown = dict.fromkeys(ASIDE + each.text[:_LONGEST_REMARK].rstrip() for each in typed_first)
    return list(shown)[:_MOST_ASIDES]


def _in_fixed_order(claims: list[Statement]) -> list[str]:
    """Each statement once, in an order that does not depend on the order of the lines."""
    if len(claims) == 1:
        return [claims[0].text]
    lines: dict[str, list[tuple[bool, str]]] = {}
    for each in claims:
        lines.setdefault(each.line, []).append((each.voice is not Voice.ERROR, each.text))
    distinct: dict[Terms, str] = {}
    for line in sorted(lines.values()):
        for _, text in line:
            distinct.setdefault(terms_of(text), text.lstrip(ASIDE) or text)
    return list(distinct.values())


def _bounded(text: str) -> str:
    """What is cut off still counts, through its digest."""
    if len(text) <= _LONGEST_CLAIM:
        return text
    return f"{text[: _LONGEST_CLAIM - 20].rpartition(' ')[0] or text[:80]} … {_digest(text)}"


def _digest(text: str) -> str:
    # In letters, or it would be masked as an id.
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest().translate(_LETTERS)


def _values_of(statements: list[Statement], claims: list[Statement]) -> tuple[Masked, ...]:
    """The values of every line but routine ones. Only the fault's own lines name its subject."""
    chosen = {each.line for each in claims}
    routine = {each.line for each in statements if each.voice is Voice.ROUTINE} - chosen
    remarks = {each.line for each in statements if each.text} - chosen
    values = [
        Masked(value.kind, value.value, value.slot)
        if each.line in remarks and value.kind not in ("pod", "user")
        else value
        for each in statements
        if each.line not in routine
        for value in each.values
    ]
    later_slots = dict.fromkeys(value for value in values[_MOST_VALUES:] if value.slot)
    return (*values[:_MOST_VALUES], *later_slots)
