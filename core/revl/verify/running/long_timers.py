"""Changing a program's timers, so that on a real engine only the sweep ends them.

A `within 20ms` would otherwise race the stand-in that answers it, and `every 1h` would
keep the sweep waiting.
"""

from typing import Any

import attrs

from revl import ir

LEAST_WAIT_MS, LEAST_TIMEOUT_MS = 3_600_000, 5_000
LONGEST_SETTLES_MS = 5_000
LONGEST_PAUSE_MS = 16_000
"""Any longer pause gives the same first round of one attempt."""


def with_long_timers(program: ir.Program) -> ir.Program:
    done: dict[ir.Node, ir.Node] = {}

    def field(name: str, value: Any) -> Any:
        if name == "timeout_ms":
            return max(value, LEAST_TIMEOUT_MS)
        if isinstance(value, ir.Evidence):
            return _evidence(value)
        if type(value) is tuple:
            return tuple(field(name, item) for item in value)
        # A function has no timer, and a crossing must stay one node for all its calls.
        if not isinstance(value, ir.Node) or isinstance(value, ir.Function):
            return value
        if value not in done:
            kind: Any = type(value)
            names = attrs.fields_dict(kind)
            node = kind(**{name: field(name, getattr(value, name)) for name in names})
            if isinstance(node, ir.Duration):
                node = _duration(node, is_deadline=name == "deadline")
            done[value] = node
        return done[value]

    components = field("components", program.components)
    return ir.Program(source=program.source, components=components)


def _evidence(evidence: ir.Evidence) -> ir.Evidence:
    window, every, settles = evidence.window_ms, evidence.every_ms, evidence.settles_ms
    return evidence._replace(
        window_ms=window and max(window, LEAST_WAIT_MS),
        every_ms=every and min(every, LONGEST_PAUSE_MS),
        settles_ms=settles and min(settles, LONGEST_SETTLES_MS),
    )


def _duration(duration: ir.Duration, *, is_deadline: bool) -> ir.Duration:
    """A computed one still faults when it is too long, and a deadline can be over."""
    span = duration.span
    if not (duration.times and duration.ms):
        ms = max(duration.ms, LEAST_WAIT_MS)
        return ir.Duration(span=span, ms=ms, times=duration.times)
    binding = ir.Binding(span=span, name="amount", type=ir.INT)
    given = ir.Name(span=span, type=ir.INT, binding=binding)

    def below(limit: int, then: int, otherwise: ir.Expression) -> ir.Expression:
        bound, value = (
            ir.Literal(span=span, type=ir.INT, value=n) for n in (limit, then)
        )
        less = ir.BUILTINS["Int.<"]
        test = ir.Apply(span=span, type=ir.BOOL, builtin=less, args=(given, bound))
        return ir.Conditional(
            span=span, type=ir.INT, condition=test, then=value, otherwise=otherwise
        )

    least = -(-LEAST_WAIT_MS // duration.ms)
    amount = below(least, least, given)
    times = ir.Block(
        span=span,
        type=ir.INT,
        body=(ir.Let(span=span, binding=binding, value=duration.times),),
        value=below(1, 0, amount) if is_deadline else amount,
    )
    return ir.Duration(span=span, ms=duration.ms, times=times)
