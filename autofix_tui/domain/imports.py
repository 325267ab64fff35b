"""What an import has to say about the records that it leaves out."""

from msgspec import Struct


class Skipped(Struct, frozen=True):
    where: str
    """The row or line, and the record's id: `row 10 (OPS-109)`."""
    reason: str
