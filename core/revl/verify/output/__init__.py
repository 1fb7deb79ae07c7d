"""Runs and sweeps as text and as JSON."""
