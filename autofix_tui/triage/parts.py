"""What every part of triage works with."""

from dataclasses import dataclass

from autofix_tui.config.settings import Settings
from autofix_tui.memory.memory import Memory
from autofix_tui.store import Store
from autofix_tui.triage.configuration import Configuration
from autofix_tui.triage.runs.commands import Commands
from autofix_tui.triage.runs.underway import Underway
from autofix_tui.triage.tasks import Tasks
from autofix_tui.triage.turns import Turns


@dataclass
class Parts:
    config: Configuration
    store: Store
    memory: Memory
    commands: Commands
    hosts: Turns
    """One runbook at a time runs on a host."""
    underway: Underway
    tasks: Tasks
    stopping: bool = False

    @property
    def settings(self) -> Settings:
        return self.config.settings
