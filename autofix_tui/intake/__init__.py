"""Turns what comes in, reports and history files, into the domain's records."""
