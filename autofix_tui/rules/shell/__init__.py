"""Reads sh and PowerShell, without running anything."""

from autofix_tui.config.settings import Shell


def split_commands(script: str, shell: Shell) -> tuple[str, ...]:
    """The steps of a runbook."""
    return (script.strip(),) if "<<" in script else tuple(filter(str.strip, script.splitlines()))
