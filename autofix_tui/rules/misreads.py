"""Mends what OCR typically gets wrong, and never turns one code or word into another."""

import re
from functools import lru_cache
from itertools import pairwise

from autofix_tui.rules.patterns import pattern
from autofix_tui.rules.signatures.vocabulary import CHATTER, FAULTS, PARTS, TECHNOLOGIES, listed

_WORDS = (CHATTER | FAULTS | PARTS | TECHNOLOGIES) | listed("""
    able accept access account acquire active address admin age allocate allow already another
    application argument attempt authentication authority available bind block buffer build busy
    but call cancel change character client close cluster code command commit complete computer
    config configuration configure connect connection container content context control copy
    create credential current daemon data deadline default delete deploy destination detect device
    directory disable domain driver due empty enable end entry establish execute exist exit expect
    fall fetch field file find format function gateway group handle handshake header heap host if
    image index initialize input insert install instance internal job key kill length limit list
    listen load local lock login long machine mail mall manifest master match max maximum method
    mode modem modern modify module mount must name new node notable now nowhere number object off
    old open operation option out package parameter parse password path peer perform permission
    persist pipe pod point pool port process program protocol provide pull query queue quota range
    reach read ready receive record remain remote remove replication require reserve resolve
    resource respond response restart result retry return route row run save secure send server
    service session set setting sign signal size slot snapshot socket source space specified start
    state statement status stop store stream such supported sync system table target task
    temporarily thread token too transaction transfer try type under until up update upstream use
    user valid value verify version wait while window within without worker write
""")
"""Enough English to tell a whole word from a piece or a misreading of one."""
_ENDING = pattern(r"(?:s|es|d|ed|ing|ly)$")

_TYPOGRAPHY = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "—": "-", "ﬁ": "fi", "ﬂ": "fl"}
)
_AS_DIGITS = str.maketrans("Oo@ØQlI|", "00000111")
_HEX_DIGITS = r"(?=\w*\d)[0-9a-fA-FOo@ØQlI]{2,16}|[a-fA-F]{2,16}"
_HEX = pattern(rf"(?<![\w@])[0Oo@Ø]{{1,2}}[xX×]({_HEX_DIGITS})(?![\w@])")
# A capital in front may be meant: O365, or the I of I0310 in a Kubernetes log.
_NUMBER = pattern(r"(?<![\w@])(?:[\dl]|(?<=[-.:])[OI@])[\dOolI@]{1,11}(?![\w@])")
# Two constants in a row would start alike.
_BROKEN_CONSTANT = pattern(r"\b(([A-Z]+_)[A-Z_]+) (?!\2)(?=[A-Z]+_[A-Z_]+\b(?!=))")
_ADDRESS = pattern(r"(?<![\d.,])\d{1,3}(?: ?[.,] ?\d{1,3}){3}(?![.,]?\d)(?::\d)?")
_LOST_SPACE = pattern(r"\b(Error|Stop|Exit|Status)(?=code:)")
_RUN_TOGETHER = ("d", "cl"), ("rn", "m"), ("m", "rn"), ("vv", "w"), ("é", "d"), ("é", "e")

_TWINS = {
    "0": "0Oo@Ø",
    "O": "Oo0",
    "o": "oO0",
    "1": "1lIi|!",
    "l": "lL1I|",
    "I": "Iil1|",
    "i": "iI1",
}
"""What a character may be read as anywhere. No digit is ever taken for another."""
_STROKES = {"i": ("l",), "l": ("i",), "m": ("rn",), "rn": ("m",), "u": ("v",)}
"""What it may be read as in an English word or a long name."""
_COUSINS = {"e": "co", "c": "e", "o": "ec", "h": "b", "b": "h"}
"""And in a long English word. In a name, these would make another name."""
_GAPS = {" ": "[ _]?", "_": "[ _.,]{0,3}", ".": " ?[.,]? ?", ":": " ?[:;.]? ?", "-": " ?- ?| "}
_STRAY = "[ .,'`]{0,2}"
_SHAPES = str.maketrans("1i|!0@øcebv", "llllooooohu")

_PIECE = pattern(r"(?:[^\W_]|(?<=[^\W_])[|!@](?=[^\W_]))+")
_MASK = pattern(r"<[a-z]+>")
_NAME = pattern(r"[^\W_]+(?:(?:_+|[-./']|::?)[^\W_]+)*")
_PART = pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[\W_]+|.")
_MOST_PIECES = 10
_LONGEST_NAME = 100
_LONGEST_TEXT = 20_000


def is_word(text: str) -> bool:
    word = text.lower()
    stem = _ENDING.sub("", word)
    return word in _WORDS or (
        len(stem) > 2 and not _WORDS.isdisjoint((word[:-1], stem, stem + "e"))
    )


def tidy(read: str) -> str:
    """Mends the misreads that need no other text to be sure of, such as an O in a hex code."""
    text = _HEX.sub(lambda code: "0x" + code[1].translate(_AS_DIGITS), read.translate(_TYPOGRAPHY))
    text = _LOST_SPACE.sub(r"\1 ", text)
    return _ADDRESS.sub(_address, _NUMBER.sub(_number, _BROKEN_CONSTANT.sub(r"\1_", text)))


def respelt(unsure: str) -> str:
    """The English word that an unsure one would be with other strokes, such as `duster`."""
    if (lettered := unsure.replace("0", "O")) in ("ERROR", "INFO", "NOTICE"):
        return lettered
    if len(unsure) < 5 or not (unsure.isalpha() and unsure[1:].islower()) or is_word(unsure):
        return unsure
    spellings = (unsure.replace(*strokes, 1) for strokes in _RUN_TOGETHER)
    meant = [spelling for spelling in spellings if is_word(spelling)]
    return meant[0] if len(meant) == 1 else unsure


def _number(found: re.Match[str]) -> str:
    is_mostly_digits = 2 * sum(map(str.isdigit, found[0])) >= max(3, len(found[0]))
    return found[0].translate(_AS_DIGITS) if is_mostly_digits else found[0]


def _address(found: re.Match[str]) -> str:
    """`1,234,567,890` is a number, and `1.84, 1.22` is two."""
    text = found[0]
    if ", " in text or not (text.count(".") >= 2 or ":" in text):
        return text
    return text.replace(" ", "").replace(",", ".")


def mend(read: str, known: str) -> str:
    """`read`, with its typical misreads spelt as in `known`, a signature or typed text."""
    terms = _terms(_MASK.sub("\n", known[:_LONGEST_TEXT]))
    lines = tidy(read[:_LONGEST_TEXT]).split("\n")
    return "\n".join(_mended(line, terms) for line in lines) + read[_LONGEST_TEXT:]


def _terms(known: str) -> dict[str, dict[str, None]]:
    """Its names by their shape: whole, in parts, and in pairs that may be read as one."""
    names = list(_NAME.finditer(known))
    pairs = (
        known[one.start() : other.end()]
        for one, other in pairwise(names)
        if known[one.end() : other.start()] in (" ", ": ")
    )
    terms: dict[str, dict[str, None]] = {}
    for term in (*(name[0] for name in names), *re.findall(r"\w+", known), *pairs):
        if len(term) <= _LONGEST_NAME:
            terms.setdefault(_shape(term), {})[term] = None
    return terms


def _shape(text: str) -> str:
    """The same for all that might be misreads of each other, and for some that are not."""
    return re.sub(r"[\W_]", "", text.lower().translate(_SHAPES)).replace("rn", "m")


def _mended(line: str, terms: dict[str, dict[str, None]]) -> str:
    mended, done = "", 0
    pieces = [piece.span() for piece in _PIECE.finditer(line)]
    for at, (start, _) in enumerate(pieces):
        if start < done:
            continue
        for _, end in reversed(pieces[at : at + _MOST_PIECES]):
            seen = line[start:end]
            alike = terms.get(_shape(seen), {})
            fitting = (term for term in alike if _is_misread(seen, term))
            if spelling := seen if seen in alike else next(fitting, None):
                mended, done = mended + line[done:start] + spelling, end
                break
    return mended + line[done:]


def _is_misread(seen: str, term: str) -> bool:
    found = _misreads_of(term).fullmatch(seen)
    if not found or (is_word(seen) and seen.isalpha() and _is_plainly_cased(seen)):
        return False
    return not any(
        got.lower() != meant.lower() and is_word(got)
        for got, meant in zip(found.groups(), _PART.findall(term), strict=True)
    ) and not (seen.lower() == term.lower() and all(map(_is_plainly_cased, seen.split())))


def _is_plainly_cased(word: str) -> bool:
    return word.islower() or word.isupper() or word.istitle() or word.isdigit()


@lru_cache(maxsize=1024)
def _misreads_of(term: str) -> re.Pattern[str]:
    """With a group for each word, digit and gap of the term."""
    parts = _PART.findall(term)
    source = ""
    for before, part, after in zip([" ", *parts], parts, [*parts[1:], " "], strict=False):
        if not part.isalnum():
            is_in_number = before.isdigit() and after.isdigit() and part != "_"
            source += f"({re.escape(part) if is_in_number else _gap(part)})"
            continue
        # A stray mark between two digits would make one number of two.
        if before.isalnum() and not (before + part).isdigit():
            source += _STRAY + (f"{part[0].lower()}?" if part.istitle() and part[1:] else "")
        source += f"({_letters(part)})"
    return re.compile(source)


def _gap(marks: str) -> str:
    if marks == ": ":
        return " ?[:;] ?"
    return "".join(f"(?:{_GAPS.get(mark, f' ?{re.escape(mark)} ?')})" for mark in marks)


def _letters(part: str) -> str:
    """The shorter a word, the likelier that a change makes another one."""
    is_english = len(part) > 3 and is_word(part)
    options = []
    for letter in re.findall("rn|.", part) if is_english or len(part) > 5 else part:
        spellings = {*_TWINS.get(letter, (letter, letter.swapcase()))}
        if is_english or len(part) > 5:
            spellings.update(_STROKES.get(letter, ()))
        if is_english and len(part) > 5:
            spellings.update(_COUSINS.get(letter, ""))
        options.append(f"(?:{'|'.join(map(re.escape, sorted(spellings)))})")
    return _STRAY.join(options)
