"""Adds to memory's diagnosis what only advises: textbook fixes, prose history and the model."""

from msgspec.structs import replace

from autofix_tui.advisor import UNDER_AVOID, avoided
from autofix_tui.config.settings import Shell
from autofix_tui.domain.diagnosis import Diagnosis
from autofix_tui.domain.signatures import Signature
from autofix_tui.rules.tools import Catalogue


def with_textbook(
    diagnosis: Diagnosis, signature: Signature, shell: Shell | None, tools: Catalogue
) -> Diagnosis:
    if diagnosis.fixes:
        return diagnosis
    textbook = tools.textbook(signature, shell)
    fixes = tuple(fix for fix in textbook if not avoided(fix.command, diagnosis))
    return replace(diagnosis, fixes=fixes)


def carried_over(diagnosis: Diagnosis, earlier: Diagnosis) -> Diagnosis:
    """Hindsight and the model answer once, and late. Memory may be asked again at any time."""
    counsel = earlier.counsel
    if counsel and counsel.proposal and avoided(counsel.proposal.command, diagnosis):
        counsel = replace(counsel, proposal=None, dropped=(*counsel.dropped, UNDER_AVOID))
    return replace(diagnosis, history=earlier.history, counsel=counsel)
