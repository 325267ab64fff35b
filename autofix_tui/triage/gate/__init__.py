"""Deciding between running and asking."""
