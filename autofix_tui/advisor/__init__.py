"""Asks a model for a hypothesis and a proposal, and checks its reply."""
