"""Chooses what a report's signature is made of."""

import re
from hashlib import blake2b

from autofix_tui.domain.signatures import Masked, Signature
from autofix_tui.rules.signatures import prose
from autofix_tui.rules.signatures.parts import ASIDE, FRAME, SEPARATOR, Parts, terms_of
from autofix_tui.rules.signatures.statements import (
    Reading,
    Statement,
    Voice,
    is_chatter,
    tells_of_a_fault,
)
from autofix_tui.rules.signatures.structured import unfold
from autofix_tui.rules.signatures.values import mask
from autofix_tui.rules.signatures.vocabulary import (
    CHATTER,
    STAND_DOWN,
    SYMPTOMS,
    VAGUE,
    listed,
    words_in,
)

LONGEST_SIGNATURE = 2000
_LONGEST_EXCERPT = 2000
_LONGEST_STATEMENT = 600
_MOST_LINES = 1000
_MOST_READ = 200_000
_MOST_ASIDES = 4
_TELLING_ALONE = 4
"""A fault told in this many words needs no routine log lines to set it apart."""

_CHUNK = re.compile(r"\S.{0,3999}(?!\S)|\S{1,4000}")
_DECORATION = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|```|[\x00-\x08\x0e-\x1f\x7f\u200b-\u200f\ufeff]")
_TYPOGRAPHY = str.maketrans("“”„‘’–—\u00a0", '"""\'\'-- ')
_SIGNED_OFF = re.compile(r"(?i:(?:\w+ )?regards|thanks|cheers),\s+[A-Z][a-z]+(?: [A-Z][a-z]+)?$")
_ENGLISH = (CHATTER | SYMPTOMS) - listed("a an in so was will also problem")
_MASK = re.compile(r"<(?:n|id|ip|host|pod|user|time|port|pid|path)>")
_UNMASKED = re.compile(r"\d\d:\d\d:\d\d")
_OVER = re.compile(r"resolved|recover|restored|cleared|back to|maintenance|reconnected|planned")
_GOOD_NEWS = re.compile(r"succe|established|\b(?:connected|healthy|ready|up|ok|available)\b")
_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def signature_of(text: str, host: str | None = None) -> Signature:
    """What identifies the fault in a report. `host` is the report's host field."""
    text = text.strip()
    if _is_signature(text):
        return Signature(text, excerpt=text)
    lines, unread = _lines_of(text)
    reading = Reading(host.lower() if host else None)
    for line in lines:
        reading.read(line)
    claims, asides = _choose([each for each in reading.statements if each.text])
    if not claims:
        values: list[Masked] = []
        shown = mask(" ".join(text[:_LONGEST_STATEMENT].split()), host, values)
        return Signature(shown, tuple(values), text[:_LONGEST_EXCERPT])
    frames = [FRAME + mask(frame, None, []).replace(" ", "") for frame in reading.trace.frames]
    excerpt = "\n".join(dict.fromkeys(each.line for each in [*claims, *asides]))
    return Signature(
        _written(claims, frames, asides, unread),
        _values_of(reading.statements, claims),
        excerpt[:_LONGEST_EXCERPT],
    )


def _is_signature(text: str) -> bool:
    if len(text) > LONGEST_SIGNATURE or "\n" in text:
        return False
    return SEPARATOR in text or bool(_MASK.search(text) and not _UNMASKED.search(text))


def _lines_of(text: str) -> tuple[list[str], list[str]]:
    """The lines to read, and those of a huge report that might matter but are left unread."""
    text = _DECORATION.sub("", text).replace("¦", "|")
    text = text[:-80] + _SIGNED_OFF.sub("", text[-80:])
    if not text.isascii():
        text = text.translate(_TYPOGRAPHY)
    if text.startswith("{") and "\n" in text and len(text) < _MOST_READ and unfold(text):
        text = " ".join(text.split())
    lines = [chunk for line in text.splitlines() for chunk in _CHUNK.findall(line)]
    if len(lines) <= _MOST_LINES and len(text) <= _MOST_READ:
        return lines, []
    distinct = list(dict.fromkeys(lines))
    lines = [line for line in distinct if _may_matter(line)] or distinct
    size = 0
    for count, line in enumerate(lines):
        size += len(line)
        if count == _MOST_LINES or size > _MOST_READ:
            return lines[:count], lines[count:]
    return lines, []


def _may_matter(line: str) -> bool:
    is_frame = line.startswith(("at ", 'File "'))
    return is_frame or tells_of_a_fault(line) or bool(_OVER.search(line.lower()))


def _choose(statements: list[Statement]) -> tuple[list[Statement], list[Statement]]:
    """The statements that must agree, and the asides that need not."""
    said = [each for each in statements if not _says_nothing(each)]
    printed = any(_is_printed_error(each) for each in said)
    if printed:
        claims = [each for each in said if each.voice is Voice.FIELD or _is_printed_error(each)]
    else:
        claims = [each for each in said if each.voice is not Voice.PERSON]
        if all(each.voice is Voice.PLAIN and not tells_of_a_fault(each.text) for each in claims):
            return said, []
    chosen = set(map(id, claims))
    fault = " ".join(dict.fromkeys(each.text for each in claims))[:LONGEST_SIGNATURE]
    asides: list[Statement] = []
    begun = False
    for each in said:
        if id(each) in chosen:
            begun = True
        # People introduce an error. What follows it is the program's, unless clearly not.
        elif (begun and each.voice is Voice.PLAIN) or _matters(each, fault):
            claims.append(each)
        else:
            asides.append(each)
    if len(_telling_terms(fault)) >= _TELLING_ALONE:
        asides = [each for each in asides if each.voice is not Voice.ROUTINE]
    return sorted(claims, key=lambda each: each.voice is not Voice.ERROR), asides


def _says_nothing(statement: Statement) -> bool:
    text = statement.text
    if statement.voice in (Voice.PERSON, Voice.PLAIN):
        idle = is_chatter(text)
    else:
        idle = is_chatter(text) and ("<" in text or not words_in(text))
    return idle and not STAND_DOWN.search(text)


def _is_printed_error(statement: Statement) -> bool:
    if statement.voice is Voice.PLAIN:
        return bool(prose.CODE.search(statement.text))
    return statement.voice is Voice.ERROR


def _matters(statement: Statement, fault: str) -> bool:
    text = statement.text
    if statement.voice is Voice.ROUTINE:
        return bool(_OVER.search(text.lower())) or _is_good_news_of(text, fault)
    words = words_in(text)
    # What cannot be read cannot be called harmless.
    english = text.isascii() and not _ENGLISH.isdisjoint(words)
    personal = statement.voice is Voice.PERSON
    return not (english or (personal and text.isascii())) or prose.changes_the_case(
        text, fault, personal
    )


def _is_good_news_of(text: str, fault: str) -> bool:
    if not _GOOD_NEWS.search(text.lower()):
        return False
    topic = {word[:6] for word in _telling_terms(text)}
    return any(word[:6] in topic for word in _telling_terms(fault))


def _telling_terms(text: str) -> set[str]:
    return {term for claim in Parts.of(text).claims for term in claim.terms} - VAGUE


def _written(
    claims: list[Statement], frames: list[str], asides: list[Statement], unread: list[str]
) -> str:
    texts = _in_fixed_order(claims)
    parts: list[str] = []
    room = LONGEST_SIGNATURE - 700
    for text in map(_bounded, texts):
        room -= len(text) + len(SEPARATOR)
        (parts if room >= 0 else unread).append(text)
    if unread:
        parts.append(f"and more {_digest(' '.join(sorted(unread)))}")
    typed_first = sorted(asides, key=lambda each: each.voice is Voice.ROUTINE)
    remarks = list(dict.fromkeys(ASIDE + each.text[:100].rstrip() for each in typed_first))
    return SEPARATOR.join([*parts, *(frame[:120] for frame in frames), *remarks[:_MOST_ASIDES]])


def _in_fixed_order(claims: list[Statement]) -> list[str]:
    """Each statement once, in an order that does not depend on the order of the lines."""
    if len(claims) == 1:
        return [claims[0].text]
    lines: dict[str, list[tuple[bool, str]]] = {}
    for each in claims:
        lines.setdefault(each.line, []).append((each.voice is not Voice.ERROR, each.text))
    distinct: dict[tuple[str, ...], str] = {}
    for line in sorted(lines.values()):
        for _, text in line:
            distinct.setdefault(terms_of(text), text.removeprefix(ASIDE))
    return list(distinct.values())


def _bounded(text: str) -> str:
    """What is cut off still counts, through its digest."""
    if len(text) <= _LONGEST_STATEMENT:
        return text
    return f"{text[: _LONGEST_STATEMENT - 20].rpartition(' ')[0] or text[:80]} … {_digest(text)}"


def _digest(text: str) -> str:
    # In letters, or it would be masked as an id.
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest().translate(_LETTERS)


def _values_of(statements: list[Statement], claims: list[Statement]) -> tuple[Masked, ...]:
    """The values of every line but routine ones. Only the fault's own lines name its subject."""
    chosen = {each.line for each in claims}
    routine = {each.line for each in statements if each.voice is Voice.ROUTINE} - chosen
    worded = {each.line for each in statements if each.text} - chosen
    return tuple(
        Masked(value.kind, value.value, value.slot)
        if each.line in worded and value.kind not in ("pod", "user")
        else value
        for each in statements
        if each.line not in routine
        for value in each.values
    )
