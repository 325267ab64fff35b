"""Everything that outlives the engine: tickets, runs, lessons and the audit log."""

from autofix_tui.store.database import Store
from autofix_tui.store.transaction import Commit, Transaction

__all__ = ["Commit", "Store", "Transaction"]
