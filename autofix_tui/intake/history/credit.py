"""Whether a success is told plainly enough to credit the command. If not, it is left out."""

import re

from autofix_tui.intake.history import cues
from autofix_tui.intake.history.clauses import Clause
from autofix_tui.rules.signatures.vocabulary import GRAMMAR, listed

QUALIFIED = cues.any_of(
    r"""^(?:but|until) | (?:al)?though | yet | however | already | before (?:we|i|§) | at first
    | for now | temporar\w+ | part(?:ly|ial\w*) | (?:seem|appear)(?:s|ed)? | looked | supposed\w*
    | apparently | probably | claims? | hop(?:e|ing) | please
    | normally | usually | used to | ready to
    | last (?:time|year) | previously | in [a-z]+-\d+\W+§ | unrelated | wrong \w+ | precaution
    | dry[ -]run | to (?:collect|gather|capture|tidy|see|rule) | (?:made|introduced) by §
    | §.{0,40} (?:crashed|took (?:\w+ ){1,3}down)"""
)
"""These make a success partial, brief, hearsay or another day's."""
_OTHER_CURE = cues.any_of(
    r"""(?:fixed|resolved|solved|cured|mitigated) (?:it )?(?:by|with|via)(?! (?:this|that|it))
    | (?:fix|solution|cure|(?:fixed|solved|did) it) (?:was|is)"""
)
_CURES = re.compile(r"(?:fix|(?:re)?solv|cur|help|did|put|brought|worked|succe)|\w+ (?:it|the)\b")
_DETAIL = cues.any_of(
    r"""to (?:free|clear|release|fix|reload|restart|reset|renew|flush)(?: \w+){0,4}(?=,)
    | (?:within|in|after) (?:a few|an?|\w+) (?:second|minute)s? | at \d[\d:]*(?: utc)?
    | on (?:all |both |each |the )?(?:\w+ )?(?:node|host|server|pod)s? | on [a-z-]+\d+
    | after which | confirmed(?: with the \w+)?(?: that)? | to normal | at once | straight away
    | in the logs? | (?<=been stable )for \w+ (?:hours|days)"""
)
_PLAIN_WORDS = listed("""
    and it it's that this which the everything all is are was were has have been can could now
    again since then so stayed fine issue problem error errors alert incident service immediately
    finally fully we i ran
""")
_LONGEST_SUBJECT = 2


def is_plainly_told(success: Clause, command: Clause) -> bool:
    """It says that the command, or nothing in particular, mended the fault, and no more."""
    words = _DETAIL.sub("", success.words.rpartition("§")[2])
    cure = cues.WORKED.search(words)
    if not cure:
        return True
    before = _unusual(words[: cure.start()])
    if _unusual(cues.WORKED.sub("", words[cure.end() :])):
        return False
    if _CURES.match(words, cure.start()):
        # Its subject is what mended the fault: "the restart fixed it".
        return all(word in " ".join(command.commands).lower() for word in before)
    subject = _unusual(words[: cure.start()].rpartition(" and ")[2])
    return before == subject and len(subject) <= _LONGEST_SUBJECT and GRAMMAR.isdisjoint(subject)


def names_another_cure(success: Clause) -> bool:
    return not success.commands and bool(_OTHER_CURE.search(success.words))


def _unusual(words: str) -> list[str]:
    return [word for word in re.findall(r"\w[\w'-]*", words) if word not in _PLAIN_WORDS]
