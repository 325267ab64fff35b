"""Matches arguments against the patterns of the data files, such as `delete ns|pvc !--dry-run`."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache

from msgspec import Struct

from autofix_tui.rules.policy.arguments import Arguments, Flag
from autofix_tui.rules.policy.knowledge import Program

Choices = tuple[str, ...]


class Pattern(Struct, frozen=True):
    operands: tuple[Choices, ...]
    flags: tuple[Choices, ...]
    absent: tuple[Choices, ...]
    closed: bool
    """It ends in `$`: no further operand may follow."""


@cache
def pattern_of(text: str) -> Pattern:
    tokens = [token for token in text.split() if token != "$"]
    return Pattern(
        tuple(tuple(token.split("|")) for token in tokens if token[0] not in "-!"),
        tuple(tuple(token.split("|")) for token in tokens if token[0] == "-"),
        tuple(tuple(token[1:].split("|")) for token in tokens if token[0] == "!"),
        "$" in text.split(),
    )


class Matcher:
    def __init__(self, arguments: Arguments, program: Program) -> None:
        self.flags = arguments.flags
        self.style = program.style
        folds = program.ignore_case or program.style in ("windows", "cmdlet")
        self.operands = [word.text.lower() if folds else word.text for word in arguments.operands]

    def exactly(self, patterns: Iterable[str]) -> list[Pattern]:
        """The patterns that fit from the first operand on, with their flags spelt out."""
        return [one for one in map(pattern_of, patterns) if self._fits(one, False, False)]

    def abbreviated(self, patterns: Iterable[str]) -> bool:
        return any(self._fits(one, True, False) for one in map(pattern_of, patterns))

    def anywhere(self, patterns: Iterable[str]) -> bool:
        """Also with other operands in between, which may be the values of unknown flags."""
        return any(self._fits(one, True, True) for one in map(pattern_of, patterns))

    def _fits(self, pattern: Pattern, abbreviated: bool, scattered: bool) -> bool:
        if pattern.closed and len(self.operands) != len(pattern.operands):
            return False
        left = iter(self.operands)
        for choices in pattern.operands:
            candidates = left if scattered else [next(left, None)]
            if not any(text is not None and _is_one_of(text, choices) for text in candidates):
                return False
        return all(self._has(choices, abbreviated) for choices in pattern.flags) and not any(
            self._has(choices, False) or any(_is_one_of(text, choices) for text in self.operands)
            for choices in pattern.absent
        )

    def _has(self, choices: Choices, abbreviated: bool) -> bool:
        return any(self._is(flag, one, abbreviated) for one in choices for flag in self.flags)

    def _is(self, flag: Flag, choice: str, abbreviated: bool) -> bool:
        name, _, value = choice.partition("=")
        shortens = self.style == "cmdlet" or (flag.name.startswith("--") and len(flag.name) > 2)
        short = abbreviated and shortens and name.startswith(flag.name)
        if not (short or (name.startswith("-") and fnmatchcase(flag.name, name))):
            return False
        return not value or (flag.value is not None and fnmatchcase(flag.value.text.lower(), value))


def _is_one_of(text: str, choices: Choices) -> bool:
    return text in choices or any("*" in one and fnmatchcase(text, one) for one in choices)
