"""The engine's process, and its API."""
