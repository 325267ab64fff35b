"""Tools are data files: typed parameters, a command for each shell, and a probe."""

from autofix_tui.rules.tools.catalogue import Catalogue
from autofix_tui.rules.tools.tool import Recipe, Tool

__all__ = ["Catalogue", "Recipe", "Tool"]
