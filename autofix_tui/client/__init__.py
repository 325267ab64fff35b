"""How the CLI and Mission Control reach the engine. It is light, so that they start fast."""

from autofix_tui.client.api import Client

__all__ = ["Client"]
