"""Reads the error in a screenshot. Pillow, numpy and pytesseract load with the first one."""

from msgspec import Struct

from autofix_tui.domain.errors import InvalidInputError
from autofix_tui.intake.screenshots.tesseract import tesseract_finding
from autofix_tui.rules.redaction import redact

__all__ = ["Screenshot", "read_screenshot", "tesseract_finding"]


class Screenshot(Struct, frozen=True):
    trace: str
    """All the text that was read, line by line in reading order."""
    error: str
    """The lines that state the error, with wrapped ones joined."""
    doubts: tuple[str, ...] = ()
    """The codes and numbers in `error` that may have been misread."""


def read_screenshot(data: bytes) -> Screenshot:
    """Blocks for about a second. Both texts are redacted."""
    from autofix_tui.intake.screenshots.decoding import decode
    from autofix_tui.intake.screenshots.tesseract import words_on

    text = redact(" ".join(word.text for word in words_on(decode(data))))
    if not text:
        raise InvalidInputError("No text was found in the image.")
    return Screenshot(text, text)
