"""Everything that outlives the engine: tickets, runs, lessons and the audit log."""

from autofix_tui.store.database import Commit, Store, Transaction

__all__ = ["Commit", "Store", "Transaction"]
