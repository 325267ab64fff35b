"""What the fields of a log header look like."""

import re
from functools import lru_cache

from autofix_tui.rules.patterns import pattern
from autofix_tui.rules.signatures.names import looks_like_host
from autofix_tui.rules.signatures.parts import is_source
from autofix_tui.rules.signatures.values import TIME
from autofix_tui.rules.signatures.vocabulary import (
    CHATTER,
    LOUD_LEVELS,
    QUIET_LEVELS,
    STAND_DOWN,
    STATUS_CODES,
    VERBS,
    listed,
    words_in,
)

_FIXED = {
    "RFC 5424": r"<\d{1,3}>1 \S+ (?P<host>\S+) (?P<source>\S+) \S+ \S+ (?:-|\[[^\]]*\])(?!\S)",
    "syslog tag": r"(?!SQLSTATE|[Ee]rr)(?P<source>[\w./@()-]{1,80})"
    r"\[(?P<pid>\d+)(?::\d+)?\]:?(?!\S)",
    "service on host": r"(?P<source>[a-z]+(?:-[a-z]+)+) on "
    r"(?P<host>(?!sd|eth)[A-Za-z][\w.-]*):(?!\S)",
    "Python logging": r"(?P<level>DEBUG|INFO|WARNING|ERROR|CRITICAL):(?P<source>[\w.]+):(?=\S)",
    "compose, pm2": r"(?:\d\|)?(?P<source>[a-z][a-z-]*?)(?:[_-]\d+)? +\|(?= )",
    "klog": r"(?P<level>[IWEF])\d{4,6} [\d:.]+ +(?P<pid>\d+) (?P<part>[\w./-]+):\d+(?:\]| ⋮)",
    "Kubernetes event": r"(?P<level>Warning|Normal)\s+(?P<part>\w+)\s+\d\w*(?: \(x\d+ over \w+\))?"
    r"\s+(?P<source>[a-z][\w/-]+)(?=\s)",
    "Ruby": r"[DIWEF], \[\S+ #(?P<pid>\d+)\] +(?P<level>[A-Z]+) -- :",
    "MongoDB": r"(?P<level>[IWEF]) +(?P<part>[A-Z]{4,9}) +\[\w+\]",
    "Airflow": r"\{(?P<part>[\w.]+):\d+\}",
    "Spring": r"(?P<pid>\d+) ---",
    "HAProxy": r"(?:\d{3}/\d{6} )?\((?P<pid>\d+)\) :",
    "nginx": r"(?P<pid>\d+)#\d+:(?: \*\d+)?",
    "PgBouncer": r"[CS]-0x\w+:",
    "Redis": r"(?P<pid>\d+):[MSCX](?= )",
    "container runtime": r"std(?:out|err) [FP](?= )",
    "logcat": r"(?P<level>[VDIWEF])/(?P<source>[\w.]+) *\( *(?P<pid>\d+)\):",
    "thread": r"\((?:qtp|default task|(?P<part>[\w. -]{0,40}?)[Tt]hread)[\d -]*\)(?= )",
    "Asterisk": r"(?P<level>ERROR|WARNING|NOTICE|VERBOSE)\[(?P<pid>\d+)\]\[C-\w+\]",
    "libvirt": r"(?P<pid>\d+): (?P<level>error|warning|info|debug) :",
    "CUPS": r"(?P<level>[DIWE]) (?=\[\d\d/)",
    "tracing id": r"(?:[pt]id|(?:request|trace|span)_id)=\S+(?= (?:\w+=\S+ )*+\[?[a-zA-Z]+[\]:] )",
    "logfmt time": r'(?:time|ts|timestamp)="?\d{4}-\d\d-\d\dT\S+(?= (?![\w.@-]+=)\S)',
    "Serilog": r"\[\d\d:\d\d:\d\d (?P<level>VRB|DBG|INF|WRN|ERR|FTL)\]",
    "JVM": r'Exception in thread "[^"]{0,99}"',
}
_FIXED_PATTERNS = list(map(pattern, _FIXED.values()))
_ANY_FIXED = re.sub(r"\?P<\w+>", "?:", "|".join(_FIXED.values()))

FIELD = pattern(
    rf"""[\s|>*•,-]*+(?:(?<!\S)[:#]\s+)?(?:
    (?P<fixed>(?-x:{_ANY_FIXED}))
    |(?P<time>\[?{TIME}\]?:?|\[(?:\s*\d+\.\d+|1\d{{9}})\]|1\d{{9}}(?:\d{{3}}|\.\d+)?\b|<\d{{1,3}}>)
    |\[(?P<bracket>(?:[^\[\]]|\[[^\[\]]{{0,80}}\]){{0,200}}+)\]:?
    |(?P<word>[^\s|]{{1,120}})(?![^\s|])
    )""",
    re.VERBOSE,
)
NAME = pattern(r"[^\W\d][\w./@$-]*")
SYSLOG_TAG = pattern(r" +(?:[\w./@()-]+(?: [\w.]+)?\[\d+\]|(?P<name>[\w./()-]+):(?!\S))")
LEVELS = QUIET_LEVELS | LOUD_LEVELS

_LOGGER = pattern(r"[a-z]\w*(?:\.[\w$]+)+")
_BEFORE_LOGGER = pattern(rf"\s*{_LOGGER.pattern}(?<!Error)(?<!Exception) *(?::| -)")
_SERVICE = pattern(r"[a-z-]+")
_PRIORITY = pattern(r"(?:p|sev|sev-)\d|firing(?::\d+)?|urgent|high|low|alarm|problem|triggered")
_EVENT_REASON = pattern(r" +(?:[A-Z][a-z]*){2,}\b")
_DRIVE = pattern(r" (?:drive|disk|is|has)\b", re.IGNORECASE)
_TOKEN = pattern(r"[\w./@:$-]+")
_THREAD_WORDS = listed("thread exec pool worker http https nio io o conn task scheduling executor")
_SENTENCE_WORDS = VERBS | CHATTER | LEVELS


def fixed_fields(found: re.Match[str]) -> dict[str, str]:
    """The level, source, host, pid and `part` of the program that a known header gives."""
    line, start = found.string, found.start("fixed")
    matches = (each.match(line, start) for each in _FIXED_PATTERNS)
    return next(filter(None, matches)).groupdict()


@lru_cache(maxsize=4096)
def is_priority(word: str) -> bool:
    return bool(_PRIORITY.fullmatch(word.lower()))


def is_level(word: str, rest: str, doubtful: list[str]) -> bool:
    """`ERROR`, `error:` and `Error` in a column are levels. `error` in a sentence is not."""
    bare = word.removesuffix(":")
    if bare.lower() not in LEVELS:
        return False
    if word in ("E:", "W:"):
        return not _DRIVE.match(rest)
    if len(bare) == 1:
        return word.isupper() and len(doubtful) > 1 and doubtful[-1].isdigit()
    if bare.isupper() or (word == "Warning" and _EVENT_REASON.match(rest)):
        return True
    return not doubtful and (word != bare or rest.startswith(("  ", "\t", " |", "|")))


def is_logger(word: str, rest: str) -> bool:
    if rest.lstrip().startswith(("- ", ": ")):
        return True
    return rest.startswith(" [") and bool(_LOGGER.fullmatch(word))


def is_thread(content: str, words: set[str], rest: str) -> bool:
    """Of what stands in brackets."""
    if STAND_DOWN.search(content):
        return False
    if content == "main" or ("@" in content and rest.startswith(" - ")):
        return True
    is_named = words <= _THREAD_WORDS or bool(_BEFORE_LOGGER.match(rest))
    return is_named and ("thread" in words or not _SERVICE.fullmatch(content))


def is_syslog_host(word: str, rest: str, time: str) -> bool:
    """Any word is a host between a time and a program's tag."""
    tag = SYSLOG_TAG.match(rest)
    if not tag or not NAME.fullmatch(word) or not is_source(word):
        return False
    return not tag["name"] or (time[0].isalpha() and is_source(tag["name"]))


def is_leading_host(word: str, rest: str) -> bool:
    """Not if it is the subject of the sentence, as in `db-1 cannot reach db-2`."""
    return looks_like_host(word) and VERBS.isdisjoint(words_in(rest[:24])[:1])


@lru_cache(maxsize=4096)
def may_be_in_header(word: str, stamped: bool) -> bool:
    if word.isdigit():
        return stamped or word not in STATUS_CODES
    if word.isalpha() and word.lower() in _SENTENCE_WORDS:
        return False
    return bool(_TOKEN.fullmatch(word)) and not (word.isalpha() and STAND_DOWN.fullmatch(word))
