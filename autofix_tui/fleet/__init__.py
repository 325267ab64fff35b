"""Runs commands on allow-listed hosts, over SSH."""

from autofix_tui.fleet.fleet import Fleet

__all__ = ["Fleet"]
