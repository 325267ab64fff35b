"""What identifies a fault in a report, and whether two reports tell of the same one."""

from autofix_tui.rules.signatures.agreement import compare
from autofix_tui.rules.signatures.extraction import mentioning, signature_of
from autofix_tui.rules.signatures.headlines import headline

__all__ = ["compare", "headline", "mentioning", "signature_of"]
