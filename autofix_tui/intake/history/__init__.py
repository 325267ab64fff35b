"""Reads a team's past (JSON Lines, Markdown, ticket exports) into lessons."""

import re
from collections.abc import Iterable
from datetime import timedelta
from pathlib import PurePosixPath

from msgspec import Struct

from autofix_tui.domain.clock import now
from autofix_tui.domain.errors import InvalidInputError
from autofix_tui.domain.imports import Skipped
from autofix_tui.domain.lessons import Lesson
from autofix_tui.domain.text import decoded
from autofix_tui.intake.history.records import Entry, Record, lessons_of

__all__ = ["History", "read_history"]

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_MARKDOWN = (".md", ".markdown", ".mdx")


class History(Struct, frozen=True):
    format: str
    records: int
    """How many the file holds, the skipped ones included."""
    lessons: list[Lesson]
    skipped: list[Skipped]


def read_history(name: str, data: bytes, by: str) -> History:
    try:
        format_name, entries = _entries(PurePosixPath(name), _text_of(data))
        return _history(format_name, entries, name, by)
    except InvalidInputError as error:
        source = "standard input" if name == "-" else name
        raise InvalidInputError(f"Cannot import {source}: {error}") from None


def _text_of(data: bytes) -> str:
    try:
        text = decoded(data)
    except InvalidInputError:
        raise InvalidInputError("it is not text. Save it as CSV, Markdown or JSON Lines.") from None
    if not text.strip():
        raise InvalidInputError("it is empty.")
    return _COLOUR.sub("", text)


def _entries(path: PurePosixPath, text: str) -> tuple[str, Iterable[Entry]]:
    # Here, as the readers would add a tenth to the engine's start.
    from autofix_tui.intake.history import exports, json_lines, pages

    suffix = path.suffix.lower()
    if suffix not in _MARKDOWN:
        if suffix in (".jsonl", ".ndjson", ".json") or json_lines.starts(text):
            return "JSON Lines", json_lines.read(text)
        if table := exports.Table.find(text):
            return table.format, table.read()
        if suffix in (".csv", ".tsv"):
            raise InvalidInputError(exports.NO_HEADER)
        if not pages.has_markup(text):
            raise InvalidInputError(
                "it is not JSON Lines, Markdown, or a CSV export of PagerDuty, Jira or ServiceNow."
            )
    return "Markdown", pages.read(path.stem, text)


def _history(format_name: str, entries: Iterable[Entry], name: str, by: str) -> History:
    lessons: dict[str, Lesson] = {}
    skipped = []
    started = now()
    records = 0
    for records, entry in enumerate(entries, 1):
        if isinstance(entry, Record):
            # Undated records keep the file's order.
            taught, reason = lessons_of(entry, name, by, started + timedelta(microseconds=records))
            if taught and all(lesson.id in lessons for lesson in taught):
                reason = "It repeats an earlier record."
            if reason:
                skipped.append(Skipped(entry.where, reason))
            for lesson in taught:
                lessons.setdefault(lesson.id, lesson)
        elif isinstance(entry, Lesson):
            lessons.setdefault(entry.id, entry)
        else:
            skipped.append(entry)
    return History(format_name, records, list(lessons.values()), skipped)
