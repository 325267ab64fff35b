"""Turns the commands that fixed one report into a runbook, and a runbook back into commands."""

from autofix_tui.rules.slots.binding import Binding, bind, rivals
from autofix_tui.rules.slots.teaching import generalise

__all__ = ["Binding", "bind", "generalise", "rivals"]
