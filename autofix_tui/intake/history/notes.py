"""A ticket's comments and notes: their order, and the passages in their markup."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

from autofix_tui.intake.history.clauses import Passage
from autofix_tui.intake.history.cues import Cue
from autofix_tui.intake.history.dates import DAY, TIME
from autofix_tui.intake.history.unmarked import bare_commands

_JIRA_COMMENT = re.compile(rf"\s*({DAY}[T ,]*(?:{TIME})?);[^;\n]{{0,200}};")
_JOURNAL_ENTRY = re.compile(rf"^({DAY}[T ,]*{TIME}) - [^\n]{{0,200}}\)[ ]*$", re.MULTILINE)
_BLOCK = re.compile(
    r"""\{(?P<tag>code|noformat)(?::(?:language=)?(?P<jira>[\w-]*)[^}\n]{0,200})?\}
        (?P<wiki>.*?)(?:\{(?P=tag)\}|\Z)
      | ```(?P<markdown>[\w-]*)\n(?P<fenced>.*?)(?:```|\Z)
      | \[code\](?P<html>.*?)(?:\[/code\]|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_MONOSPACE = re.compile(r"\{\{([^\n]{1,1000}?)\}\}(?!\})")
_DECORATION = re.compile(
    r"^h\d\. .*|^[ ]*(?:[*#-]+|\d+[.)]|bq\.)[ ]|\{(?:quote|panel|color)[^}\n]{0,99}\}", re.MULTILINE
)
_PROMPT = re.compile(r"(?:\$|PS[^>]{0,80}>) ")


def entries_of(cell: str) -> list[tuple[str, str]]:
    """The date, as written, and the words of each note in a cell, oldest first."""
    if comment := _JIRA_COMMENT.match(cell):
        return [(comment[1], cell[comment.end() :])]
    undated, *journal = _JOURNAL_ENTRY.split(cell)
    entries = [("", undated), *zip(journal[::2], journal[1::2], strict=True)]
    return [entry for entry in reversed(entries) if entry[1].strip()]


def passages_of(
    note: str, part: int = 0, setting: Cue | None = None, at: datetime | None = None
) -> Iterator[Passage]:
    for text, language in _pieces(note):
        yield Passage(
            text=text, language=language, part=part, setting=setting, at=at, in_thread=True
        )


def without_markup(note: str) -> str:
    return "\n".join(text.strip("\n") for text, _ in _split(note) if text.strip()).strip()


def _split(note: str) -> Iterator[tuple[str, str | None]]:
    position = 0
    for block in _BLOCK.finditer(note):
        yield _prose(note[position : block.start()]), None
        code = (
            block["wiki"] or block["fenced"] or re.sub(r"</?(?:pre|code)>", "", block["html"] or "")
        )
        yield code, (block["jira"] or block["markdown"] or "").lower()
        position = block.end()
    yield _prose(note[position:]), None


def _prose(text: str) -> str:
    return _MONOSPACE.sub(r"`\1`", _DECORATION.sub("", text))


def _pieces(note: str) -> Iterator[tuple[str, str | None]]:
    for text, language in _split(note):
        if language is None:
            yield from _plain_pieces(text)
        else:
            yield text, language


def _plain_pieces(text: str) -> Iterator[tuple[str, str | None]]:
    """Lines that are commands make a block, and a command within a line gets backticks."""
    block: list[str] = []
    for line in filter(None, map(str.strip, text.split("\n"))):
        spans = [] if "`" in line else list(bare_commands(line))
        if spans == [(0, len(line))] or _PROMPT.match(line) or (block and block[-1][-1] == "\\"):
            block.append(line)
            continue
        if block:
            yield "\n".join(block), "sh"
            block = []
        edges = [0, *(edge for span in spans for edge in span), len(line)]
        yield "`".join(line[start:end] for start, end in pairwise(edges)), None
    if block:
        yield "\n".join(block), "sh"
