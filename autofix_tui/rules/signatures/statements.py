"""Reads a report as masked statements, each marked with who seems to have made it."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from autofix_tui.domain.signatures import Masked
from autofix_tui.rules.signatures import prose
from autofix_tui.rules.signatures.headers import Header, read_header
from autofix_tui.rules.signatures.structured import (
    HOST_FIELDS,
    PASSING_KEYS,
    plain_key,
    unfold,
)
from autofix_tui.rules.signatures.traces import Trace
from autofix_tui.rules.signatures.values import is_host, mask
from autofix_tui.rules.signatures.vocabulary import (
    LOUD_LEVELS,
    STAND_DOWN,
    is_chatter,
    tells_of_a_fault,
)

_FIELD = re.compile(r"""[\s•*-]*"?([A-Za-z@][\w.-]*(?: \w+){0,2})"?\s*(?::\s+|= ?)(.*)""")
_REQUEST = re.compile(
    r', (?:request|referrer): "[^"]*"|(?<=, upstream: ")(\w+://[^/"]*)/[^"]*(?=")'
    r'| "[^" ]*" "(?:Mozilla|curl|python|Go-http|okhttp)[^"]*"$'
)
_REMARK = re.compile(r"\s\(([^()]*)\)$")
_FILLER = re.compile(
    r"(?:[\s,]+(?:again|(?:right )?now|today|please|(?:since|at) (?:about |around )?<time>))+$"
)
_REPEATED = re.compile(r"""(localhost|<host>|<ip>)("?) \((?:\1|<ip>)\)""")
_LIST = re.compile(r"(?<!\S)([A-Za-z]\S{0,60}>)(?:,? \1(?![^\s,]))+")
_SEVERITY = re.compile(r" \((?:critical|warning|error|info|high|low|page)\)")
_SIGN_OFF = re.compile(
    r"(?i:thanks|thank you|thx|cheers|(?:\w+ )?regards|hi|hello|hey)\W+[A-Z][a-z]+\W*"
)
_ROUTINE = re.compile(
    r"Start(?:ing|ed) |Stopping |Finished |Reached target|Listening |Accepted |New session"
    r"|Removed session|session (?:opened|closed)|\(\w+\) CMD "
    r"|.*(?:GET|POST|HEAD) /\S* .{0,12}\b20\d\b"
)
_PROMPT = re.compile(r"(?:\[?\w+@[\w.-]+[: ][^\s$#]*[$#]|\$|PS [A-Z]:\S*>) ")
_EXPORTER_PORT = re.compile(r"9\d{3}")
_PASSING_VALUE = re.compile(r"(?i:firing)|GET|POST|PUT|PATCH|DELETE|HEAD")
_POINTER = re.compile(r" <-+ (?=[A-Za-z]+ )")
_DEEPEST = 6


class Voice(Enum):
    ERROR = auto()
    """A program, about something wrong."""
    FIELD = auto()
    """A program, about something that may matter."""
    ROUTINE = auto()
    """A program, about nothing wrong."""
    PLAIN = auto()
    """A program or a person."""
    PERSON = auto()


@dataclass(slots=True)
class Statement:
    text: str
    """Empty if it holds values only."""
    voice: Voice
    values: list[Masked]
    line: str


class Reading:
    def __init__(self, host: str | None) -> None:
        self.statements: list[Statement] = []
        self.trace = Trace()
        self._host = host
        self._line = ""

    def read(self, line: str) -> None:
        self._line = line
        pasted, *remarks = _POINTER.split(line, maxsplit=1)
        self._read(pasted, None, _DEEPEST)
        self._add_masked("".join(remarks), Voice.PERSON)

    def _read(self, text: str, outer: Header | None, depth: int) -> None:
        text = text.strip()
        if not text or _SIGN_OFF.fullmatch(text) or self.trace.takes(text):
            return
        if prompt := _PROMPT.match(text):
            self._add_masked(f"I ran {text[prompt.end() :]}", Voice.PERSON)
            return
        if text.endswith(":") and not _looks_printed(text) and not text[0].isdigit():
            self._add_masked(text, Voice.PERSON)
            return
        if self._read_field(text, outer, depth):
            return
        header = read_header(text, self._host)
        message = header.message
        if outer:
            _inherit(header, outer)
        self._add("", Voice.FIELD, header.values)
        if not message or (message != text and self.trace.takes(message)):
            self._add_masked(
                "" if message or header.signed else " ".join(header.sources), Voice.FIELD
            )
            return
        if depth and (lines := unfold(message)):
            header.signed = True
            for line in lines:
                self._read(line, header, depth - 1)
        elif header.signed or not depth:
            self._read_printed(message, header)
        else:
            self._read_unsigned(message, header, depth)

    def _read_field(self, text: str, outer: Header | None, depth: int) -> bool:
        level = re.match(r"\[(\w+)\] ", text) if outer else None
        field = _FIELD.fullmatch(text, level.end() if level else 0)
        if not field or (not outer and field[2].count("=") and " " in field[2]):
            return False
        key, value = plain_key(field[1]), field[2].strip('", ')
        few_words = value.count(" ") < 3
        if key in HOST_FIELDS and " " not in value and value:
            name, _, port = value.partition(":")
            host = Masked("host", name, slot=True, subject=not is_host(name, self._host))
            self._add("", Voice.FIELD, [host])
            if port.isdigit() and not _EXPORTER_PORT.fullmatch(port):
                self._add_masked(f"port: {port}", Voice.FIELD)
        elif STAND_DOWN.fullmatch(value):
            self._add_masked(f"{field[1]}: {value}", Voice.FIELD)
        elif (key in PASSING_KEYS and few_words) or _PASSING_VALUE.fullmatch(value):
            self._add_values(value)
        elif key in ("description", "summary", "message") and depth:
            self._read(value, Header("", signed=True, level="error"), depth - 1)
        elif "=" in text[: field.start(2)] and (few_words or outer):
            quiet = level and level[1].lower() not in LOUD_LEVELS
            self._add_masked(f"{field[1]}: {value}", Voice.ROUTINE if quiet else Voice.FIELD)
        else:
            return False
        return True

    def _read_unsigned(self, message: str, header: Header, depth: int) -> None:
        """Each sentence may be a person's, and may run on into a program's."""
        first, *others = prose.sentences(message)
        rest = message[len(first) :]
        if header.sources:
            self._read_printed(message, header)
        elif split := prose.split_quotation(message):
            self._read(split[0], None, depth - 1)
            self._add_masked(split[1], Voice.PERSON)
        elif split := prose.split_lead(first):
            self._add_masked(split[0], Voice.PERSON)
            self._read(split[1] + rest, None, depth - 1)
        elif _looks_printed(first):
            self._read_printed(message, header)
        else:
            split = prose.split_tail(first) or (first, "")
            personal = prose.is_personal(_FILLER.sub("", split[0].rstrip(".!")))
            self._add_masked(split[0], Voice.PERSON if personal else Voice.PLAIN)
            self._add_masked(split[1], Voice.PERSON)
            if others:
                self._read(rest, None, depth - 1)

    def _read_printed(self, message: str, header: Header) -> None:
        first, *others = prose.sentences(_REQUEST.sub(r"\1", message)) or [message]
        voice = _voice_of(message, header)
        first, remark = prose.split_tail(first) or (first, "")
        self._add_masked(first, voice, header.sources)
        self._add_masked(remark, Voice.PERSON)
        for sentence in others:
            typed = prose.is_personal(sentence) or sentence.startswith("(")
            if not _SIGN_OFF.fullmatch(sentence):
                self._add_masked(sentence, Voice.PERSON if typed else voice)

    def _add_masked(self, text: str, voice: Voice, sources: list[str] | None = None) -> None:
        if not text:
            return
        values: list[Masked] = []
        shown = _tidied(mask(text, self._host, values))
        if sources:
            shown = ": ".join(filter(None, [*dict.fromkeys(sources), shown]))
        self._add(shown, voice, values)

    def _add_values(self, text: str) -> None:
        values: list[Masked] = []
        mask(text, self._host, values)
        self._add("", Voice.FIELD, [Masked(value.kind, value.value) for value in values])

    def _add(self, text: str, voice: Voice, values: list[Masked]) -> None:
        if text or values:
            self.statements.append(Statement(text, voice, values, self._line))


def _inherit(header: Header, outer: Header) -> None:
    header.sources[:0] = outer.sources
    header.level = header.level or outer.level
    header.signed = True


def _looks_printed(sentence: str) -> bool:
    return not prose.is_personal(sentence.partition(": ")[0]) and (
        ": " in sentence or "=" in sentence
    )


def _voice_of(message: str, header: Header) -> Voice:
    if header.level in LOUD_LEVELS or tells_of_a_fault(message):
        return Voice.ERROR
    return Voice.ROUTINE if header.level or _ROUTINE.match(message) else Voice.FIELD


def _tidied(shown: str) -> str:
    shown = _REPEATED.sub(r"\1\2", _SEVERITY.sub("", " ".join(shown.split()))).rstrip(" .,;:!?")
    if shown.count("<") > 2:
        shown = _LIST.sub(r"\1", shown)
    if (remark := _REMARK.search(shown)) and "<" in remark[1] and is_chatter(remark[1]):
        shown = shown[: remark.start()]
    return _FILLER.sub("", shown).rstrip(" .,;:!?")
