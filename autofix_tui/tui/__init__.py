"""Mission Control, a thin client of the engine."""

from autofix_tui.tui.app import MissionControl

__all__ = ["MissionControl"]
