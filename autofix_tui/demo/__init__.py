"""`autofix demo`: Mission Control and the ordinary engine, on a throwaway fleet with real faults.

`front` is what the newcomer starts. It starts the `stage`, a process that owns the `hosts` and the
engine and runs the `story`. The two meet only in the engine's tickets, from which `hints` are made.
"""
