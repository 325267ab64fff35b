"""A typed or pasted report becomes a ticket. Redaction comes before everything else."""

import asyncio
import re
from typing import NamedTuple

from autofix_tui.config.settings import Settings
from autofix_tui.domain.clock import now
from autofix_tui.domain.errors import InvalidInputError, TooLargeError
from autofix_tui.domain.protocol import MAX_REPORT_BYTES
from autofix_tui.domain.requests import NewReport
from autofix_tui.domain.signatures import Signature
from autofix_tui.domain.text import shorten
from autofix_tui.domain.tickets import Report, Severity, Status, Ticket
from autofix_tui.rules.redaction import redact
from autofix_tui.rules.signatures import signature_of

SOURCE = "manual"
SHOWN_CHARACTERS = 8192
TITLE_CHARACTERS = 160
QUICK_CHARACTERS = 4096
"""Text up to this long is read in less time than a hop to a thread takes."""

SEVERITY_WORDS: dict[str, Severity] = {
    **dict.fromkeys(["critical", "fatal", "p1"], "critical"),
    **dict.fromkeys(["high", "error", "warning", "p2", "p3", ""], "high"),
    **dict.fromkeys(["low", "info", "p4", "p5"], "low"),
}
_HOST_LIKE = re.compile(r"\w[\w.-]*\w", re.ASCII)


class Reading(NamedTuple):
    text: str
    signature: Signature


async def read_text(text: str, host: str | None = None) -> Reading:
    if not text.strip():
        raise InvalidInputError("The report is empty.")
    if len(text) > MAX_REPORT_BYTES:
        raise TooLargeError(
            f"A report can be {MAX_REPORT_BYTES >> 20} MB. Send the part that matters."
        )
    if len(text) <= QUICK_CHARACTERS:
        return _read(text, host)
    return await asyncio.to_thread(_read, text, host)


async def take_in(new: NewReport, by: str, settings: Settings) -> tuple[Ticket, Report]:
    """The ticket has no id yet, and may still turn out to be a repeat."""
    severity = SEVERITY_WORDS.get((new.severity or "").strip().lower())
    if severity is None:
        raise InvalidInputError("The severity must be critical, high or low.")
    named = shorten(redact((new.host or "").strip()), 255) or None
    host = settings.find_host(named)
    text, signature = await read_text(new.text, named)
    report = Report(text, SOURCE, by, now())
    ticket = Ticket(
        id="",
        status=Status.TRIAGING,
        title=shorten(signature.excerpt.strip().partition("\n")[0], TITLE_CHARACTERS),
        text=shorten(text, SHOWN_CHARACTERS),
        host=host.name if host else named,
        group=host.group if host else None,
        severity=severity,
        source=report.source,
        signature=signature.text,
        masked=signature.masked,
        excerpt=signature.excerpt,
        created_at=report.at,
        updated_at=report.at,
        summary="Asking memory.",
        suggested_host=None if named else _host_mentioned(text, settings),
    )
    return ticket, report


def _read(text: str, host: str | None) -> Reading:
    redacted = redact(text.strip())
    return Reading(redacted, signature_of(redacted, host))


def _host_mentioned(text: str, settings: Settings) -> str | None:
    for word in _HOST_LIKE.findall(text, 0, QUICK_CHARACTERS):
        host = settings.find_host(word)
        # A bare `*` in the allow-list would make a host of every plain word.
        if host and (not word.isalpha() or host.name in host.entry.match):
            return host.name
    return None
