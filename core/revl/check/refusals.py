"""Nodes for legal revl that no target can map, with the reason and a way out."""

from revl import ir
from revl.source import Span

_REASONS = {
    "spawn": (
        "a child component lives on in its parent's process",
        "start the other saga from a host, with a call that cancels it as the inverse",
    ),
    "witnessed method": (
        "its inverse is in the provider's process, which a workflow cannot reach",
        "declare it as an `extern witnessed`, with its `undo`",
    ),
    "witnessed with several scopes": (
        "a call runs on one machine, and each scope may be on another",
        "name one scope",
    ),
    "capability ceiling": (
        "nothing outside the original runtime enforces a ceiling",
        "remove it, and enforce the limit in the host",
    ),
    "local": (
        "its state is on one host, and an engine may run each call on any worker",
        "keep the state where every worker can reach it, and use `effect … undo`",
    ),
    "provides,provide,boot,handoff,route model,carrying,shared": (
        "it wires components together inside one process, which a workflow is not",
        "implement the service as a host, and select only the saga with `--component`",
    ),
    "isolate,intercept": (
        "realms are resolved inside one process, which a workflow is not",
        "bind the service under a second key, and give that key its own host",
    ),
    "subscribe,on,Stream,replay,liveness": (
        "a reactive component never ends, and a saga must",
        "wait for one event with `await signal`; to act on a rollback, use `on abort`",
    ),
    "every,after": (
        "its body runs beside the saga, outside the rollback order",
        "use `sleep`, or a schedule on the engine",
    ),
    "lease": (
        "nothing outside the original runtime enforces a lease",
        "take it from a service with `effect … finally`",
    ),
    "await": (
        "it waits on something in the same process",
        "use `await emit`, `await signal` or `sleep`",
    ),
    "host object": (
        "it lives in one process's memory, which a replay does not have",
        "put the state behind a service",
    ),
    "deferred": (
        "it is queued in one process until a commit",
        "write the step after `commit` instead",
    ),
    "cache": ("a replay would not see the same cache", "cache inside the host"),
    "Secret,Trusted,Untrusted,Retained,endorse,derives,secret": (
        "an engine stores every argument and result in its history",
        "pass a reference, and let the host look up the value",
    ),
    "while,recursion": (
        "pure code must finish, or it would stall the workflow with no rollback",
        "use `for` over a list, or `for (i of range(n))` with `break`",
    ),
    "lambda,function type,function value": (
        "a function cannot be stored in a workflow's history",
        "declare a `fn` and call it, inside `for` if need be",
    ),
    "generics": (
        "each type needs one wire format",
        "declare it once for each type; an undeclared capital letter is a parameter",
    ),
    "recursive type": (
        "checking its values would need recursion",
        "use a flat list, with ids that refer to other items",
    ),
    "nested Opt": (
        "`Some(None)` and `None` are the same `null` on the wire",
        "use a variant with a case for each meaning",
    ),
    "Int32,Bytes,Any,Value,Approval,Async,Delegate": (
        "it has no wire format",
        "use `Int`, `Str`, a record, or an undeclared type name for any JSON",
    ),
    "fn that reaches an extern": (
        "one step would hide crossings, and each needs its own inverse and retries",
        "call the extern from the component, and keep the `fn` pure",
    ),
    "step without a crossing": (
        "only a service method or an extern can change the world or reverse it",
        "call a method or an extern here",
    ),
    "field of an opaque value": (
        "its type is not declared, so nothing checks that the field exists",
        "declare the type, with the fields that the saga reads",
    ),
    "jump or assignment out of an arm": (
        "this arm is part of an expression",
        "make the `match` or `if` a statement of its own",
    ),
    "host body in another file": (
        "output depends on `.revl` sources alone",
        "implement it in the host file, and declare it as a service method",
    ),
    "extern config without a default": (
        "nothing supplies its value",
        "give it a default, or read it in the host",
    ),
    "approval in a loop or parallel": (
        "a repeated decision could open a second gate",
        "ask once, before the loop or the group",
    ),
    "hole": ("it marks code that is still to be written", "fill it in"),
}
_BY_CONSTRUCT = {
    name: reason for names, reason in _REASONS.items() for name in names.split(",")
}


def _reason(construct: str) -> tuple[tuple[str, ...], str | None]:
    why, help = _BY_CONSTRUCT.get(construct, (None, None))
    return (why,) if why else (), help


def refused(construct: str, span: Span) -> ir.Unmapped:
    why, help = _reason(construct)
    return ir.Unmapped(span=span, name=construct, why=why, help=help)


def refused_type(construct: str) -> ir.UnmappedType:
    return ir.UnmappedType(construct, *_reason(construct))


def refused_value(
    construct: str, span: Span, type_: ir.Type | None = None, *chain: str
) -> ir.UnmappedExpression:
    why, help = _reason(construct)
    type_ = type_ or refused_type(construct)
    return ir.UnmappedExpression(
        span=span, name=construct, type=type_, why=(*chain, *why), help=help
    )
