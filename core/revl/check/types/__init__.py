"""Resolves the types that are written, and infers the rest."""
