"""Gives each expression its type."""
