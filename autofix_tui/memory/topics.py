"""Ties together imported records that tell of one service and one error code.

A pager's export has the alert and no fix; a postmortem has the fix in other words. Neither agrees
with the other, but whoever matches one wants what the other knows. Such records only suggest.
"""

from itertools import product

from autofix_tui.rules.signatures.prose import CODE, names_in

MOST_TOPICS = 12


def topics_of(signature: str) -> tuple[str, ...]:
    pairs = product(
        sorted(names_in(signature)),
        sorted({code.removesuffix("s") for code in CODE.findall(signature)}),
    )
    return tuple(f"{name} {code}" for name, code in pairs)[:MOST_TOPICS]
