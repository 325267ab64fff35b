"""Nearest neighbours by meaning: a sweep over one bit per dimension, then exact cosines."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.int8]
Rows = NDArray[np.intp]

_SWEPT = 256
"""How many rows the sweep hands on to be measured exactly."""


class Vectors:
    def __init__(self, dimensions: int) -> None:
        self._vectors = np.zeros((0, dimensions), np.int8)
        # One long run per 64 dimensions, which is what numpy sweeps fastest.
        self._signs = np.zeros((dimensions // 64, 0), np.uint64)
        self._present = np.zeros(0, np.bool_)

    def __contains__(self, row: int) -> bool:
        return row < len(self._present) and bool(self._present[row])

    def put(self, vectors: Mapping[int, bytes]) -> None:
        if rows := list(vectors):
            self.reserve(max(rows) + 1)
            matrix = np.frombuffer(b"".join(vectors.values()), np.int8).reshape(len(rows), -1)
            self._vectors[rows] = matrix
            self._signs[:, rows] = self._signs_of(matrix).T
            self._present[rows] = True

    def drop(self, row: int) -> None:
        if row in self:
            self._present[row] = False

    def reserve(self, rows: int) -> None:
        if rows > len(self._present):
            more = rows + rows // 8 + 64 - len(self._present)
            self._vectors = np.pad(self._vectors, ((0, more), (0, 0)))
            self._signs = np.pad(self._signs, ((0, 0), (0, more)))
            self._present = np.pad(self._present, (0, more))

    def near(self, vector: Vector) -> Rows:
        distances = np.where(self._present, np.uint16(0), np.uint16(10_000))
        for signs, wanted in zip(self._signs, self._signs_of(vector), strict=True):
            distances += np.bitwise_count(signs ^ wanted)
        if len(distances) <= _SWEPT:
            return np.flatnonzero(self._present)
        limit = np.partition(distances, _SWEPT)[_SWEPT]
        closer, tied = np.flatnonzero(distances < limit), np.flatnonzero(distances == limit)
        rows = np.concatenate([closer, tied])[:_SWEPT]
        return np.compress(self._present[rows], rows)

    def cosines(self, vector: Vector, rows: Rows) -> NDArray[np.float32]:
        """Zero for a row that has no vector yet."""
        ours, theirs = self._vectors[rows].astype(np.float32), vector.astype(np.float32)
        # einsum, since a matrix product would wake BLAS's spinning threads.
        lengths = np.sqrt(np.einsum("ij,ij->i", ours, ours) * np.square(theirs).sum())
        cosines: NDArray[np.float32] = np.einsum("ij,j->i", ours, theirs) / np.maximum(lengths, 1)
        return cosines

    def _signs_of(self, vector: Vector) -> NDArray[np.uint64]:
        return np.packbits(vector[..., : len(self._signs) * 64] > 0, axis=-1).view(np.uint64)
