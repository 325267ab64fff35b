"""Mission Control, a thin client of the engine."""

import gc
import os

# Textual paints on a tick. At its usual 60 a second, a key can wait 30 ms for the next one.
os.environ.setdefault("TEXTUAL_FPS", "500")

gc.disable()  # Imports make no garbage, and looking for some slows the first frame.
try:
    from autofix_tui.tui.app import MissionControl
finally:
    gc.enable()

__all__ = ["MissionControl"]
