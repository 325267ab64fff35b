"""What a fix does, whatever its spelling."""

from collections.abc import Sequence

from autofix_tui.config.settings import Shell


def actions_of(commands: Sequence[str], shell: Shell = "sh") -> frozenset[str]:
    return frozenset(" ".join(command.removeprefix("sudo ").split()) for command in commands)
