"""Takes out of a masked statement what only some reports of a fault would say."""

from functools import lru_cache

from autofix_tui.rules.patterns import pattern
from autofix_tui.rules.signatures.vocabulary import is_chatter

_REMARK = pattern(r"\s\(([^()]*)\)$")
_FILLER = pattern(
    r"(?<![\s,])(?:[\s,]++"
    r"(?:again|and again|over and over|(?:right )?now|today|please"
    r"|(?:since|at) (?:about |around )?<time>)){1,9}$"
)
_REPEATED = pattern(r"""(localhost|<host>|<ip>)("?) \((?:\1|<ip>)\)""")
_LIST = pattern(r"(?<!\S)([A-Za-z]\S{0,60}>)(?:,? \1(?![^\s,]))+")
_SEVERITY = pattern(r" \((?:critical|warning|error|info|high|low|page)\)")


@lru_cache(maxsize=1024)
def tidied(shown: str) -> str:
    shown = _REPEATED.sub(r"\1\2", _SEVERITY.sub("", " ".join(shown.split()))).rstrip(" .,;:!?")
    if shown.count("<") > 2:
        shown = _LIST.sub(r"\1", shown)
    if (remark := _REMARK.search(shown)) and "<" in remark[1] and is_chatter(remark[1]):
        shown = shown[: remark.start()]
    return without_filler(shown).rstrip(" .,;:!?")


def without_filler(text: str) -> str:
    return _FILLER.sub("", text)
