"""Regular expressions that are compiled when first used.

Compiling them all on import would add a tenth of a second to the engine's start.
"""

import re
from typing import cast


class _Deferred:
    def __init__(self, source: str, flags: int) -> None:
        self.pattern, self.flags = source, flags

    def __getattr__(self, name: str) -> object:
        method = getattr(re.compile(self.pattern, self.flags), name)
        setattr(self, name, method)
        return method


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Call its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[str], _Deferred(source, flags))
