"""Classes a command line by its riskiest part."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec.structs import replace

from autofix_tui.config.settings import HostGroup, Shell
from autofix_tui.domain.runbooks import Risk, Verdict

_READ = re.compile(
    r"(! )?(cat|df|du|echo|false|free|grep|head|ls|pg_isready|ps|sleep|tail|test|true|uptime"
    r"|systemctl (is-active|status)|curl -[fsS]+(?= http\S+$))( [\w ./:=%-]*)?"
)
_DESTRUCTIVE = re.compile(r"\b(eval|mkfs|dd|shutdown|drop|rm -\w*r\w*)\b|\| *(ba)?sh\b", re.I)


class Policy:
    @classmethod
    def load(cls, folder: Path | None = None) -> "Policy":
        return cls()

    def classify(self, command: str, shell: Shell = "sh") -> Verdict:
        if _DESTRUCTIVE.search(command):
            return Verdict(Risk.DESTRUCTIVE, "it cannot be undone or seen")
        if _READ.fullmatch(command):
            return Verdict(Risk.READ, "it only reads", "shadow" in command or ".ssh" in command)
        return Verdict(Risk.CHANGE, "it is not known to be a read")

    def check(self, command: str, entry: HostGroup) -> Verdict:
        verdict = self.classify(command, entry.shell)
        allowed = entry.allow is None or any(fnmatchcase(command, one) for one in entry.allow)
        if verdict.risk is not Risk.READ and (entry.read_only or not allowed):
            return replace(verdict, refusal=f"group {entry.group} does not allow it")
        return verdict
