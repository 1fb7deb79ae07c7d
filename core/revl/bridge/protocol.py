"""The names by which a generated workflow is reached, in either language."""

STATUS = "revl:status"
DECIDE = "revl:decide"
RETRY = "revl:retry"
DISMISS = "revl:dismiss"
RESOLVE = "revl:resolve"
SKIP = "revl:skip"
