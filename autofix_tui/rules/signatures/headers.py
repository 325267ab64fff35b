"""Takes the log header off a line, whatever its format, and keeps who wrote it and how loudly."""

import re
from dataclasses import dataclass, field

from autofix_tui.domain.signatures import Masked
from autofix_tui.rules.signatures.names import looks_like_host, names_no_service
from autofix_tui.rules.signatures.parts import is_source
from autofix_tui.rules.signatures.values import TIME, is_host, mask
from autofix_tui.rules.signatures.vocabulary import (
    CHATTER,
    FAULTS,
    LOUD_LEVELS,
    QUIET_LEVELS,
    STAND_DOWN,
    STATUS_CODES,
    listed,
    words_in,
)

_FIELD = re.compile(
    rf"""[\s|>*•,-]*+(?:(?<!\S)[:#]\s+)?(?:
    (?P<time>\[?{TIME}\]?:?|\[\s*\d+\.\d+\]|1\d{{9}}(?:\d{{3}}|\.\d+)?\b|<\d{{1,3}}>1?)
    |(?P<klog>[IWEF])\d{{4}}\ [\d:.]+\ +\d+\ [\w.-]+:\d+\]
    |(?P<worker>\d+\#\d+:(?:\ \*\d+)?|[CS]-0x\w+:|\d+:[MSCX](?=\ )
        |Exception\ in\ thread\ "[^"]{{0,99}}")
    |(?P<program>[\w./@()-]{{1,80}})\[(?P<pid>\d+)\]:?(?!\S)
    |\[(?P<bracket>(?:[^\[\]]|\[[^\[\]]{{0,80}}\]){{0,200}}+)\]:?
    |(?P<word>[^\s|]{{1,120}})(?![^\s|])
    )""",
    re.VERBOSE,
)
_SYSLOG_TAG = re.compile(r" +(?:[\w./@()-]+(?P<pid>\[\d+\])|(?P<name>[\w./()-]+)):(?!\S)")
_ANY_PROGRAM = re.compile(r" +[\w./@()-]+(?: [\w.]+)?\[\d+\]:")
_LOGGER = re.compile(r"[a-z]\w*(?:\.[\w$]+)+")
_THREAD = re.compile(r"main|.*(?:thread|exec|pool|worker|nio|conn).*", re.IGNORECASE)
_PRIORITY = re.compile(r"(?:p|sev|sev-)\d|firing(?::\d+)?|urgent|high|low|alarm|problem|triggered")
_MASKS = re.compile(r"<[a-z]+>")
_NAME = re.compile(r"[^\W\d][\w./@$-]*")
_LEVELS = QUIET_LEVELS | LOUD_LEVELS
_BRACKET_KEYS = listed("client pid tid req instance remote")
_MOST_FIELDS = 24


@dataclass(slots=True)
class Header:
    message: str
    sources: list[str] = field(default_factory=list)
    values: list[Masked] = field(default_factory=list)
    level: str = ""
    stamped: bool = False
    signed: bool = False
    """It has a level or a pid, so a program wrote what follows."""


def read_header(line: str, host: str | None) -> Header:
    reader = _Reader(line, host)
    position = 0
    for _ in range(_MOST_FIELDS):
        found = _FIELD.match(line, position)
        if not found or not reader.take(found):
            break
        position = found.end()
    return reader.header


class _Reader:
    """Words are held in doubt until a time, a level or a pid shows that the header goes on."""

    def __init__(self, line: str, host: str | None) -> None:
        self.header = Header(line)
        self.host = host
        self.doubtful: list[str] = []
        self.after_time = ""

    def take(self, found: re.Match[str]) -> bool:
        header, after_time = self.header, self.after_time
        self.after_time = ""
        if found["word"]:
            return self._take_word(found, after_time)
        if found["bracket"] is not None:
            return self._take_bracket(found)
        if found["time"]:
            if not header.stamped and any(word.isalpha() for word in self.doubtful):
                return False
            self._accept(found)
            header.values.append(Masked("time", found["time"].strip("[]: ")))
            header.stamped, self.after_time = True, found["time"]
            return True
        self._accept(found)
        header.signed = True
        if found["klog"]:
            header.level = found["klog"].lower()
        elif found["program"]:
            header.sources.append(mask(found["program"], None, header.values))
            header.values.append(Masked("pid", found["pid"]))
        return True

    def _accept(self, found: re.Match[str]) -> None:
        for word in self.doubtful:
            self._keep_name(word)
        self.doubtful = []
        self.header.message = found.string[found.end() :]

    def _keep_name(self, word: str) -> None:
        if looks_like_host(word.split(":")[0]) or is_host(word, self.host):
            self._hide_host(word)
            return
        shown = mask(word, self.host, self.header.values)
        if "-<pod>" in shown or _NAME.fullmatch(shown):
            self.header.sources.append(shown)

    def _hide_host(self, name: str) -> None:
        subject = not is_host(name, self.host)
        self.header.values.append(Masked("host", name, slot=True, subject=subject))

    def _take_level(self, found: re.Match[str], level: str) -> bool:
        self._accept(found)
        if self.header.level not in LOUD_LEVELS:
            self.header.level = level
        self.header.signed = True
        return True

    def _take_bracket(self, found: re.Match[str]) -> bool:
        content = found["bracket"].strip()
        lowered = content.lower()
        if (level := lowered.rpartition(":")[2]) in _LEVELS:
            return self._take_level(found, level)
        if any(word.isalpha() for word in self.doubtful) and not self.header.stamped:
            return False
        values: list[Masked] = []
        shown = mask(content, self.host, values)
        left = set(words_in(shown)) - _BRACKET_KEYS
        before_logger = self.header.level and _LOGGER.match(found.string[found.end() :].lstrip())
        is_thread = self.header.stamped and (before_logger or _THREAD.fullmatch(content))
        if not left or is_thread or _PRIORITY.fullmatch(lowered):
            if content in STATUS_CODES and not self.header.stamped:
                return False
            self._accept(found)
            # A thread or a connection is no host, and says nothing of who is affected.
            self.header.values += [Masked(v.kind, v.value) for v in values] if is_thread else values
            return True
        if not is_source(shown):
            return False
        self._accept(found)
        self.header.sources.append(shown)
        self.header.values += values
        return True

    def _take_word(self, found: re.Match[str], after_time: str) -> bool:
        word, header = found["word"], self.header
        bare = word.removesuffix(":")
        if self._is_level(word, found):
            return self._take_level(found, bare.lower())
        if self._is_host(bare, found, after_time):
            self._accept(found)
            self._hide_host(bare)
            return True
        if _PRIORITY.fullmatch(bare.lower()) and (word != bare or not bare.isalpha()):
            self._accept(found)
            return True
        if word != bare or (header.level and self._is_logger(word, found)):
            return self._take_source(found, bare)
        return self._doubt(word)

    def _is_level(self, word: str, found: re.Match[str]) -> bool:
        bare = word.removesuffix(":")
        if bare.lower() not in _LEVELS:
            return False
        if len(bare) == 1:
            return bare.isupper() and (word == "E:" or word == "W:" or self._after_pids())
        in_column = found.string.startswith(("  ", "\t", " |", "|"), found.end())
        return bare.isupper() or ((word != bare or in_column) and not self.doubtful)

    def _after_pids(self) -> bool:
        return self.header.stamped and bool(self.doubtful) and self.doubtful[-1].isdigit()

    def _is_host(self, word: str, found: re.Match[str], after_time: str) -> bool:
        line, end = found.string, found.end()
        if self.doubtful or (self.header.signed and not after_time):
            return False
        if after_time and word == found["word"] and _NAME.fullmatch(word):
            tag = _SYSLOG_TAG.match(line, end)
            name = tag and tag["name"] and after_time[0].isalpha() and is_source(tag["name"])
            if (name or _ANY_PROGRAM.match(line, end)) and is_source(word):
                return True
        if not looks_like_host(word):
            return False
        following = words_in(line[end : end + 24])[:1]
        is_subject = word == found["word"] and not _VERBS.isdisjoint(following)
        plain = bool(after_time) or names_no_service(word) or is_host(word, self.host)
        return plain and not is_subject

    def _is_logger(self, word: str, found: re.Match[str]) -> bool:
        marked = found.string[found.end() : found.end() + 48].lstrip().startswith(("- ", ": "))
        return marked or bool(
            _LOGGER.fullmatch(word) and found.string.startswith(" [", found.end())
        )

    def _take_source(self, found: re.Match[str], name: str) -> bool:
        values: list[Masked] = []
        shown = mask(name, self.host, values)
        if any(word.isalpha() for word in self.doubtful):
            return False
        anonymous = not _MASKS.sub("", shown).strip(":.-")
        if not anonymous and not is_source(shown):
            return False
        self._accept(found)
        self.header.values += values
        if not anonymous:
            self.header.sources.append(shown)
        return True

    def _doubt(self, word: str) -> bool:
        lowered = word.lower()
        if self.header.level or lowered in _VERBS or lowered in CHATTER or STAND_DOWN.search(word):
            return False
        self.doubtful.append(word)
        plain = sum(word.isalpha() and not word.isupper() for word in self.doubtful)
        return plain <= 1 and len(self.doubtful) <= 5 and _may_be_in_header(word, self.header)


_VERBS = FAULTS | listed("is was has had can could did does keeps went")


def _may_be_in_header(word: str, header: Header) -> bool:
    """A code is never dropped with a header."""
    if word.isdigit():
        return header.stamped or word not in STATUS_CODES
    return bool(re.fullmatch(r"[\w./@:$-]+", word))
