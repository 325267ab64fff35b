"""Commands that fix a fault: as memory keeps them, and as they are about to run."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct


class Risk(StrEnum):
    READ = "read"
    CHANGE = "change"
    DESTRUCTIVE = "destructive"


class Verdict(Struct, frozen=True):
    """What the policy says of one command."""

    risk: Risk
    reason: str
    sensitive: bool = False
    """It may read keys, credentials or a group's protected paths, which takes an admin."""
    refusal: str | None = None
    """Why the host's group does not allow it at all."""


class Slot(Struct, frozen=True):
    """A place in a runbook's commands, written `«name»`, that is filled from the report."""

    name: str
    kind: str
    shape: str
    """What a value must look like, such as `payments-…`."""


class Runbook(Struct, frozen=True, omit_defaults=True, cache_hash=True):
    """Its identity is its content, so an edit makes a new runbook with no trust."""

    commands: tuple[str, ...]
    probe: str | None = None
    target: str | None = None
    """A named host. Without one, the runbook runs on the ticket's host."""
    slots: tuple[Slot, ...] = ()
    one_offs: tuple[str, ...] = ()
    """Literals, such as a pid, that were only right when it was taught. They bar autonomy."""


class Plan(Struct, frozen=True):
    """The exact commands and host that one approval, or one opening of the gate, covers."""

    host: str | None
    commands: tuple[str, ...]
    probe: str | None = None


class Advice(Struct, frozen=True):
    """A fix to try or to avoid. For one from memory, the reason is its record."""

    command: str
    """One line for each step."""
    reason: str
    runbook_id: str | None = None
    probe: str | None = None
    target: str | None = None
    """A named host. Without one, it is for the ticket's host."""
    source: Literal["memory", "textbook", "model"] = "memory"
