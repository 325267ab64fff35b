"""Text in, vector out."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from autofix_tui.memory.recall.cache import VectorCache
from autofix_tui.memory.recall.model import TOKENIZER, WEIGHTS, weights_in
from autofix_tui.memory.recall.vectors import Vector
from autofix_tui.memory.recall.wording import spelt_out

_MOST_TOKENS = 64
_CONTEXT_WEIGHT = 0.4
_REMEMBERED_TEXTS = 256
_MOST_THREADS = 4

Subject = tuple[str, str]
"""A signature, and the prose around it."""


class Embedder:
    def __init__(self, model: Path, vectors: Path) -> None:
        weights = weights_in(model)
        if weights is None:
            raise FileNotFoundError(f"it lacks {TOKENIZER} or {WEIGHTS}")
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(model / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        options = onnxruntime.SessionOptions()
        # The runtime's own threads spin while idle. Ours sleep, and each takes a whole text.
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS), "embedder")
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._direction = lru_cache(_REMEMBERED_TEXTS)(self._run)
        # Another model gives this another vector, and so finds nothing in the cache.
        sample = self.of_query("the disk is full")
        self.dimensions = len(sample)
        self._cache = VectorCache(vectors, blake2b(sample.tobytes()).digest())

    def of_query(self, spelt: str) -> Vector:
        return _in_bytes(self._direction(spelt))

    def kept(self, subjects: Sequence[Subject]) -> list[bytes | None]:
        keys = list(map(_key, subjects))
        return list(map(self._cache.get(keys).get, keys))

    def of_lessons(self, subjects: Sequence[Subject]) -> list[bytes]:
        vectors = self._cache.get(keys := list(map(_key, subjects)))
        if missing := [subject for subject in subjects if _key(subject) not in vectors]:
            made = self._threads.map(self._of_lesson, missing)
            self._cache.put(new := dict(zip(map(_key, missing), made, strict=True)))
            vectors |= new
        return [vectors[key] for key in keys]

    def close(self) -> None:
        self._threads.shutdown()
        self._cache.close()

    def _of_lesson(self, subject: Subject) -> bytes:
        signature, context = subject
        direction = self._direction(spelt_out(signature))
        if context:
            direction = direction + _CONTEXT_WEIGHT * self._direction(spelt_out(context))
        return _in_bytes(direction).tobytes()

    def _run(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        inputs = {name: given.get(name, ids * 0) for name in self._inputs}
        total = self._session.run(None, inputs)[0][0].sum(axis=0)
        direction: NDArray[np.float32] = total / np.sqrt(np.square(total).sum())
        return direction


def _key(subject: Subject) -> str:
    return "\0".join(subject)


def _in_bytes(direction: NDArray[np.floating]) -> Vector:
    vector: Vector = np.rint(direction * (127 / np.abs(direction).max())).astype(np.int8)
    return vector
