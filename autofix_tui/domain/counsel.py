"""What the model advises. None of it runs unapproved, and none of it sets confidence."""

from msgspec import Struct

from autofix_tui.domain.runbooks import Advice


class Counsel(Struct, frozen=True):
    model: str
    hypothesis: str = ""
    proposal: Advice | None = None
    unavailable: str | None = None
    """Why the model has no answer, in one line."""
    dropped: tuple[str, ...] = ()
    """What the checks took out of the answer, and why."""
