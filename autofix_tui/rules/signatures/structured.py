"""Turns JSON, logfmt and `key: value` fields into the plain lines that they stand for."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache

from autofix_tui.rules.patterns import pattern
from autofix_tui.rules.signatures.vocabulary import listed

Fields = list[tuple[str, str]]

MESSAGE_KEYS = listed("""
    msg message log error err exception stack stacktrace traceback excinfo errormessage
    description summary
""")
HOST_FIELDS = listed("host hostname nodename node computer computername instance machine")
PASSING_KEYS = listed("""
    time ts t timestamp date datetime logged startsat endsat started starttime activeat age pid tid
    thread threadname line lineno requestid reqid traceid spanid correlationid fingerprint
    severity priority level lvl loglevel levelname useragent referrer referer v
    generatorurl runbookurl dashboard silence keywords opcode taskcategory logname
""")
"""Fields that differ between reports of one fault, whatever their value."""

_LEVEL_KEYS = listed("level lvl severity loglevel levelname")
_SOURCE_KEYS = listed("service servicename app application logger loggername component caller")
_PAIR = pattern(r"""\s*([\w.@-]+)=("(?:[^"\\]|\\.)*+"|[^\s"]*+)""")
_LINE_NUMBER = pattern(r":\d+$")
_DEEPEST = 6


@lru_cache(maxsize=1024)
def plain_key(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def unfold(text: str) -> list[str] | None:
    """The lines that a structured record stands for, or None if this is not one."""
    fields = _json_fields(text) if text.startswith("{") else _logfmt_fields(text)
    if not fields:
        return None
    level, sources, messages, others = "", "", [], []
    for key, value in fields:
        name = plain_key(key)
        if name in _LEVEL_KEYS and value.isalpha():
            level = f"[{value}] "
        elif name in _SOURCE_KEYS and " " not in value:
            sources += f"{_LINE_NUMBER.sub('', value)}: "
        elif name in MESSAGE_KEYS or plain_key(key.rpartition(".")[2]) in MESSAGE_KEYS:
            messages.append(value)
        elif value:
            others.append(f"{key}={' '.join(value.split())}")
    lines = [line for message in messages for line in f"{level}{sources}{message}".splitlines()]
    if sources and not lines:
        lines = [f"service={sources.rstrip(': ')}"]
    return lines + [level + other for other in others]


def _json_fields(text: str) -> Fields:
    try:
        return list(_flattened("", json.loads(text), _DEEPEST))
    except (ValueError, RecursionError):
        return []


def _flattened(key: str, value: object, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and depth:
        for name, inner in value.items():
            yield from _flattened(f"{key}.{name}" if key else name, inner, depth - 1)
    elif isinstance(value, list) and depth:
        for inner in value:
            yield from _flattened(key, inner, depth - 1)
    elif value is not None:
        yield key, str(value).encode(errors="replace").decode()


def _logfmt_fields(text: str) -> Fields:
    fields, position = [], 0
    while pair := _PAIR.match(text, position):
        value = pair[2].removeprefix('"').removesuffix('"')
        fields.append((pair[1], value.replace('\\"', '"').replace("\\n", "\n")))
        position = pair.end()
    return fields if len(fields) > 1 and position == len(text) else []
