"""What Grove's documentation shows a way to write, and why the rest is refused."""

from revl.ir import BUILTINS, Construct

ALLOWLIST: frozenset[str] = frozenset(
    {
        # Nodes, edges and paired activities
        Construct.EFFECT,
        Construct.EMIT,
        Construct.UNDO,
        Construct.COMPENSATE,
        Construct.PARALLEL,
        Construct.ON_ABORT,
        Construct.NO_INVERSE,
        Construct.RUN,
        Construct.METHOD,
        Construct.EXTERN,
        Construct.VERSION,
        Construct.ON_COMPENSATED,
        # Values: a literal or a path
        Construct.LITERAL,
        Construct.NAME,
        Construct.FIELD,
        Construct.OPTIONAL_FIELD,
        Construct.RECORD_LITERAL,
        Construct.SOME,
        # Types, whose values only pass through
        Construct.INT,
        Construct.FLOAT,
        Construct.STR,
        Construct.BOOL,
        Construct.UNIT,
        Construct.LIST,
        Construct.MAP,
        Construct.OPT,
        Construct.RESULT,
        Construct.RECORD,
        Construct.VARIANT,
        Construct.OPAQUE,
        # Listed in the companion file, and declared as limits
        Construct.KEY,
        Construct.CONFIG_DEFAULT,
        Construct.HOST_BODY,
        # Without effect at run time
        Construct.IDEMPOTENT,
        Construct.ASYNC,
        Construct.COMMUTATIVE,
        Construct.CAPABILITIES,
    }
)

_NOT_SHOWN: dict[str, tuple[str, ...]] = {
    "branches": (
        Construct.IF,
        Construct.MATCH,
        Construct.CONDITIONAL,
        Construct.MATCH_EXPRESSION,
        Construct.NESTED_PATTERN,
        Construct.BLOCK,
    ),
    "loops": (
        Construct.FOR,
        Construct.PARALLEL_FOR,
        Construct.BREAK,
        Construct.CONTINUE,
        Construct.COMPONENT_JUMP,
    ),
    "variables": (Construct.LET, Construct.VAR, Construct.COMPONENT_VAR),
    "functions": (Construct.FUNCTION, Construct.TRY, Construct.ASSERT),
    "operators, conversions or builtins": (
        Construct.AND,
        Construct.OR,
        Construct.COALESCE,
        Construct.TEMPLATE,
        *BUILTINS,
    ),
    "way to write such a value, only to pass one on": (
        Construct.LIST_LITERAL,
        Construct.RECORD_UPDATE,
        Construct.CASE,
        Construct.NONE,
    ),
    "call inside a value": (Construct.READ,),
    "way to go on after a node fails": (
        Construct.ATTEMPT,
        Construct.BEST_EFFORT,
        Construct.ATTEMPT_RUN,
        Construct.LOOKUP,
    ),
    "way to fail a workflow, except that a node fails": (Construct.FAIL,),
    "point of no return": (Construct.COMMIT, Construct.PIVOT),
    "compensation that also runs on success": (Construct.FINALLY,),
    "way to wait for a person or an event": (
        Construct.APPROVAL,
        Construct.REQUIRES_APPROVAL,
        Construct.SIGNAL,
        Construct.WHERE,
    ),
    "timers": (
        Construct.SLEEP,
        Construct.TIMEOUT,
        Construct.DEADLINE,
        Construct.COMPUTED_DURATION,
        Construct.SETTLES,
    ),
    "retries": (Construct.ATTEMPTS, Construct.RETRY_FOR),
    "id of a step that a service could see": (Construct.STEP_KEY, Construct.FENCED),
    "clock, random value or id of a run": (
        Construct.NOW,
        Construct.UUID,
        Construct.RUN_ID,
        Construct.ID,
    ),
    "status that a running workflow could publish": (Construct.PROGRESS,),
    "compensation that depends on a node's reply": (Construct.WITNESSED,),
    "way to choose the machine that runs an activity": (Construct.HOST_SCOPE,),
    "way to check a reply and ask again": (Construct.VALIDATED, Construct.RETRY),
    "result of a workflow that succeeds": (
        Construct.RETURN,
        Construct.COMPONENT_RESULT,
    ),
}


def not_shown(what: str) -> str:
    return f"Grove's documentation shows no {what}"


REASONS = {
    construct: not_shown(what)
    for what, constructs in _NOT_SHOWN.items()
    for construct in constructs
}
