"""CSV exports of PagerDuty, Jira and ServiceNow. Columns are found by name, and may repeat."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from autofix_tui.domain.errors import InvalidInputError
from autofix_tui.domain.imports import Skipped
from autofix_tui.intake.history.dates import Dates
from autofix_tui.intake.history.notes import entries_of
from autofix_tui.intake.history.records import Entry, place
from autofix_tui.intake.history.ticket import Ticket, record_of
from autofix_tui.rules.redaction import redact

NO_HEADER = (
    "no header row was found. It needs a column for the id (id, Issue key or number)"
    " and one for the fault (title, Summary, short_description or description)."
)
# Each field's names, the best first, in lower case without spaces or signs.
_COLUMNS = {
    "ref": "issuekey key number id incidentid incidentnumber ticketid ticket incident issueid",
    "title": "summary shortdescription title incidenttitle subject",
    "description": "description details",
    "service": "servicename service affectedservices businessservice components component",
    "opened": "created createdon createdat openedat opened syscreatedon createddate date",
    "closed": "resolved resolvedon resolvedat resolutiondate resolveddate closedat closed",
    "status": "status state incidentstate",
    "resolution": "resolution closecode resolutioncode",
    "type": "issuetype worktype type",
    "fix": "closenotes resolutionnotes resolutionnote resolutiondetails fix workaround",
    "notes": "comment comments worknotes additionalcomments commentsandworknotes notes",
    "cause": "rootcause cause causenotes probablecause",
    "same": "outwardissuelinkduplicate inwardissuelinkduplicate duplicateof parentincident",
    "by_itself": "autoresolved",
}
_SYSTEMS = {
    "Jira": {"issuekey", "issuetype", "summary"},
    "ServiceNow": {"shortdescription", "closenotes", "worknotes"},
    "PagerDuty": {"incidentnumber", "escalationpolicyname", "urgency", "servicename"},
}
_NEVER_KEPT = ("opened", "closed", "status", "type", "by_itself")
_ROWS_ABOVE_HEADER = 20

csv.field_size_limit(16 * 1024 * 1024)


class Table:
    def __init__(self, text: str, delimiter: str, header_row: int, header: list[str]) -> None:
        self._text, self._delimiter, self._header_row = text, delimiter, header_row
        self._names = [_name(cell) for cell in header]
        self._columns = {
            field: [
                at for name in names.split() for at, own in enumerate(self._names) if own == name
            ]
            for field, names in _COLUMNS.items()
        }

    @classmethod
    def find(cls, text: str) -> "Table | None":
        for delimiter in ",;\t|":
            rows = csv.reader(_lines(text[:100_000]), delimiter=delimiter, skipinitialspace=True)
            for number, row in enumerate(islice(rows, _ROWS_ABOVE_HEADER), 1):
                table = cls(text, delimiter, number, row)
                has = table._columns
                in_markdown = delimiter == "|" and row[:1] == [""]
                if has["ref"] and (has["title"] or has["description"]) and not in_markdown:
                    return table
        return None

    @property
    def format(self) -> str:
        systems = (system for system, names in _SYSTEMS.items() if names.intersection(self._names))
        return f"{next(systems, '')} CSV".strip()

    def read(self) -> Iterator[Entry]:
        dates = Dates(date for _, row in self._rows() for date in self._written_dates(row))
        for number, row in self._rows():
            where = place("row", number, next(iter(self._cells(row, "ref")), None))
            try:
                yield record_of(where, self._ticket(row), dates)
            except InvalidInputError as error:
                yield Skipped(where, redact(str(error)))

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(
            _lines(self._text), delimiter=self._delimiter, skipinitialspace=True, strict=True
        )
        number = 0
        try:
            for number, row in enumerate(reader, 1):
                if (
                    number > self._header_row
                    and any(map(str.strip, row))
                    and not self._is_header(row)
                ):
                    yield number, row
        except csv.Error as error:
            raise InvalidInputError(
                f"row {number + 1} is not valid CSV ({error}). Look for a stray quote."
            ) from None

    def _is_header(self, row: list[str]) -> bool:
        """Exports come in pages, which people join."""
        return all(_name(cell) == name for cell, name in zip(row, self._names, strict=False))

    def _cells(self, row: list[str], field: str) -> list[str]:
        return [cell for at in self._columns[field] if at < len(row) and (cell := row[at].strip())]

    def _written_dates(self, row: list[str]) -> Iterator[str]:
        yield from self._cells(row, "opened") + self._cells(row, "closed")
        yield from (date for cell in self._cells(row, "notes") for date, _ in entries_of(cell))

    def _ticket(self, row: list[str]) -> Ticket:
        if any(map(str.strip, row[len(self._names) :])):
            raise InvalidInputError("It has more cells than the header has columns.")
        cells = {field: self._cells(row, field) for field in _COLUMNS}
        if not cells["ref"]:
            raise InvalidInputError("It has no id.")
        notes, same = cells.pop("notes"), cells.pop("same")
        return Ticket(
            notes=[(date, redact(words)) for cell in notes for date, words in entries_of(cell)],
            same=[redact(ref) for ref in same],
            **{
                field: found[0] if field in _NEVER_KEPT else redact(found[0])
                for field, found in cells.items()
                if found
            },
        )


def _lines(text: str) -> Iterator[str]:
    """Not `StringIO`, which copies the text at four bytes a character."""
    return (line[0] for line in re.finditer(r".*\n|.+", text))


def _name(cell: str) -> str:
    return re.sub(r"^\W*(?:custom field|inc_|u_)|[\W_]", "", cell[:200].lower())
