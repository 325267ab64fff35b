"""A command's output: decoded, redacted, and only then cut to size."""

import asyncio
import codecs
from collections.abc import Callable

from autofix_tui.rules.redaction import Redactor

LEAD_IN = 1 << 16
"""Redacted ahead of the tail and thrown away, so that the tail never starts inside a secret."""
NOTE_BYTES = 64


class Output:
    """The first `limit` bytes stream live. The end of the rest follows afterwards."""

    def __init__(self, limit: int, on_output: Callable[[str], None] | None = None) -> None:
        self.size = 0
        self._limit = limit
        self._half = (limit - NOTE_BYTES) // 2
        self._on_output = on_output
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._redactor = Redactor()
        self._shown: list[str] = []
        self._end = bytearray()

    def feed(self, data: bytes) -> None:
        room = max(self._limit - self.size, 0)
        self.size += len(data)
        if live := data[:room]:
            self._show(self._redactor.feed(self._decoder.decode(live)))
        self._end += data[room:]
        del self._end[: -(self._half + LEAD_IN)]

    async def finish(self) -> str:
        skipped = max(self.size - self._limit - len(self._end), 0)
        redact = self._redact_after_gap if skipped else self._redact_rest
        rest = (await asyncio.to_thread(redact) if self._end else redact()).encode()
        shown = "".join(self._shown).encode()
        if skipped:
            self._show(self._abridge(b"", rest, self.size - len(shown)))
            return self._abridge(shown, rest, self.size)
        self._show(
            rest.decode() if len(rest) <= self._half else self._abridge(b"", rest, len(rest))
        )
        whole = shown + rest
        return (
            whole.decode() if len(whole) <= self._limit else self._abridge(whole, whole, len(whole))
        )

    def _redact_rest(self) -> str:
        text = self._decoder.decode(bytes(self._end), final=True)
        return self._redactor.feed(text) + self._redactor.flush()

    def _redact_after_gap(self) -> str:
        # A line whose start is lost cannot be judged, however long it is.
        lines = bytes(self._end).partition(b"\n")[2]
        self._decoder.reset()
        redactor = Redactor()
        redactor.feed(self._decoder.decode(lines[: -self._half]))
        tail = self._decoder.decode(lines[-self._half :], final=True)
        return redactor.feed(tail) + redactor.flush()

    def _abridge(self, start: bytes, end: bytes, size: int) -> str:
        head, tail = start[: self._half], end[-self._half :]
        note = f"\n[{max(size - len(head) - len(tail), 0):,} bytes left out]\n"
        return head.decode(errors="ignore") + note + tail.decode(errors="ignore")

    def _show(self, text: str) -> None:
        if text:
            self._shown.append(text)
            if self._on_output:
                self._on_output(text)
