"""Finds the other records that one names as the same incident."""

import re

_KEY = r"(?:[A-Z][A-Z0-9]{1,15}-\d{1,9}|(?:INC|PRB)\d{4,12}|[PQ](?=[A-Z]*\d)[A-Z0-9]{6,15})"
_NOT_A_TICKET = re.compile(r"(?:SEV|UTF|ISO|CVE|ORA|SHA|RFC|HTTP|P)-")
_SAME = re.compile(
    rf"""(?<!not[ ])(?<!not[ ]a[ ])(?<!not[ ]the[ ])
        \b(?i:same[ ](?:incident|outage|event)[ ]as|dup(?:licate|e)?[sd]?(?:[ ](?:of|by))?
          |merged[ ](?:in)?to|tracked[ ](?:in|as|under)|child[ ]of|parent(?:[ ]incident)?)
        [: ]+((?:\[?{_KEY}\]?(?:,[ ]|[ ]and[ ])?)+)""",
    re.VERBOSE,
)


def refs_in(text: str) -> list[str]:
    return [ref for ref in re.findall(rf"\b{_KEY}\b", text) if not _NOT_A_TICKET.match(ref)]


def without_refs(text: str) -> str:
    return re.sub(rf"\b(?!{_NOT_A_TICKET.pattern}){_KEY}\b", "", text)


def called_the_same(text: str) -> list[str]:
    """A plain mention, or "same as", may be of an earlier time that the fault came."""
    return [ref for named in _SAME.findall(text) for ref in refs_in(named)]
