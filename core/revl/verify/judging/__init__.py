"""Deciding whether a case kept the promise."""
