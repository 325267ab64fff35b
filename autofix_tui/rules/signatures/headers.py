"""Takes the log header off a line, whatever its format, and keeps who wrote it and how loudly."""

import re
from dataclasses import dataclass, field

from autofix_tui.domain.signatures import Masked
from autofix_tui.rules.patterns import pattern
from autofix_tui.rules.signatures import formats
from autofix_tui.rules.signatures.names import looks_like_host, names_no_service, technology_in
from autofix_tui.rules.signatures.parts import is_source
from autofix_tui.rules.signatures.values import is_host, mask
from autofix_tui.rules.signatures.vocabulary import LOUD_LEVELS, listed, words_in

_MOST_FIELDS = 24
_MOST_DOUBTFUL = 5
_LABELS = listed("client pid tid req instance remote")
_SERVICE_PORT = pattern(r":\d{2,4}$")
_LOG_GROUP = pattern(r"(?!/var/log/)(?:/[\w-]+)+")
"""A path that names who wrote the line, and is not just the file that `grep` found it in."""


@dataclass(slots=True)
class Header:
    message: str
    sources: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    """The sources as they were written, unmasked."""
    values: list[Masked] = field(default_factory=list)
    level: str = ""
    stamped: bool = False
    signed: bool = False
    """It has a level or a pid, so a program wrote what follows."""

    @property
    def host(self) -> str | None:
        return next((each.value.lower() for each in self.values if each.kind == "host"), None)


def read_header(line: str, host: str | None) -> Header:
    reader = _Reader(line, host)
    position = 0
    for _ in range(_MOST_FIELDS):
        found = formats.FIELD.match(line, position)
        if not found or not reader.take(found):
            break
        position = found.end()
    header = reader.header
    header.message = header.message.strip().removeprefix("- ").removeprefix(": ")
    return header


class _Reader:
    """Words are held in doubt until a time, a level or a pid shows that the header goes on.

    Each `take` says whether to read further.
    """

    def __init__(self, line: str, host: str | None) -> None:
        self.header = Header(line)
        self._host = host
        self._doubtful: list[str] = []
        self._plain = 0
        self._time_before = ""
        self._rest = line

    def take(self, found: re.Match[str]) -> bool:
        self._rest = found.string[found.end() :]
        time_before, self._time_before = self._time_before, ""
        if word := found["word"]:
            return self._take_word(word, time_before)
        if found["time"]:
            return self._take_time(found["time"])
        if found["fixed"]:
            return self._take_fixed(**formats.fixed_fields(found))
        return self._take_bracket(found["bracket"].strip())

    def _take_time(self, time: str) -> bool:
        if not self.header.stamped and any(map(str.isalpha, self._doubtful)):
            return False
        self.header.stamped, self._time_before = True, time
        return self._accept(Masked("time", time.strip("[]: ")))

    def _take_fixed(
        self, level: str = "", source: str = "", host: str = "", pid: str = "", part: str = ""
    ) -> bool:
        self._accept()
        header = self.header
        header.signed = True
        if source:
            self._add_source(mask(source, None, header.values), source)
        if part and is_source(part):
            header.sources.append(mask(part, None, []))
        if host:
            header.values.append(self._as_host(host))
        if pid:
            header.values.append(Masked("pid", pid))
        if level and header.level not in LOUD_LEVELS:
            header.level = level.lower()
        return True

    def _take_bracket(self, content: str) -> bool:
        part, _, level = content.rpartition(":")
        if level.lower() in formats.LEVELS:
            return self._take_fixed(level=level, part=part)
        if any(word.isalpha() and word.islower() for word in self._doubtful):
            return False
        if content.replace(":", "", 1).isdigit():
            is_pid = self.header.stamped and not self.header.level
            return self._accept(Masked("pid", content)) if is_pid else self._doubt(content)
        values: list[Masked] = []
        shown = mask(content, self._host, values)
        words = set(words_in(shown)) - _LABELS
        if not words:
            return self._accept(*values)
        if formats.is_priority(content) or formats.is_thread(content, words, self._rest):
            return self._accept(*(Masked(value.kind, value.value) for value in values))
        return is_source(shown) and self._accept(*values, source=shown, name=content)

    def _take_word(self, word: str, time_before: str) -> bool:
        bare = word.removesuffix(":")
        if formats.is_level(word, self._rest, self._doubtful):
            return self._take_fixed(level=bare)
        if self._is_host(word, time_before):
            return self._accept(self._as_host(bare), source=self._role_of(bare))
        if not word.isalpha() and formats.is_priority(bare):
            return self._accept()
        if word != bare or (self.header.level and formats.is_logger(word, self._rest[:48])):
            return self._take_source(bare)
        return self._doubt(word)

    def _is_host(self, word: str, time_before: str) -> bool:
        if self._doubtful or (self.header.signed and not time_before):
            return False
        if time_before and formats.is_syslog_host(word, self._rest, time_before):
            return True
        bare = word.removesuffix(":")
        if not (time_before or names_no_service(bare) or is_host(bare, self._host)):
            return False
        return formats.is_leading_host(bare, self._rest if word == bare else "")

    def _role_of(self, host: str) -> str:
        """With no program named after it, `redis-1` may be what the line is about."""
        account, at, _ = host.partition("@")
        if at:
            return account + at
        return "" if formats.SYSLOG_TAG.match(self._rest) else technology_in(host) or ""

    def _take_source(self, name: str) -> bool:
        if self._doubtful and (self.header.sources or any(map(str.isalpha, self._doubtful))):
            return False
        values: list[Masked] = []
        shown = mask(name, self._host, values)
        if not words_in(shown):
            return self._accept(*values)
        return is_source(shown) and self._accept(*values, source=shown, name=name)

    def _doubt(self, word: str) -> bool:
        if self.header.level or not formats.may_be_in_header(word, self.header.stamped):
            return False
        self._doubtful.append(word)
        self._plain += word.isalpha() and not word.isupper()
        return self._plain <= 1 and len(self._doubtful) <= _MOST_DOUBTFUL

    def _accept(self, *values: Masked, source: str = "", name: str = "") -> bool:
        for word in self._doubtful:
            self._keep_if_name(word)
        self._doubtful, self._plain = [], 0
        self.header.message = self._rest
        self.header.values += values
        if source:
            self._add_source(source, name or source)
        return True

    def _add_source(self, shown: str, name: str) -> None:
        self.header.sources.append(shown)
        self.header.names.append(name)

    def _keep_if_name(self, word: str) -> None:
        header, has_port = self.header, _SERVICE_PORT.search(word)
        if word.isdigit():
            header.values.append(Masked("id", word))
        elif not has_port and (looks_like_host(word.split(":")[0]) or is_host(word, self._host)):
            header.values.append(self._as_host(word))
        elif looks_like_host(word.partition("@")[2]):
            self._add_source(self._role_of(word), word)
        else:
            shown = mask(word, self._host, header.values)
            is_named = formats.NAME.fullmatch(shown) or _LOG_GROUP.fullmatch(word)
            if has_port or "-<pod>" in shown or is_named:
                self._add_source(shown, word)

    def _as_host(self, name: str) -> Masked:
        return Masked("host", name, slot=True, subject=not is_host(name, self._host))
