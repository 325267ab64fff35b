"""Tools are data files: typed parameters, a command for each shell, and a probe."""

from autofix_tui.rules.tools.catalogue import NO_FIX, Catalogue
from autofix_tui.rules.tools.tool import HYPOTHESIS, Recipe

__all__ = ["HYPOTHESIS", "NO_FIX", "Catalogue", "Recipe"]
