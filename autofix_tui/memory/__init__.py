"""The log of lessons, and all that is derived from it."""
