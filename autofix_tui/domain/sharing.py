"""What comes from the team's bank in Hindsight."""

from datetime import datetime

from msgspec import Struct


class Passage(Struct, frozen=True):
    """Prose history that Hindsight recalled. It is only read: none of it reaches the gate."""

    text: str
    origin: str
    at: datetime | None = None


class Sync(Struct, frozen=True):
    summary: str
    """The state of the sync, in a few words."""
    healthy: bool
    unsent: int
