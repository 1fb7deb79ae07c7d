"""Running one case, on the interpreter or on an engine."""
