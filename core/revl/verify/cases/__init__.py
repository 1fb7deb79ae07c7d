"""Which failures to inject, and where."""
