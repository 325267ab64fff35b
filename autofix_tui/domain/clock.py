"""Time, as it is stored and as it is said."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)


def duration(seconds: float) -> str:
    """A length of time in its largest fitting unit: `40 s`, `12 min`, `3 h`, `5 d`."""
    for unit, size in ("d", 86400), ("h", 3600), ("min", 60):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"
