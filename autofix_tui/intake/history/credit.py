"""Whether a success is told plainly enough to credit the command. If not, it is left out.

There is no end to the ways of saying that something did not help, so the words from the command
to its success must all be of a known, plain kind.
"""

import re

from autofix_tui.intake.history import cues
from autofix_tui.intake.history.clauses import REASON, Clause
from autofix_tui.intake.history.cues import Cue
from autofix_tui.rules.signatures.vocabulary import GRAMMAR, listed, tells_of_a_fault

_WHO = r"""(?:(?!(?:a|had|no\w+|users?|customer|some\w+|cron|script|deploy|job)\b)
    (?:the[ ])?[\w.-]+(?:[ ](?:engineer|team))?[ ])?
    (?:(?:then|finally|just|also|manually|had[ ]to|was)[ ])?"""
_BY = r"(?:[ ](?:with|using|via|by|after)(?:[ ](?:running|executing))?|(?=\W*[:(]))"
_PLAIN_LEAD = re.compile(
    rf"""(?:[\W\d]|utc\b|as[ ]\w+,
      | (?:at|but|so|and|then|finally|eventually|in[ ]the[ ]end|only)\b)*+
    (?: {_WHO}(?:(?:re-?)?r[au]ns?|executed|issued|applied|used|did|tried)
      | {_WHO}(?:{cues.ACTION.pattern.replace(" ", "[ ]")})(?:[ ][\w'/.-]+){{0,10}}?{_BY}
      | (?:\w+[ ]){{0,3}}(?:fixed|resolved|solved|cured|mitigated|recovered)(?:[ ]it)?{_BY}
      | (?:the[ ])?(?:fix|solution|resolution|workaround|mitigation)(?:[ ]was(?:[ ]to[ ]run)?)?
      | (?:after|once[ ]we[ ]ran|(?:after[ ])?running) | an?[ ]\w+(?=[ ]\()
      | \w+[ ](?:suggested|proposed) )?\W*""",
    re.VERBOSE,
)
_DETAIL = cues.any_of(
    r"""to (?:free|clear|release|fix|reload|restart|reset|renew|flush)(?: (?!and)[\w-]+){0,4}
    | (?:within|in|after) (?:a few|an?|\w+) (?:second|minute)s? | (?:at|by) \d[\d:]*(?: utc)?
    | on (?:all |both |each |the )?(?:\w+ )?(?:node|host|server|pod|primary)s?
    | on [a-z-]+\d+(?:(?:,| and) [a-z-]+\d+)*
    | after which | (?:users? )?confirmed(?: with the \w+)?(?: that)? | at once
    | straight away | as root | in the logs? | (?<=been stable )for \w+ (?:hours|days)"""
)
_PLAIN_WORDS = listed("""
    and it it's that this which the everything all is are was were has have been can could now
    again since then so stayed fine issue problem error errors alert incident service immediately
    finally fully manually they we i ran
""")
_ASIDE = cues.any_of(
    r"""\W*(?:(?:the )?(?:root )?cause | caused by | closing | closed | monitoring | thanks
    | checked | verified | follow-?up | advised | informed | notified
    | (?:user|customer|caller)s? (?:confirmed|informed|notified))"""
)
_CURES = re.compile(r"(?:fix|(?:re)?solv|cur|help|did|put|brought|worked|succe)|\w+ (?:it|the)\b")
_LONGEST_SUBJECT = 2

_SECOND_THOUGHTS = cues.any_of(
    r"""^\W*(?:but|until) | (?:al)?though | yet | however | already | actual\w* | real(?:ly)?
    | anyway | instead | meanwhile | correction | scratch | never ?mind | nope | nothing | wrong
    | false | bad | re-?open\w* | once more | same \w+ | later | lasted | for now | temporar\w+
    | part(?:ly|ial\w*) | (?:seem|appear)(?:s|ed)? | supposed\w* | apparently | probably | claims?
    | hop(?:e|ing) | unrelated | died | fell over | paged | coinciden\w+ | again
    | regress\w+ | (?:errors?|alerts?) \w+ed"""
)
"""These make a success partial, brief or hearsay."""
_OTHER_CURE = cues.any_of(
    r"""(?:fixed|resolved|solved|cured|mitigated) (?:it )?(?:by|with|via)(?! (?:this|that|it))
    | (?:fix|solution|cure|(?:fixed|solved|did) it) (?:was|is)"""
)
_DOUBTFUL_INTRODUCTION = cues.any_of(
    rf"""{cues.NOT} | had (?:been )?r[au]n | broke | caused | culprit | offending | reference
    | (?:user|someone|somebody) (?:\w+ )?r[au]n | alternativ\w+ | otherwise | example | thought
    | dangerous | risky | unsafe | (?:in|on) (?:a )?(?:staging|dev|test|qa|the lab)
    | last (?:week|month) | (?:per|according to) the | against | oppos\w+ | refus(?:ed|es) to"""
)


def is_credited(command: Clause, lead: list[Clause], sequel: list[Clause]) -> bool:
    """`lead` introduces a block, the nearest clause first, and `sequel` is what is told after."""
    if lead and _DOUBTFUL_INTRODUCTION.search(lead[0].words):
        return False
    if any(map(_casts_doubt, sequel)):
        return False
    if command.is_block and command.passage.setting is Cue.WORKED:
        return True
    before = command.words.partition("§")[0].removeprefix("but ")
    if _SECOND_THOUGHTS.search(before) or not (command.is_block or _PLAIN_LEAD.fullmatch(before)):
        return False
    told = [command, *sequel]
    # With no word of success after it, a block's introduction has told of one, or nothing has.
    unsaid = 0 if command.is_block else len(told) - 1
    success = next((at for at, clause in enumerate(told) if clause.cue is Cue.WORKED), unsaid)
    return all(
        _is_plain(clause, command)
        if at <= success or clause.sentence == told[success].sentence
        else not tells_of_a_fault(cues.WORKED.sub("", clause.words))
        for at, clause in enumerate(told)
        if not (clause.is_block or _is_aside(clause))
    )


def _casts_doubt(later: Clause) -> bool:
    words = later.words
    return bool(_OTHER_CURE.search(words) or _SECOND_THOUGHTS.search(cues.WORKED.sub("", words)))


def _is_aside(clause: Clause) -> bool:
    """A reason, a check, or what people write as they close a ticket."""
    if clause.commands or clause.cue is Cue.WORKED:
        return False
    return clause.words.startswith(REASON) or bool(_ASIDE.match(clause.words))


def _is_plain(clause: Clause, command: Clause) -> bool:
    """It says no more than that the command, or nothing in particular, mended the fault."""
    words = _DETAIL.sub("", clause.words.partition("§")[2] if clause.commands else clause.words)
    cure = cues.WORKED.search(words)
    if not cure:
        return not _unusual(words) and not tells_of_a_fault(words)
    before = _unusual(words[: cure.start()])
    if _unusual(cues.WORKED.sub("", words[cure.end() :])):
        return False
    if _CURES.match(words, cure.start()):
        # Its subject is what mended the fault: "the restart fixed it".
        return all(word in " ".join(command.commands).lower() for word in before)
    subject = _unusual(words[: cure.start()].rpartition(" and ")[2])
    return before == subject and len(subject) <= _LONGEST_SUBJECT and GRAMMAR.isdisjoint(subject)


def _unusual(words: str) -> list[str]:
    return [word for word in re.findall(r"[^\W\d][\w'-]*", words) if word not in _PLAIN_WORDS]
