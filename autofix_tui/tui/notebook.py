"""Drafts and the prompt's history, in a private file that outlives a dropped login."""

import os
import re
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from autofix_tui.domain.tickets import Ticket
from autofix_tui.tui.drafts import Draft

MOST_DRAFTS = 50
MOST_COMMANDS = 500
MAY_BE_SECRET = re.compile(
    r"""
    (?i: pass | pwd | \bpw\b | secret | token | key | cred | auth | bearer | cookie | login
       | identified | securestring | mysql | mariadb | redis-cli | mongo | sqlcmd | sqlplus
       | ldap | ipmitool | smbclient | snmp | net\ use | \bsudo\ -S\b | webhook )
    | :[^\s/:@]+@                                   # user:password@host
    | \s(-[uU]|--user)[\s=]?\S+[:%]                 # -u user:password
    | [A-Za-z0-9+=]{20}                             # a generated secret
    | \b(?=\w{0,40}[a-z])(?=\w{0,40}[A-Z])(?=\w{0,40}\d)\w{7}  # a chosen one
    """,
    re.VERBOSE,
)
"""Far too eager, on purpose: what it finds is still kept until Mission Control ends."""


class Pages(Struct):
    drafts: dict[str, Draft] = {}
    history: list[str] = []


def is_safe_to_write(draft: Draft) -> bool:
    return not MAY_BE_SECRET.search("\n".join(msgspec.structs.astuple(draft)))


class Notebook:
    def __init__(self, file: Path) -> None:
        self._file = file
        pages = self._read()
        self._drafts = pages.drafts
        self.history = pages.history
        self.problem: str | None = None

    def draft(self, ticket: Ticket) -> Draft | None:
        return self._drafts.get(_key(ticket))

    def keep(self, ticket: Ticket, draft: Draft | None) -> None:
        if draft == self.draft(ticket):
            return
        key, pages = _key(ticket), self._read()
        self._drafts.pop(key, None)
        pages.drafts.pop(key, None)
        if draft:
            self._drafts[key] = draft
            if is_safe_to_write(draft):
                pages.drafts[key] = draft
        self._write(pages)

    def remember(self, command: str) -> None:
        self.history = [*(it for it in self.history if it != command), command]
        if not MAY_BE_SECRET.search(command):
            pages = self._read()
            pages.history = [*(it for it in pages.history if it != command), command]
            self._write(pages)

    def _read(self) -> Pages:
        """Before each change too, since another Mission Control may share the file."""
        with suppress(OSError, ValueError, msgspec.DecodeError):
            return msgspec.json.decode(self._file.read_bytes(), type=Pages)
        return Pages()

    def _write(self, pages: Pages) -> None:
        latest = dict(list(pages.drafts.items())[-MOST_DRAFTS:])
        fresh = self._file.with_suffix(f".{os.getpid()}")
        try:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            fresh.touch(mode=0o600)
            fresh.write_bytes(msgspec.json.encode(Pages(latest, pages.history[-MOST_COMMANDS:])))
            fresh.replace(self._file)
            self.problem = None
        except OSError as error:
            self.problem = error.strerror


def _key(ticket: Ticket) -> str:
    """A new store uses the same ids again."""
    return f"{ticket.id} {ticket.created_at.isoformat()}"
