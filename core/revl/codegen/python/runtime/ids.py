"""The ids of a recovery and of its calls, which name the run that it rolls back."""

RECOVERS = ":recover:"


def recovery_id(workflow_id: str, run_id: str) -> str:
    return f"{workflow_id}{RECOVERS}{run_id}"


def split_recovery_id(id: str) -> tuple[str, str] | None:
    """The two ids that it was made from. None if it is not a recovery's."""
    workflow_id, is_recovery, run_id = id.rpartition(RECOVERS)
    return (workflow_id, run_id) if is_recovery else None


def split_call_id(id: str) -> tuple[str, str, str]:
    """A `Round.id` as its step, its purpose, and the original run if it names one."""
    own, _, original_run = id.partition("@")
    step, _, purpose = own.partition(":")
    return step, purpose, original_run


def original_id(workflow_id: str, original_run: str) -> str:
    """The id of the workflow whose steps these are, also in a recovery's recovery."""
    if not original_run:
        return workflow_id
    return workflow_id.partition(RECOVERS + original_run)[0]
