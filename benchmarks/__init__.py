"""Ratios from interleaved runs. No test depends on a timing."""
