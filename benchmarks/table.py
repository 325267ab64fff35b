"""The one table: each figure beside its peer or floor from the same run, and its aim."""

from dataclasses import dataclass
from typing import Literal

Unit = Literal["s", "MB", "kB", "%", "/s", ""]

HEADINGS = "Work", "autofix", "Beside it", "Ratio", "Aim", ""
WIDTHS = 64, 9, 42, 7, 13, 6


@dataclass(frozen=True)
class Figure:
    work: str
    value: float
    unit: Unit = "s"
    beside: tuple[str, float | None] | None = None
    """A peer or floor, by name, with its value in the same unit: None if it could not be run."""
    at_most: float | None = None
    at_least: float | None = None
    """An aim is for the ratio where something stands beside the figure, else for the figure."""

    @property
    def judged(self):
        if self.beside is None:
            return self.value
        return self.value / self.beside[1] if self.beside[1] else None

    @property
    def verdict(self):
        if self.at_most is None and self.at_least is None:
            return ""
        if self.judged is None:
            return "NOT RUN"
        too_much = self.at_most is not None and self.judged > self.at_most
        too_little = self.at_least is not None and self.judged < self.at_least
        return "MISSED" if too_much or too_little else "met"

    @property
    def cells(self):
        value = amount(self.value, self.unit)
        return self.work, value, self._peer(), self._ratio(), self._aim(), self.verdict

    def _peer(self):
        if self.beside is None:
            return ""
        name, value = self.beside
        return f"{name}, {'not run' if value is None else amount(value, self.unit)}"

    def _ratio(self):
        return ratio(self.judged) if self.beside and self.judged is not None else ""

    def _aim(self):
        bounds = ("≤", self.at_most), ("≥", self.at_least)
        return " ".join(
            f"{sign} {ratio(bound) if self.beside else amount(bound, self.unit)}"
            for sign, bound in bounds
            if bound is not None
        )


def rounded(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def amount(value, unit):
    if unit == "s" and 0 < value < 1:
        value, unit = 1000 * value, "ms"
    return f"{rounded(value)}{' ' if unit.isalpha() else ''}{unit}"


def ratio(value):
    return f"1/{rounded(1 / value)}" if 0 < value <= 0.5 else f"{rounded(value)}×"


def row(cells):
    """Markdown, which also reads well in a terminal."""
    padded = (cell.ljust(width) for cell, width in zip(cells, WIDTHS, strict=True))
    return f"| {' | '.join(padded)} |"


def head():
    return f"{row(HEADINGS)}\n{row(['-' * width for width in WIDTHS])}"


def section(title):
    return row([f"**{title}**", *[""] * (len(HEADINGS) - 1)])
