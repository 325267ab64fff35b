"""The command policy: is a line a read, a change or destructive?"""

from autofix_tui.rules.policy.policy import Policy

__all__ = ["Policy"]
