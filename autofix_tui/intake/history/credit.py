"""Whether a success is told plainly enough to credit the command. If not, it is left out.

There is no end to the ways of saying that something did not help, so the words from the command
to its success must all be of a known, plain kind.
"""

import re

from autofix_tui.intake.history import cues
from autofix_tui.intake.history.clauses import REASON, Clause
from autofix_tui.intake.history.commands import only_reads, output_of
from autofix_tui.intake.history.cues import Cue
from autofix_tui.rules.signatures.vocabulary import GRAMMAR, listed, tells_of_a_fault

_WHO = r"""(?:(?!(?:a|had|no\w+|users?|customer|some\w+|cron|script|deploy|job)\b)
    (?:the[ ])?[\w.-]+(?:[ ](?:engineer|team))?[ ])?
    (?:(?:then|finally|just|also|manually|had[ ]to|was)[ ])?"""
_BY = r"(?:[ ](?:with|using|via|by|after)(?:[ ](?:running|executing))?|(?=\W*[:(]))"
_PLAIN_LEAD = re.compile(
    rf"""(?:[\W\d]|utc\b|as[ ]\w+,|(?:action|step)s?[ ]taken:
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
    r"""\W*(?:(?:the )?(?:root )?cause | caused by | closing | closed | thanks | follow-?up
    | advised | (?:(?:user|customer|caller)s? )?(?:informed|notified))"""
)
_CHECKED = cues.any_of(r"\W*(?:monitoring|checked|verified|(?:user|customer|caller)s? confirmed)")
_ABSENT = cues.any_of(r"(?:no|0|without)(?: more| further| new)? (?:error|alert|failure|issue)s?")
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
    | (?:user|customer|caller|someone|somebody|job|script|cron|hook) (?:\w+ )?(?:r[au]ns?|executed)
    | (?<!had )(?<!was )to run | alternativ\w+ | otherwise | example | thought
    | dangerous | risky | unsafe | (?:in|on) (?:a )?(?:staging|dev|test|qa|the lab)
    | last (?:week|month) | (?:per|according to) the | against | oppos\w+ | refus(?:ed|es) to"""
)
_RUN_INTRODUCTION = re.compile(
    r"""[\W\d]*(?: (?:(?:we|i|so|then|and|first|next|finally)\W+)*
        (?: $ | run\b | (?:re(?:index|sync)|unlock|truncat|clean|compact
            |vacuum|prun|expand|terminat|compress|regenerat|reissu|remount|promot)ed\b )
      | .*\b(?:(?:we|i)[ ]did|had[ ]to[ ]\w+(?:[ ][\w-]+){0,3})\W*$
      | (?:(?:the|final|fix|solution|resolution|workaround|mitigation|remediation|steps?|actions?
          |commands?|taken|performed|run|was|were|as|follows|to|resolve)\b[\W\d]*)+$
      | (?:on|as)[ ][\w -]{1,30}:$ )""",
    re.VERBOSE,
)
_UNDONE = re.compile(
    r"""\b(?:killed|stopped|disabled|removed|deleted|reverted|cancell?ed|commented[ ]out)\b.{0,40}
    \b(?:job|cron\w*|line|entry|script|hook|backup|process|task|command)\b
    (?!.*\b(?:with|using|via|by)\b)""",
    re.VERBOSE,
)
"""In "Killed the job (§)" the command may be the job."""


def is_credited(command: Clause, lead: list[Clause], sequel: list[Clause]) -> bool:
    """`lead` introduces a block, the nearest clause first, and `sequel` is what is told after."""
    if lead and not _introduces_a_run(lead[0]):
        return False
    if any(map(_casts_doubt, sequel)) or (command.is_block and _shows_a_failure(command)):
        return False
    # After a page's block comes the rest of the story, and after a note's what came of it.
    if command.is_block and command.passage.setting is Cue.WORKED and not command.passage.in_thread:
        return True
    before = command.words.partition("§")[0].removeprefix("but ")
    if _UNDONE.search(before):
        return False
    if _SECOND_THOUGHTS.search(before) or not (command.is_block or _PLAIN_LEAD.fullmatch(before)):
        return False
    told = [command, *sequel]
    # With no word of success after it, a block's introduction has told of one, or nothing has.
    unsaid = 0 if command.is_block else len(told) - 1
    success = next((at for at, clause in enumerate(told) if clause.cue is Cue.WORKED), unsaid)
    return all(
        _is_plain(clause, command)
        if at <= success or clause.sentence == told[success].sentence
        else not _complains(clause)
        for at, clause in enumerate(told)
        if not (clause.is_block or _is_aside(clause))
    )


def _introduces_a_run(lead: Clause) -> bool:
    """A block may as well be the cause, a plan or a quotation, so its label must say otherwise."""
    words = lead.words
    if _DOUBTFUL_INTRODUCTION.search(words) or _UNDONE.search(words):
        return False
    is_label = not words.endswith(".") or re.search(r"\b(?:commands?|following|below)\b", words)
    if not is_label or cues.cue_of(f"{words} §") in (Cue.ACTION, Cue.WORKED):
        return True
    verb = words.partition(" ")[0].removesuffix("e")
    is_order = cues.ACTION.fullmatch(f"{verb}ed")  # "Restart it:"
    return lead.cue is not Cue.FAILED and bool(is_order or _RUN_INTRODUCTION.match(words))


def _shows_a_failure(block: Clause) -> bool:
    changes = (command for command in block.commands if not only_reads(command))
    outputs = (output_of(command, block.passage.text) for command in changes)
    return any(tells_of_a_fault(_ABSENT.sub("", output.lower())) for output in outputs)


def _complains(clause: Clause) -> bool:
    return tells_of_a_fault(_ABSENT.sub("", cues.WORKED.sub("", clause.words)))


def _casts_doubt(later: Clause) -> bool:
    words = later.words
    return bool(_OTHER_CURE.search(words) or _SECOND_THOUGHTS.search(cues.WORKED.sub("", words)))


def _is_aside(clause: Clause) -> bool:
    """A reason, a check, or what people write as they close a ticket."""
    if clause.commands or clause.cue is Cue.WORKED:
        return False
    if _CHECKED.match(clause.words):
        return not _complains(clause)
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
