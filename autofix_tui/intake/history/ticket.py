"""What one exported ticket teaches."""

import re
from datetime import datetime

from msgspec import Struct

from autofix_tui.domain.errors import InvalidInputError
from autofix_tui.intake.history import cues
from autofix_tui.intake.history.clauses import Passage, cause_in
from autofix_tui.intake.history.cues import Cue
from autofix_tui.intake.history.dates import Dates
from autofix_tui.intake.history.notes import passages_of, without_markup
from autofix_tui.intake.history.records import Record
from autofix_tui.intake.history.references import called_the_same, refs_in
from autofix_tui.intake.history.story import attempts_in
from autofix_tui.rules.signatures.vocabulary import listed

_NO_FAULT = re.compile(
    r"reproduc|cancel|invalid|declined|rejected|not a (?:bug|problem|fault)|as designed|false|spam"
)
_NOT_FIXED = re.compile(r"\bnot\b|\bno\b|n.t\b|unresolved|duplicate|incomplete|caller|timed? ?out")
_CLOSED = re.compile(r"resolved|closed|done|fixed|solved|complete|work ?around|^[67]$")
_PLANNED_WORK = re.compile(r"story|epic|feature|improvement|request|change|question|initiative")
_EMPTY_WORDS = listed("""
    a again all an and any at attached attachment below broken but can cannot computer do does
    doesn done error errors fixed for from get has have help i image in is issue it me monday my
    n no not ok on pc picture please problem resolved s screenshot see since slow something
    sometimes t test thanks the there this to today urgent very was when with won work working
    works wrong yesterday
""")
_PRECISE = re.compile(
    r"[a-z][A-Z]|[\d_\u2e80-\ud7ff]|\b(?:down|full|expired|failed|refused|denied|timeout)", re.A
)


class Ticket(Struct, frozen=True, kw_only=True):
    ref: str
    title: str = ""
    description: str = ""
    service: str = ""
    opened: str = ""
    closed: str = ""
    status: str = ""
    resolution: str = ""
    type: str = ""
    fix: str = ""
    cause: str = ""
    by_itself: str = ""
    notes: list[tuple[str, str]]
    same: list[str]


def record_of(where: str, ticket: Ticket, dates: Dates) -> Record:
    """Raises InvalidInputError if it teaches nothing."""
    opened = dates.read(ticket.opened)
    at = dates.read(ticket.closed) or opened
    by_itself = ticket.by_itself.lower() in ("1", "1.0", "true", "yes")
    fixed = _is_fixed(ticket) and not by_itself
    notes = _in_order(ticket, dates, opened)
    passages = [
        passage
        for part, (written, words) in enumerate(notes)
        for passage in passages_of(words, part, at=written)
    ]
    closing = ticket.fix or (ticket.resolution if len(ticket.resolution.split()) > 4 else "")
    credited = fixed and not cues.BY_ITSELF.search(closing.lower())
    passages += passages_of(closing, len(notes), Cue.WORKED if credited else None, at)

    title, description = without_markup(ticket.title), without_markup(ticket.description)
    text = description if title in description else f"{title}\n{description}".strip()
    ending = without_markup(closing or (notes[-1][1] if notes and fixed else ""))
    record = Record(
        where=where,
        ref=ticket.ref,
        identity=f"{ticket.ref} {opened and opened.date()}",
        text=text,
        title=title,
        service=ticket.service,
        at=at,
        cause=ticket.cause or cause_in(passages),
        ending="It cleared by itself." if by_itself else ending,
        attempts=attempts_in(passages, closed_as_fixed=fixed),
        same_incident=_same_incident(ticket, description, passages),
    )
    _refuse_if_empty(ticket, record)
    return record


def _is_fixed(ticket: Ticket) -> bool:
    state = f"{ticket.status} {ticket.resolution if len(ticket.resolution) < 40 else ''}".lower()
    if _NOT_FIXED.search(state) or _NO_FAULT.search(state):
        return False
    return bool(_CLOSED.search(ticket.status.lower() or state)) or not state.strip()


def _in_order(
    ticket: Ticket, dates: Dates, opened: datetime | None
) -> list[tuple[datetime | None, str]]:
    notes = [(dates.read(written) or opened, words) for written, words in ticket.notes]
    return sorted(dict.fromkeys(notes), key=lambda note: note[0].timestamp() if note[0] else 0)


def _same_incident(ticket: Ticket, description: str, passages: list[Passage]) -> tuple[str, ...]:
    said = "\n".join([description, *(passage.text for passage in passages)])
    refs = [ref for cell in ticket.same for ref in refs_in(cell) or [cell]] + called_the_same(said)
    if not refs and "duplicate" in ticket.resolution.lower() and len(set(refs_in(said))) == 1:
        refs = refs_in(said)
    return tuple(ref for ref in dict.fromkeys(refs) if ref != ticket.ref)


def _refuse_if_empty(ticket: Ticket, record: Record) -> None:
    if record.attempts:
        return
    if _PLANNED_WORK.search(ticket.type.lower()):
        raise InvalidInputError(f"It is planned work ({ticket.type}), not a fault.")
    for state in ticket.resolution, ticket.status:
        if len(state) < 40 and _NO_FAULT.search(state.lower()):
            raise InvalidInputError(f"It was closed as {state!r}, with no fault found and no fix.")
    if _is_vague(record.text) and _is_vague(f"{record.cause} {record.ending}"):
        raise InvalidInputError("It says neither what the fault was nor how it was fixed.")


def _is_vague(text: str) -> bool:
    words = set(re.findall(r"\w+", text[:1000].lower())) - _EMPTY_WORDS
    return len(words) < 2 and not _PRECISE.search(text)
