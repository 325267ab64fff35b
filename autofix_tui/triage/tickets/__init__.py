"""A ticket's moves, the queue for triage, and what people see of tickets and do with them."""
