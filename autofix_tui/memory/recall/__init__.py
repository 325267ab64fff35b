"""Finds known signatures: those that agree with a new one, else the closest in meaning."""

from autofix_tui.memory.recall.service import Recall

__all__ = ["Recall"]
