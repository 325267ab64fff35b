"""Word overlap, in which a rare word counts for more than a common one."""

import math
from array import array
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

_LEAST_MEMORY = 30
"""Words are weighed as if there were this many more lessons, so that one lesson is enough."""


class WordIndex:
    def __init__(self) -> None:
        self._rows_with: dict[str, array[int]] = {}
        self.size = 0

    def add(self, row: int, words: Collection[str]) -> None:
        self.size = max(self.size, row + 1)
        for word in words:
            self._rows_with.setdefault(word, array("i")).append(row)

    def weight(self, words: Collection[str]) -> float:
        return sum(map(self._rarity, words))

    def shared(self, words: Collection[str]) -> NDArray[np.float64]:
        """For every row, the share of these words' weight that it has."""
        shares = np.zeros(self.size)
        total = self.weight(words)
        for word in words:
            if rows := self._rows_with.get(word):
                np.add.at(shares, np.frombuffer(rows, np.int32), self._rarity(word) / total)
        return shares

    def _rarity(self, word: str) -> float:
        having = len(self._rows_with.get(word, ()))
        return math.log(1 + (self.size + _LEAST_MEMORY) / max(having, 1))
