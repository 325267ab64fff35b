"""Puts a report's fault into one line, for a person to read."""

from autofix_tui.rules.signatures.headers import read_header
from autofix_tui.rules.signatures.structured import unfold

_LONGEST_LINE = 4000


def headline(excerpt: str) -> str:
    """The first line without its log header's time, host, pid and level. Nothing is masked."""
    line = excerpt.strip()[:_LONGEST_LINE].partition("\n")[0].strip()
    header = read_header(line, None)
    message = header.message
    if record := unfold(message):
        message = headline(record[0])
    elif not message or not (header.stamped or header.signed):
        return line
    elif header.level and message[0].isdigit() and line.endswith(f"ERROR {message}"):
        message = f"ERROR {message}"  # it says that the number is a code
    return ": ".join([*dict.fromkeys(header.names), message])
