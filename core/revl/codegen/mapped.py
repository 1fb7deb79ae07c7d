"""What `Lowering` and the rules of a run can map, on any engine."""

from collections.abc import Iterator

from revl import ir
from revl.codegen.hosts import served_crossings
from revl.ir import Construct
from revl.targets.hooks import Refusal

CONSTRUCTS = frozenset(
    {
        *(Construct.EFFECT, Construct.EMIT, Construct.ATTEMPT, Construct.BEST_EFFORT),
        *(Construct.UNDO, Construct.COMPENSATE, Construct.FINALLY),
        *(Construct.PIVOT, Construct.COMMIT, Construct.FAIL),
        *(Construct.PARALLEL, Construct.PARALLEL_FOR),
        *(Construct.APPROVAL, Construct.SIGNAL, Construct.SLEEP),
        *(Construct.LET, Construct.VAR, Construct.IF, Construct.MATCH, Construct.FOR),
        *(Construct.BREAK, Construct.CONTINUE, Construct.RETURN),
        *(Construct.TRY, Construct.ASSERT, Construct.FUNCTION, Construct.READ),
        *(Construct.LITERAL, Construct.NAME, Construct.TEMPLATE, Construct.BLOCK),
        *(Construct.FIELD, Construct.OPTIONAL_FIELD, Construct.LIST_LITERAL),
        *(Construct.RECORD_LITERAL, Construct.RECORD_UPDATE),
        *(Construct.CASE, Construct.SOME, Construct.NONE),
        *(Construct.AND, Construct.OR, Construct.COALESCE),
        *(Construct.CONDITIONAL, Construct.MATCH_EXPRESSION, Construct.NESTED_PATTERN),
        *(Construct.INT, Construct.FLOAT, Construct.STR, Construct.BOOL),
        *(Construct.UNIT, Construct.LIST, Construct.MAP, Construct.OPT),
        *(Construct.RESULT, Construct.RECORD, Construct.VARIANT, Construct.OPAQUE),
        *(Construct.METHOD, Construct.EXTERN, Construct.HOST_BODY),
        *(Construct.KEY, Construct.IDEMPOTENT, Construct.TIMEOUT),
        *(Construct.VALIDATED, Construct.RETRY, Construct.REQUIRES_APPROVAL),
        *(Construct.ASYNC, Construct.COMMUTATIVE, Construct.CAPABILITIES),
        *(Construct.CONFIG_DEFAULT, Construct.COMPONENT_RESULT, Construct.VERSION),
        *(Construct.ID, Construct.DEADLINE, Construct.ON_COMPENSATED),
        *(Construct.WITNESSED, Construct.HOST_SCOPE, Construct.LOOKUP),
        *(Construct.NO_INVERSE, Construct.ON_ABORT, Construct.PROGRESS),
        *(Construct.RUN, Construct.ATTEMPT_RUN),
        *(Construct.WHERE, Construct.COMPUTED_DURATION),
        *(Construct.COMPONENT_VAR, Construct.COMPONENT_JUMP),
        *(Construct.RUN_ID, Construct.UUID, Construct.NOW),
        *(Construct.STEP_KEY, Construct.FENCED, Construct.SETTLES),
        *(Construct.ATTEMPTS, Construct.RETRY_FOR),
    }
)
"""Each target adds the builtins that it has a spelling for."""


def clashing_hosts(program: ir.Program) -> Iterator[Refusal]:
    served = {crossing.name: crossing for crossing in served_crossings(program)}
    keys = {crossing.key for crossing in program.crossings}
    for crossing in program.crossings:
        first = served[crossing.name]
        if _signature(first) != _signature(crossing):
            why = (
                f"`{crossing.name}` is also declared, differently, at {first.span.at}, "
                "and a worker has one activity of each name"
            )
        elif not crossing.key and crossing.method in keys:
            why = (
                f"`{crossing.name}` is also a key, and the hosts hold one of each name"
            )
        else:
            continue
        help = "rename one of the two, or emit the components apart with `--component`"
        yield Refusal(crossing.construct, crossing.span, why, help)


def _signature(crossing: ir.Crossing) -> object:
    bodies = [(body.backend, body.code) for body in crossing.bodies]
    return [param.type for param in crossing.params], crossing.result, bodies
