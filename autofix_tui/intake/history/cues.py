"""What a clause or a heading says of a command. In a clause, § stands for the command."""

import re
from enum import Enum, auto
from functools import lru_cache


class Cue(Enum):
    NOT_RUN = auto()
    """Proposed, warned against, or the cause of the fault."""
    CHECK = auto()
    FAILED = auto()
    WORKED = auto()
    ACTION = auto()
    """Something was done, and this does not say what came of it."""


def any_of(pattern: str) -> re.Pattern[str]:
    """Whole words. A space counts, except around ` | ` and at the start of a line."""
    joined = re.sub(r"\n *", "", re.sub(r"\s+\| ", "|", pattern))
    return re.compile(rf"(?<!\w)(?:{joined})(?!\w)")


NOT = r"(?:not|never|(?:did|does|do|has|have|had|was|were|is|would|could|wo|ca)n'?t)"
_SYMPTOM = r"(?:errors?|problem|issue|fault|alerts?|timeouts?|outage|incident|oom|leak|\d+s)"
WARNING = any_of(
    r"""(?:do not|don'?t|never|must not|should not|shouldn'?t|not to)(?: ever| just| simply)?
      [ ](?:run|use|try|set|do|call|execute|restart|delete|remove|reach|be tempted|§)
    | avoid(?: \w+ing)? § | avoid (?:this|the following) | (?:instead of|rather than)(?: \w+)? §
    | (?:nobody|no one) should | no need to | not § | to (?:undo|revert) (?:it|this|that)
    | ^\W*to (?:undo|revert|roll ?back|roll (?:it|this) back)(?=\W*(?:run\W*)?(?:§|$))
    | §(?: \w+){0,2} (?:(?:must|should) (?:not|never)|is (?:unsafe|dangerous|forbidden|not to))"""
)
DISOWNED = any_of(
    rf"""{NOT} (?:yet |been |actually |ever |to )*
      (?:run|ran|tried|executed|applied|needed|approved|necessary)
    | {NOT} (?:do|try|use|apply|execute) (?:it|this|that|so) | (?:nobody|no one) (?:ran|should)
    | (?:decided|advised|voted|argued) (?:against|not to) | ruled (?:it |that |this )?out | vetoed
    | (?:it|that|this|which|idea|§) was (?:rejected|dropped|declined|abandoned|skipped)
    | (?:rejected|declined) (?:it|that|this|§) | untested | too risky | held off
    | (?:awaiting|pending|waiting for) approval | (?:we|i) (?:did not|didn'?t)\W*$"""
)
_PROPOSED = any_of(
    r"""(?:could|should|would|might|may|can|will|shall|\w+'ll|must|needs? to|going to|about to
      |want(?:s|ed)? to|plan(?:s|ned|ning)?|maybe|perhaps|if|please|let'?s|try|without|next time
      |next steps?|todo|in (?:the )?future|tempt\w+|almost|nearly|options?|idea|asked|scheduled
      |usually|normally|last time|says? to)\b.{0,120}§
    | propos\w+ | suggest\w+ | consider(?:ed|ing)? | recommend\w* | discussed | thought about
    | floated | advised
    | §(?: \w+)? (?:could|should|would|might|may|will|tomorrow|tonight)
    | caused by.{0,80}§ | §.{0,40} (?:caused|triggered|broke|took down) | by (?:mistake|accident)
    | accidentally | mistakenly
    | (?:beg[au]n|started|broke|appeared|happened) (?:\w+ )?(?:when|after).{0,80}§"""
)
TAKEN_UP = any_of(r"(?<!not )(?<!never )(?<!nobody )(?<!no one )(?:ran|did|tried) (?:it|that|so)")
RELAPSE = any_of(
    rf"""{NOT} (?:really |actually |fully |seem to )?(?:help|work|fix|resolve|solve|cure|clear
      |last|hold|recover|change|improve|stop|stick|make a|do any|bring|enough|free)(?:e?d)?
    | no (?:\w+ )?(?:effect|change|difference|use|better|luck|help|improvement|good|joy|avail)
    | (?:changed|did|fixed|solved|achieved|freed) nothing | nothing (?:changed|happened)
    | (?:got|get) \w+ nowhere | worse | (?:un|not )success\w* | ineffective | useless | in vain
    | without (?:success|effect|luck) | neither (?:helped|worked) | persist(?:s|ed) | recurred
    | keeps (?:grow|fail|crash|ris|climb)ing | kept (?:grow|fail|crash|ris|climb)ing
    | reappear\w+ | briefly | unchanged | spoke too soon | went (?:\w+ )?back up
    | same (?:error|problem|result|failure)
    | (?:{_SYMPTOM}|it|they) (?:
      (?:came|comes?|were|was|are|is) back(?! (?:up|online|to|in service|healthy|clean))
      |return(?:s|ed)?(?! (?:to|200|ok))|continued?s?|remain(?:s|ed)?(?! (?:healthy|stable|up)))
    | (?:fail|crash|die|hang|hung|fill|fir|broke|down|full|stuck|climb)\w*(?: up)? (?:again|too)
    | still (?:\w+ing|down|broken|full|stuck|slow|fails?|the same|there|no|not|get|see|red|at
      |\d+s?|times?|returns?)
    | (?:only|just) (?:bought|helped|lasted|held|worked|hid\w*|mask\w+)
    | (?:helped|worked|held|lasted|bought us) (?:only |for |a |couple of |about )*\w+
      [ ](?:minutes?|min|seconds)
    | (?:§|it|that|this|which|alone|attempt|also)(?: (?!had|the|an? )\w+)?
      [ ](?:failed|fails|errored|timed out|hung)
    | ^\W*failed\W*$ | (?:result|outcome)\W+fail\w* | ❌"""
)
WORKED = any_of(
    rf"""fixed | fixes it | resolved | solved | cured | recover(?:ed|s) | work(?:ed|s) | helped
    | did (?:it|the trick) | (?:the|real|actual) (?:fix|solution|cure) | mitigated | sorted
    | ^\W*(?:fix|solution|resolution|workaround)(?=:| was)
    | succe(?:eded|ss|ssful) | healthy | stable
    | all (?:ready|good|green|clear) | working (?:again|now) | no more errors | no longer \w+ | ✅
    | (?:work|up|ok|fine|green|flow\w*|print\w*|log in|connect|serving|reachable) again
    | (?:back|returned|returns) (?:to normal|up|online|in service) | brought (?:\w+ ){{1,3}}back
    | put (?:it|things) right | incident (?:is |was )?(?:closed|over)
    | (?:cleared|ended|stopped) (?:it|the {_SYMPTOM})
    | (?:{_SYMPTOM}|alarms?) (?:\w+ )?(?:stop|clear|cease|gone|went away|disappear)\w*
    | (?:service|traffic|access) (?:\w+ )?restored | restored (?:service|traffic|access)"""
)
_HEDGE = any_of(rf"{NOT} | if | whether | should | hopefully | might | may | will")
BY_ITSELF = any_of(
    r"by itself | on (?:its|their) own | by themselves | (?:self|auto)-?(?:resolved|healed)"
)
_CHECK = any_of(
    r"""(?:check|verif|confirm|inspect|look|diagnos|test|monitor|watch|validat|reproduc|investigat)
      (?:s|e|es|y|ies|ied|ed|ing)?(?: (?!and|then|ran|fixed)[\w'-]+){0,8}\W{0,3}§
    | §(?: \w+)? (?:show|report|list|confirm|reveal|sa[iy]|indicat)(?:s|ed|d)? | output of §"""
)
ACTION = any_of(
    r"""(?:re-?)?ran | runs | running § | tried | tries | executed | used | issued | applied
    | (?:restart|reboot|reload|(?:re)?deploy|(?:re)?install|add|roll|kill|clear|flush|patch|ship
      |revert|start|stop|repair|correct|switch|drain|extend|renew|bump|drop|edit|lower|swap)(?:p?ed|s)
    | (?:rais|delet|remov|increas|scal|upgrad|updat|replac|chang|restor|disabl|enabl|resiz|recreat
      |bounc|mov|purg|rotat|releas|merg|fre)e[ds]
    | did § | failed over | rollback | rebuilt | grew | reset
    | ^\W*(?:raising|restarting|deploying|rolling|deleting|rebooting|set)"""
)
TRIED = any_of(r"tried | tries | trying | attempt\w* | at first | initially")
ONSET = any_of(
    rf"""alerts? fire[sd]? | paged | (?:{_SYMPTOM}|failures?) (?:begin|began|start|spike)\w*
    | (?:goes|went) down | (?:starts?|started|begins?|began) (?:fail|crash|tim)\w+"""
)
CAUSE = any_of(r"root cause | caused by | the cause | cause(?=:) | due to | because | turned out")
TENTATIVE = any_of(
    r"""attempt\w* | tried | planned | possible | potential | suggested | options? | ^if
    | next time"""
)
"""Under such a heading, a fix is not known to have worked."""

_HEADINGS = {
    Cue.FAILED: any_of(
        rf"""{NOT} (?:work|help|fix) | failed (?:attempt|fix|mitigat|remed|recover|workaround)\w*
        | what failed to | dead ends? | unsuccessful"""
    ),
    Cue.NOT_RUN: any_of(
        r"""do not | don'?ts? | never | avoid | not to do | warnings? | pitfalls? | danger\w*
        | action items? | follow[- ]?ups? | next steps? | prevent\w* | lessons? | to-?dos? | future
        | propos\w+ | considered | rejected | not run | recommendations? | corrective actions?
        | ^roll ?back(?: plan| procedure| steps)?$ | ^undo\w* | back-?out | escalat\w+ | reproduc\w+
        | prerequisites? | references? | trigger | long[- ]term
        | ^rolling (?:it|this) back | deprecated | obsolete"""
    ),
    Cue.CHECK: any_of(
        r"""diagnos\w+ | verif\w+ | check\w* | confirm\w* | validat\w+ | investigat\w+ | triage
        | detect\w+ | causes? | ^why"""
    ),
    Cue.WORKED: any_of(
        r"""fix(?:es|ed|ing)? | resol\w+ | solution | remed\w+ | mitigat\w+ | recover\w*
        | workaround | what worked | repair | cure"""
    ),
    Cue.ACTION: any_of(r"steps? | procedure | instructions | what to do | actions?"),
}


@lru_cache(maxsize=4096)
def cue_of(clause: str) -> Cue | None:
    """`clause` is in lower case."""
    if WARNING.search(clause) or DISOWNED.search(clause) or _PROPOSED.search(clause):
        return Cue.NOT_RUN
    if RELAPSE.search(clause):
        return Cue.FAILED
    if is_check(clause):
        return Cue.CHECK
    if WORKED.search(clause):
        return None if _HEDGE.search(clause) or "?" in clause else Cue.WORKED
    return Cue.ACTION if ACTION.search(clause) else None


def is_check(clause: str) -> bool:
    return bool(_CHECK.search(clause))


def cue_of_heading(heading: str) -> Cue | None:
    words = heading.lower().replace("’", "'").strip(" :")
    if re.search(r"\band (?:fix|resol|remed|mitigat|recover)", words):
        return Cue.ACTION
    return next((cue for cue, pattern in _HEADINGS.items() if pattern.search(words)), None)
