"""Teaching memory, correcting it, and moving lessons in and out."""
