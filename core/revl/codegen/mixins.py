"""A runtime's `Saga` is made of one class for each kind of step, each in a module."""

_METHODS = {
    "Actions": "call attempt best_effort pivot witnessed on_abort commit read",
    "Groups": "group each_grouped parallel_for_grouped",
    "Loops": "each parallel parallel_for",
    "Recorded": "run_id uuid now",
    "SubSagas": "run attempt_run",
    "Waits": "sleep signal approval",
}


def mixins(used: set[str]) -> list[str]:
    """The classes that `Saga` needs, if generated code calls the methods in `used`."""
    names = [name for name, methods in _METHODS.items() if used & {*methods.split()}]
    included = ("Actions", "Loops") if "Groups" in names else ()
    return [name for name in names if name not in included]
