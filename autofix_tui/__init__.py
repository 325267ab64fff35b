"""A terminal Mission Control that remembers how faults were fixed, and fixes them again."""

__version__ = "0.1.0"
