"""Reads sh and PowerShell, without running anything."""

from autofix_tui.rules.shell.steps import split_commands

__all__ = ["split_commands"]
