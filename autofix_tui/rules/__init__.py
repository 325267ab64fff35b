"""Pure functions: signatures, slots, redaction, shell parsing and the command policy."""
