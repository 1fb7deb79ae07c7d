"""A generated worker in a child process, run against a `World`. This is public API.

An engine's plugin builds its `revl_engine` from these. Import each from its own module.
"""
