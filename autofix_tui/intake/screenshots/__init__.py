"""Reads the error in a screenshot. Pillow, numpy and pytesseract load with the first one."""

from msgspec import Struct

from autofix_tui.intake.screenshots.tesseract import tesseract_finding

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
    from autofix_tui.intake.screenshots.screen import read_screen

    return Screenshot(*read_screen(decode(data)))
