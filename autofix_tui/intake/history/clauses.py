"""Cuts an account of an incident into clauses, each with the commands that it mentions."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from msgspec import Struct

from autofix_tui.intake.history import cues
from autofix_tui.intake.history.commands import commands_in, is_command, only_reads
from autofix_tui.intake.history.cues import Cue

_CODE = re.compile(r"``(.+?)``|`([^`]+)`")
_SENTENCE = re.compile(r"(?:``.+?``|`[^`]+`|[^.!?]|[.!?](?!\s|$))+[.!?]*")
_CLAUSE_BREAK = re.compile(
    r";\s|,?\s(?=(?:but|so|because|since \w+ \w|until|then|instead of|rather than)\b)"
)
_NEXT_COMMAND = re.compile(r",\s(?=(?:and )?§)")
REASON = ("because", "since")
_RAN = re.compile(r"\b(?:ran|run|running|executed|tried):? $", re.IGNORECASE)
_AS_TYPED = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "\xa0": " "})
"""Undoes what a word processor does to a command."""
REACH = 6
"""How many clauses away from a command its outcome may be told."""


class Passage(Struct, frozen=True, kw_only=True):
    """A paragraph with its code in backticks, or a block of code."""

    text: str
    language: str | None = None
    """None for prose."""
    part: int = 0
    """The section or the comment that it is in."""
    setting: Cue | None = None
    """What its heading or its column says of it."""
    at: datetime | None = None
    in_thread: bool = False
    """The next comment may say what came of it, as the next section of a page would not."""


@dataclass(slots=True)
class Clause:
    passage: Passage
    sentence: str
    words: str
    """In lower case, with § for each command."""
    commands: tuple[str, ...] = ()

    @property
    def cue(self) -> Cue | None:
        return None if self.words.startswith(REASON) else cues.cue_of(self.words)

    @property
    def changes(self) -> bool:
        """One of its commands does more than look."""
        return not all(map(only_reads, self.commands))

    @property
    def is_block(self) -> bool:
        return self.passage.language is not None


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE.findall(text) if sentence.strip()]


def clauses_of(passages: Iterable[Passage]) -> list[Clause]:
    clauses: list[Clause] = []
    for passage in passages:
        if passage.language is None:
            for sentence in sentences(passage.text):
                clauses += _clauses(passage, sentence)
        elif commands := commands_in(passage.text.translate(_AS_TYPED), passage.language):
            comments = " ".join(re.findall(r"(?:^|\s)# (.{0,200})", passage.text)).lower()
            clauses.append(Clause(passage, "", comments, commands))
    return clauses


def _clauses(passage: Passage, sentence: str) -> Iterator[Clause]:
    commands = []

    def mark(code: re.Match[str]) -> str:
        text = (code[1] or code[2]).translate(_AS_TYPED).strip().removeprefix("$ ")
        said_to_run = _RAN.search(sentence, max(0, code.start() - 12), code.start())
        if is_command(text) or (said_to_run and re.match(r"[a-z][\w./-]* [^=]", text)):
            commands.append(text)
            return "§"
        return "something"

    marked = _CODE.sub(mark, sentence.replace("§", "")).lower().replace("’", "'")
    remaining = iter(commands)
    for words in _split(marked):
        own = tuple(next(remaining) for _ in range(words.count("§")))
        yield Clause(passage, sentence, words[:1000], own)


def _split(sentence: str) -> Iterator[str]:
    for words in _CLAUSE_BREAK.split(sentence):
        first, *rest = _NEXT_COMMAND.split(words)
        if rest and "§" not in first and not cues.cue_of(first[:1000]):  # "In staging, § fixed it."
            first = f"{first}, {rest.pop(0)}"
        yield from (first, *rest)


def introduction(clauses: list[Clause], index: int) -> list[Clause]:
    """The clauses of the paragraph that leads up to a block, the nearest first."""
    block = clauses[index]
    before = clauses[max(0, index - REACH) : index][::-1] if block.is_block else []
    if not before or before[0].is_block or before[0].passage.part != block.passage.part:
        return []
    return [clause for clause in before if clause.passage is before[0].passage]


def cause_in(passages: Iterable[Passage]) -> str:
    prose = (passage.text for passage in passages if passage.language is None)
    stated = (one for text in prose for one in sentences(text) if cues.CAUSE.search(one.lower()))
    return next((sentence for sentence in stated if not sentence.endswith("?")), "")
