"""Takes secrets out of text, and leaves ids, hashes, references and the error's own words."""

from autofix_tui.rules.redaction import blocks
from autofix_tui.rules.redaction.search import secrets_in
from autofix_tui.rules.redaction.values import REDACTED, Span

__all__ = ["REDACTED", "Redactor", "redact"]

_PASSES = 4
_LONGEST_LINE = 65_536
_LONGEST_KEY = 16_384
_CONTEXT = 2_048
"""How far a secret may lie from the words that give it away."""


def redact(text: str) -> str:
    return _redact_after("", text)


class Redactor:
    """`redact` for a stream. It holds back only an unfinished line or what may be a key."""

    def __init__(self) -> None:
        self._said = ""
        self._held = ""

    def feed(self, text: str) -> str:
        self._held += text
        ready = self._release(self._settled()) if "\n" in text else ""
        if len(self._held) > _LONGEST_LINE:
            ready += self._release_part_of_line()
        return ready

    def flush(self) -> str:
        return self._release(len(self._held))

    def _settled(self) -> int:
        lines_end = self._held.rfind("\n") + 1
        key_start = blocks.unfinished_key(self._held[:lines_end])
        return key_start if lines_end - key_start <= _LONGEST_KEY else lines_end

    def _release(self, end: int) -> str:
        text, self._held = self._held[:end], self._held[end:]
        ready = _redact_after(self._said, text)
        # A key's first line may be hidden with another secret, and its body is still to come.
        self._said = blocks.open_key(self._said + text) or (self._said + ready)[-_CONTEXT:]
        return ready

    def _release_part_of_line(self) -> str:
        """What is held is searched too, so a secret that lies across the cut is hidden whole."""
        text = self._said + self._held
        cut = len(text) - _CONTEXT
        for start, end, _ in sorted(secrets_in(text), reverse=True):
            if start < cut < end:
                cut = start if len(text) - start <= _LONGEST_KEY else end
        return self._release(max(0, cut - len(self._said)))


def _redact_after(said: str, text: str) -> str:
    """Redacts `text`, which follows the already redacted `said`."""
    # Hiding one secret can change how its neighbour reads.
    for _ in range(_PASSES):
        secrets = secrets_in(said + text)
        if not secrets:
            break
        before, text = text, _hide(said + text, len(said), secrets)
        if text == before:
            break
    return text


def _hide(text: str, position: int, secrets: list[Span]) -> str:
    parts = []
    for start, end, mark in sorted(secrets, key=lambda span: (span[0], -span[1])):
        if start >= position:
            parts += [text[position:start], mark]
        position = max(position, end)
    return "".join(parts) + text[position:]
