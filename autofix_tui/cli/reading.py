"""Text from arguments, files and standard input. The engine is sent bytes, never a path."""

import os
import sys
from typing import BinaryIO

import click

from autofix_tui.domain.errors import TooLargeError
from autofix_tui.domain.protocol import MAX_REPORT_BYTES
from autofix_tui.domain.text import decoded

file_option = click.option(
    "--file", "-f", type=click.File("rb"), help="Read it from a file; - is standard input."
)


def report_text(text: str | None, file: BinaryIO | None) -> str:
    if text is None and file is None:
        raise click.UsageError("Give the text, a --file, or - for standard input.")
    typed = (
        _read(sys.stdin.buffer) if text == "-" else os.fsencode(text or "").decode(errors="replace")
    )
    return "\n".join(filter(None, [typed, _read(file) if file else ""]))


def bounded(file: BinaryIO, limit: int) -> bytes:
    data = file.read(limit + 1)
    if len(data) > limit:
        raise TooLargeError(f"{file.name} is larger than the limit of {limit >> 20} MB.")
    return data


def _read(file: BinaryIO) -> str:
    return decoded(bounded(file, MAX_REPORT_BYTES))
