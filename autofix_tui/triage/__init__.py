"""A ticket's life, and the gate."""
