import gc
import re

from autofix_tui.rules import misreads, redaction, signatures, slots  # noqa: F401
from autofix_tui.rules.patterns import pattern


def test_every_pattern_compiles_though_none_is_compiled_on_import():
    deferred = type(pattern(""))
    found = [each for each in gc.get_objects() if type(each) is deferred]
    assert len([re.compile(each.pattern, each.flags) for each in found]) > 200
