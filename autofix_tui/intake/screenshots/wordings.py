"""Other wordings of a screen's error: people copy other lines, and break them elsewhere."""

import re

from autofix_tui.domain.tickets import Ocr
from autofix_tui.rules.misreads import mend
from autofix_tui.rules.signatures import signature_of
from autofix_tui.rules.signatures.parts import terms_of
from autofix_tui.rules.signatures.prose import CODE
from autofix_tui.rules.signatures.vocabulary import ALL_CLEAR, STAND_DOWN

_REACH = 3
"""How many rows above and below the error may belong to it."""
_LONGEST_ERROR = 4000
_WRAP = re.compile(r"(?<=[^\n]{60})\r?\n")


def unwrapped(text: str) -> str:
    """With each line that may have filled its row run on into the next."""
    return _WRAP.sub(" ", text).replace(" , ", ", ")


def wordings(ocr: Ocr, known: str) -> list[str]:
    """The error as it might have been typed for the signature `known`, the least changed first.

    Each holds only what is on the screen, and none leaves out a line that names an error.
    """
    error = mend(ocr.error, known)
    if len(error) > _LONGEST_ERROR:
        return [error]
    terms, lines = set(terms_of(known)), error.splitlines()
    vital = list(filter(_must_stay, lines))
    trimmed = [line for line in lines if line in vital or _is_in(line, terms)]
    rows = _rows_around(ocr, known)
    as_wrapped = [row for row, is_own in rows if is_own]
    known_rows = [row for row, _ in rows if _is_in(row, terms)]
    widened = [*trimmed, *(row for row in known_rows if row not in as_wrapped)]
    choices = lines, as_wrapped, trimmed, known_rows, widened
    texts = dict.fromkeys(joint.join(chosen) for chosen in choices for joint in "\n ")
    return [text for text in texts if _keeps_the_point(text, lines, vital)]


def _rows_around(ocr: Ocr, known: str) -> list[tuple[str, bool]]:
    """The screen's rows in and near the error, mended, and whether each is part of it."""
    rows = ocr.trace.splitlines()
    own = {at for at, row in enumerate(rows) if len(row) > 3 and row in ocr.error}
    near = sorted({at + step for at in own for step in range(-_REACH, _REACH + 1)})
    near = [at for at in near if 0 <= at < len(rows)]
    mended = mend("\n".join(rows[at] for at in near), known).split("\n")
    return [(row, at in own) for at, row in zip(near, mended, strict=False)]


def _is_in(line: str, known_terms: set[str]) -> bool:
    terms = terms_of(signature_of(line).text)
    return bool(terms) and known_terms.issuperset(terms)


def _must_stay(line: str) -> bool:
    from autofix_tui.intake.screenshots.choice import names_an_error

    calls_it_off = STAND_DOWN.search(line) or ALL_CLEAR.search(line.lower())
    return bool(calls_it_off or CODE.search(signature_of(line).text)) or names_an_error(line)


def _keeps_the_point(text: str, lines: list[str], vital: list[str]) -> bool:
    """A fair share of the error is left, and all that must stay."""
    flat = "".join(text.split())
    kept = [line for line in lines if "".join(line.split()) in flat]
    return 3 * sum(map(len, kept)) >= sum(map(len, lines)) and set(vital) <= set(kept)
