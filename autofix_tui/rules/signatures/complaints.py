"""Knows a person's account of what a fault does, such as `uploads fail half the time`.

A complaint says that one thing does not work, and neither why nor what to do about it.
"""

from autofix_tui.rules.patterns import pattern
from autofix_tui.rules.signatures.vocabulary import CHATTER, words_in

_SUBJECT = r"(?:[\w'<>-]+ ){1,7}"
_CANNOT = r"(?:cannot|can't|won't|(?:are|is) unable)\b"
# A program leaves the subject out or says `failed`, and seldom speaks of many.
_COMPLAINT = pattern(
    rf"{_SUBJECT}(?:fail(?:s|ing)?|hang(?:s|ing)?|crash(?:e[sd]|ing)?|die[sd]|dying|stuck|retrying"
    rf"|stopped \w+ing|aborted with)\b|(?:{_SUBJECT})?(?:\w+s|staff) {_CANNOT}"
)
_TYPED_COMPLAINT = pattern(_SUBJECT + _CANNOT)
_QUALIFIED = pattern(
    r"\b(?:because|due|so|while|during|as|until|unless|without|other|either|still|why|how"
    r"|once|before|earlier|had|was|were|no|not|nothing|make|code|signal|status|errno"
    r"|(?:to|can|cannot|could|rarely|seldom) (?:fail|hang|crash|die)|the (?:crash|hang)\w*)\b"
)
"""By a reason, a condition, the past, a denial, a code or a mere possibility."""
_OF_THE_MESSAGE = pattern(
    r"\b(?:this|it|any|you|logging|printing|throwing|reporting|(?:of|for|on|like)$)\b"
)
"""`We cannot find any sign of` is about the message, not about what the fault does."""
_CLAUSE_END = pattern(r"[,.:;] | and | - ")


def is_complaint(text: str, typed: bool = False) -> bool:
    """Whether it complains and says next to nothing else. `typed`: a person surely wrote it."""
    text = text.lower()
    clauses = _CLAUSE_END.split(text)
    others = [clause for clause in clauses if not _complains(clause, typed)]
    if len(others) != len(clauses) - 1 or _QUALIFIED.search(text):
        return False
    return all(map(_says_little, others))


def _complains(clause: str, typed: bool) -> bool:
    found = _COMPLAINT.match(clause) or (typed and _TYPED_COMPLAINT.match(clause))
    return bool(found) and not _OF_THE_MESSAGE.search(clause)


def _says_little(clause: str) -> bool:
    """Such as `the screen shows`."""
    return len(set(words_in(clause)) - CHATTER) <= 1
