"""The immutable records that memory is made of."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from autofix_tui.domain.runbooks import Runbook


class Kind(StrEnum):
    # What became of a fix. These carry a signature and a runbook.
    WORKED = "worked"
    FAILED = "failed"
    DID_NOT_HOLD = "did_not_hold"
    # A fault and a runbook that nobody is known to have run: a written procedure, or an edit.
    WRITTEN = "written"
    # A past fault with no known fix.
    INCIDENT = "incident"
    # Corrections of the runbook whose id is in `about`.
    PAUSE = "pause"
    RESUME = "resume"
    NEVER_AUTOMATIC = "never_automatic"
    ROUTINE = "routine"
    FORGET = "forget"
    # A correction of the lesson whose id is in `about`.
    RETRACT = "retract"
    # Corrections of a match, between `signature` and the signature in `about`.
    SAME_FAULT = "same_fault"
    NOT_THE_SAME = "not_the_same"


class Proof(StrEnum):
    VERIFIED = "verified"
    """The probe failed before the run and passed after it."""
    UNVERIFIED = "unverified"
    ALREADY_HEALTHY = "already_healthy"
    """The probe passed before the run too, so the fix gets no credit."""


class Lesson(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    kind: Kind
    at: datetime
    by: str
    about: str | None = None
    """What a correction corrects; on a failure, the success that it withdraws."""
    signature: str = ""
    text: str = ""
    """The redacted words of the report that the signature was made from."""
    ref: str | None = None
    """The id of the ticket or imported record."""
    same_incident: tuple[str, ...] = ()
    """Other imported records that tell of this incident, so that it is counted once."""
    cause: str = ""
    note: str = ""
    runbook: Runbook | None = None
    host: str | None = None
    group: str | None = None
    origin: str | None = None
    """The reporting host's group, else the report's source."""
    proof: Proof = Proof.UNVERIFIED
    approval: str | None = None
    """Successes that share an approval count once. None for an unattended run."""
    destructive: bool = False
    held_seconds: float | None = None
    imported_from: str | None = None
    """The history file that this came from. History only suggests."""
    restored: bool = False
    """It was taught to another engine, and came here in an export."""

    @property
    def taught_here(self) -> bool:
        return not (self.imported_from or self.restored)
