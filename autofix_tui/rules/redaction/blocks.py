"""Secrets that take several lines: private keys, and YAML that names a value on the line above."""

import re
from collections.abc import Iterator

from autofix_tui.rules.patterns import pattern
from autofix_tui.rules.redaction.values import REDACTED, Finders, Span, is_reference, value_at

_LABEL = r"[A-Z0-9 ]{0,20}PRIVATE[ ]KEY(?:[ ]BLOCK)?[ ]?-{4,5}"
_BASE64 = "[A-Za-z0-9+/=]"
_EOL = r"(?:\r?\n|\Z)"
# A line of a key may stand behind a log's header, or in a string.
_KEY_LINE = rf"""(?![^\n]{{0,200}}----)
    (?: [ \t>]{{0,40}}+(?:\[redacted\]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n]*+|{_BASE64}*+)
        [ .…]{{0,9}}{_EOL}
      | (?:[^\n]{{0,200}}[\s"':|])?
        (?:{_BASE64}{{40,}}+|{_BASE64}{{1,39}}+(?=[^\n]{{0,9}}\n[^\n]{{0,200}}-----END)
          |{_BASE64}{{2,39}}(?<==))
        (?:\\n)?["', +\\]{{0,9}}{_EOL} )"""
_KEY = pattern(
    rf"""(?:BEGIN|\[redacted\])[ ]{_LABEL}
    (?: (?:\\n)?["', +\\]{{0,9}}\r?\n(?P<lines>(?:(?!\Z){_KEY_LINE})++)
      | (?P<inline>(?:(?!----)[\w+/=\\ :,-])++) )""",
    re.VERBOSE,
)
_HEADLESS = pattern(
    rf"^(?P<lines>(?:(?![0-9a-f]{{64}}){_BASE64}{{64,70}}\r?\n)++(?:{_BASE64}{{1,63}}\r?\n)?)"
    rf"(?P<end>-----END {_LABEL})?",
    re.MULTILINE,
)
_PUTTY = pattern(rf"Private-Lines: \d+\r?\n(?P<lines>(?:(?:\[redacted\]|{_BASE64}++){_EOL})++)")
_SECRET_NAME = r"(?:password|passwd|_pass|secret|token|(?:api|access|secret)_?key)"
_YAML_BLOCK = pattern(
    rf"{_SECRET_NAME}: [|>][+-]?\r?\n(?P<indent> +)(?P<lines>[^\n]++{_EOL}"
    rf"(?:(?P=indent)[^\n]++{_EOL})*+)"
)
_NAME_THEN_VALUE = pattern(rf"""{_SECRET_NAME}"?,?(?:\r?\n)? {{0,40}}"?value(?:"?: ?|=(?="))""")


def unfinished_key(lines: str) -> int:
    """Where the last lines start if they may prove to be a key's end, else the text's length."""
    for key in _HEADLESS.finditer(lines):
        if key.end("lines") == len(lines):
            return key.start()
    return len(lines)


def open_key(text: str) -> str:
    """If the text ends inside a private key, a redacted stand-in for that key so far."""
    if "PRIVATE KEY" not in text or not text.endswith("\n"):
        return ""
    for key in _KEY.finditer(f"{text}{REDACTED}\n"):
        if key.end("lines") > len(text):
            begun = key.start("lines") < len(text)
            return "-----BEGIN PRIVATE KEY-----\n" + (f"{REDACTED}\n" if begun else "")
    return ""


def _keys(text: str, _lower: str) -> Iterator[Span]:
    for key in _KEY.finditer(text):
        if key["lines"]:
            yield _lines(key)
        elif re.search(f"{_BASE64}{{16}}", key["inline"]):
            yield *key.span("inline"), REDACTED
    yield from (_lines(key) for key in _HEADLESS.finditer(text) if key["end"])


def _lines(found: re.Match[str]) -> Span:
    return *found.span("lines"), REDACTED + "\n"


def _named_values(text: str, lower: str) -> Iterator[Span]:
    position = 0
    while found := _NAME_THEN_VALUE.search(lower, position):
        start, position, _ = value_at(text, found.end())
        if not is_reference(text[start:position]):
            yield start, position, REDACTED


FINDERS: Finders = [
    (("PRIVATE KEY",), _keys),
    (("Private-Lines",), lambda text, _: map(_lines, _PUTTY.finditer(text))),
    ((": |", ": >"), lambda _, lower: map(_lines, _YAML_BLOCK.finditer(lower))),
    (("value:", 'value":', 'value="'), _named_values),
]
