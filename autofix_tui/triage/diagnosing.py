"""Adds to memory's diagnosis what only advises: textbook fixes, prose history and the model."""

from msgspec.structs import replace

from autofix_tui.config.settings import Shell
from autofix_tui.domain.diagnosis import Diagnosis
from autofix_tui.domain.runbooks import Advice
from autofix_tui.domain.signatures import Signature
from autofix_tui.rules.actions import actions_of
from autofix_tui.rules.tools import Catalogue


def with_textbook(
    diagnosis: Diagnosis, signature: Signature, shell: Shell | None, tools: Catalogue
) -> Diagnosis:
    if diagnosis.fixes:
        return diagnosis
    textbook = tools.textbook(signature, shell)
    return replace(diagnosis, fixes=tuple(fix for fix in textbook if not avoided(fix, diagnosis)))


def carried_over(diagnosis: Diagnosis, earlier: Diagnosis) -> Diagnosis:
    """Hindsight and the model answer once, and late. Memory may be asked again at any time."""
    counsel = earlier.counsel
    if counsel and counsel.proposal and avoided(counsel.proposal, diagnosis):
        counsel = replace(counsel, proposal=None)
    return replace(diagnosis, history=earlier.history, counsel=counsel)


def avoided(fix: Advice, diagnosis: Diagnosis) -> bool:
    """Whether an untried fix does all that one under Avoid does."""
    return any(
        actions_of([failed.command]) <= actions_of([fix.command]) for failed in diagnosis.avoid
    )
