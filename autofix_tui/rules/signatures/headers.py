"""Takes the log header off a line, whatever its format, and keeps who wrote it and how loudly."""

import re
from dataclasses import dataclass, field

from autofix_tui.domain.signatures import Masked
from autofix_tui.rules.signatures.names import looks_like_host, names_no_service, technology_in
from autofix_tui.rules.signatures.parts import is_source
from autofix_tui.rules.signatures.values import TIME, is_host, mask
from autofix_tui.rules.signatures.vocabulary import (
    CHATTER,
    CODE_KEYS,
    FAULTS,
    LOUD_LEVELS,
    QUIET_LEVELS,
    STAND_DOWN,
    STATUS_CODES,
    TECHNOLOGIES,
    listed,
    words_in,
)

_FIELD = re.compile(
    rf"""[\s|>*•,-]*+(?:(?<!\S)[:#]\s+)?(?:
    (?P<time>\[?{TIME}\]?:?|\[\s*\d+\.\d+\]|1\d{{9}}(?:\d{{3}}|\.\d+)?\b|<\d{{1,3}}>1?)
    |(?P<klog>[IWEF])\d{{4}}\ [\d:.]+\ +\d+\ [\w.-]+:\d+\]
    |(?P<event>Warning|Normal)\s+\w+\s+\d\w*(?:\ \(x\d+\ over\ \w+\))?\s+(?P<by>[a-z][\w/-]+)(?=\s)
    |(?P<worker>\d+\ ---|(?:\d{{3}}/\d{{6}}\ )?\(\d+\)\ :|\d+\#\d+:(?:\ \*\d+)?|[CS]-0x\w+:|\d+:[MSCX](?=\ )
        |Exception\ in\ thread\ "[^"]{{0,99}}")
    |(?P<service>[a-z][\w.-]{{1,60}})\ on\ (?P<place>[\w.-]{{1,80}}):(?!\S)
    |(?P<program>[\w./@()-]{{1,80}})\[(?P<pid>\d+)\]:?(?!\S)
    |\[(?P<bracket>(?:[^\[\]]|\[[^\[\]]{{0,80}}\]){{0,200}}+)\]:?
    |(?P<word>[^\s|]{{1,120}})(?![^\s|])
    )""",
    re.VERBOSE,
)
_SYSLOG_TAG = re.compile(r" +(?:[\w./@()-]+(?P<pid>\[\d+\])|(?P<name>[\w./()-]+)):(?!\S)")
_ANY_PROGRAM = re.compile(r" +[\w./@()-]+(?: [\w.]+)?\[\d+\]:")
_LOGGER = re.compile(r"[a-z]\w*(?:\.[\w$]+)+")
_SERVICE = re.compile(r"[a-z-]+")
_THREAD_WORDS = listed("main exec pool worker http https nio io o conn task scheduling executor")
_PRIORITY = re.compile(r"(?:p|sev|sev-)\d|firing(?::\d+)?|urgent|high|low|alarm|problem|triggered")
_MASKS = re.compile(r"<[a-z]+>")
_EVENT_REASON = re.compile(r" +(?:[A-Z][a-z]*){2,}\b")
_APT_LEVEL = re.compile(r"\s*[EW]: (?!drive|disk|is |has )", re.IGNORECASE)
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
        if found["program"] and found["program"].lower() in CODE_KEYS:
            return False
        if found["service"]:
            return self._take_service_on_host(found)
        self._accept(found)
        header.signed = True
        if found["klog"]:
            header.level = found["klog"].lower()
        elif found["event"]:
            header.level = "warning" if found["event"] == "Warning" else "info"
            header.sources.append(found["by"])
        elif found["program"]:
            header.sources.append(mask(found["program"], None, header.values))
            header.values.append(Masked("pid", found["pid"]))
        return True

    def _take_service_on_host(self, found: re.Match[str]) -> bool:
        place = found["place"]
        is_name = "-" in found["service"] or found["service"] in TECHNOLOGIES
        if not is_name or not (looks_like_host(place) or place.isalpha()):
            return False
        if taken := self._take_source(found, found["service"]):
            self._hide_host(place)
        return taken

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
        account, _, place = word.partition("@")
        if looks_like_host(place):
            shown = f"{account}@"
        if "-<pod>" in shown or _NAME.fullmatch(shown):
            self.header.sources.append(shown)

    def _hide_host(self, name: str) -> None:
        subject = not is_host(name, self.host)
        self.header.values.append(Masked("host", name, slot=True, subject=subject))

    def _keep_role(self, name: str, found: re.Match[str]) -> None:
        """With no program named after it, `redis-1` may be what the line is about."""
        account, at, _ = name.partition("@")
        if at:
            self.header.sources.append(f"{account}@")
        elif (role := technology_in(name)) and not _SYSLOG_TAG.match(found.string, found.end()):
            self.header.sources.append(role)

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
        if any(word.isalpha() and word.islower() for word in self.doubtful):
            return False
        if content.isdigit():
            return self._take_pid(found, content)
        values: list[Masked] = []
        shown = mask(content, self.host, values)
        left = set(words_in(shown)) - _BRACKET_KEYS
        before_logger = self.header.level and _LOGGER.match(found.string[found.end() :].lstrip())
        names_thread = left <= _THREAD_WORDS or "thread" in left
        is_thread = names_thread or bool(before_logger and not _SERVICE.fullmatch(content))
        if is_thread or _PRIORITY.fullmatch(lowered):
            self._accept(found)
            # A thread or a connection is no host, and says nothing of who is affected.
            if left:
                values = [Masked(value.kind, value.value) for value in values]
            self.header.values += values
            return True
        if not is_source(shown):
            return False
        self._accept(found)
        self.header.sources.append(shown)
        self.header.values += values
        return True

    def _take_pid(self, found: re.Match[str], number: str) -> bool:
        if not self.header.stamped or self.header.level:
            return self._doubt(number)
        self._accept(found)
        self.header.values.append(Masked("pid", number))
        return True

    def _take_word(self, found: re.Match[str], after_time: str) -> bool:
        word, header = found["word"], self.header
        bare = word.removesuffix(":")
        if self._is_level(word, found):
            return self._take_level(found, bare.lower())
        if self._is_host(bare, found, after_time):
            self._accept(found)
            self._hide_host(bare)
            self._keep_role(bare, found)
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
        rest = found.string[found.end() : found.end() + 8]
        if len(bare) == 1:
            return bare.isupper() and (bool(_APT_LEVEL.match(found[0] + rest)) or self._after_pids())
        in_column = rest.startswith(("  ", "\t", " |", "|"))
        if word == "Warning" and _EVENT_REASON.match(found.string, found.end()):
            return True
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
        is_subject = word == found["word"] and bool(_VERBS.intersection(following) - _LEVELS)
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
        if any(word.isalpha() or self.header.sources for word in self.doubtful):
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
