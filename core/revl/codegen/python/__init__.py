"""The Python generator and the rules of a run, for any engine. This is public API."""
