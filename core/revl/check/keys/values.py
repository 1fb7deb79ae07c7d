"""Symbolic values. Two that are the same object are equal in every run."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, assert_never, cast

from revl import ir

ANY_INPUT = -1
INLINED_PARTS = 100_000
"""Past this many, in one program, a call of a `fn` is known only by its arguments."""
_INPUT_BITS = 256
_MOST_PIECES = 32
_MOST_UPDATES = 16


class Value:
    def __init__(self, operator: Hashable, parts: Sequence[Value] = ()) -> None:
        self.operator, self.parts = operator, parts
        self.loops = 0
        """A bit for each enclosing loop that it can change with, outermost first."""
        self.inputs = 0
        """A bit for each config field or reply that it depends on. Some share a bit."""
        self.is_constant = False
        self.fields: dict[str, Value] = {}
        self.config_paths = 0
        """A bit for each config field, or field of one, that it is computed from."""
        self.is_config_path = False
        self.is_run_specific = False
        """It depends on a forward's reply, a signal, `uuid()` or `run_id()`."""
        for part in parts:
            self.config_paths |= part.config_paths
            self.is_run_specific |= part.is_run_specific
            self.loops |= part.loops
            self.inputs |= part.inputs

    def inherit_origin(self, *sources: Value) -> Value:
        """Make it differ between two runs only where one of `sources` does."""
        combined = Value("origin", sources)
        self.config_paths = combined.config_paths
        self.is_run_specific = combined.is_run_specific
        return self


class Values:
    def __init__(self) -> None:
        self.bound: dict[ir.Binding, Value] = {}
        self.loops = 0
        """The bits of all the loops around the code that is being read."""
        self._made: dict[tuple[Hashable, ...], Value] = {}
        self._inputs: dict[Hashable, int] = {}
        self._calls: dict[tuple[Hashable, ...], Value] = {}
        self._summaries: dict[ir.Function, tuple[set[ir.Binding], int]] = {}
        self._inlined = 0
        self._config_path_count = 0

    def make(self, operator: Hashable, *parts: Value) -> Value:
        key = (operator, *parts)
        if key not in self._made:
            self._made[key] = Value(operator, parts)
        return self._made[key]

    def constant(self, value: Hashable) -> Value:
        made = self.make((type(value), value))
        made.is_constant = True
        return made

    def unknown(self, source: Hashable | None = None) -> Value:
        """A value that equals no other. With no source, it may depend on anything."""
        value = Value("unknown")
        value.loops, value.inputs = self.loops, ANY_INPUT
        if source is not None:
            index = self._inputs.setdefault(source, len(self._inputs))
            value.inputs = 1 << index % _INPUT_BITS
            value.is_run_specific = True
        return value

    def create_config(self, component: ir.Component) -> Value:
        """The input of a run of `component`."""
        fields, self._config_path_count = {}, 0
        for field in component.config_fields:
            fields[field.name] = value = self.unknown((component, field.name))
            self._mark_config_path(value)
        return self.record(fields)

    def _mark_config_path(self, value: Value) -> None:
        value.config_paths = 1 << self._config_path_count % _INPUT_BITS
        value.is_config_path, value.is_run_specific = True, False
        self._config_path_count += 1

    def item(self, items: Value, loop: int) -> Value:
        """Two loops over one list, equally deep, have the same items."""
        value = self.make(("item", loop), items)
        value.loops |= loop
        value.config_paths = 0  # Two different lists can have an item in common.
        value.inputs |= self.unknown(value).inputs
        return value

    def record(self, fields: dict[str, Value], *base: Value) -> Value:
        names = tuple(sorted(fields))
        value = self.make(("record", names), *(fields[name] for name in names), *base)
        value.fields = fields
        return value

    def field(self, record: Value, name: str) -> Value:
        for _ in range(_MOST_UPDATES):
            if name in record.fields:
                return record.fields[name]
            if not 0 < len(record.fields) < len(record.parts):
                break
            record = record.parts[-1]
        value = self.make(("field", name), record)
        if record.is_config_path and not value.is_config_path:
            self._mark_config_path(value)
        return value

    def case(self, value: Value) -> Value:
        """Which case it is of its variant or `Result`."""
        return (
            value.parts[0] if value.operator == "case" else self.make("case of", value)
        )

    def bind(self, pattern: ir.Pattern, subject: Value, type_: ir.Type) -> None:
        if pattern.binding:
            for holder, case in pattern.get_tests(type_):
                subject = self.get_payload(subject, holder, case)
            self.bound[pattern.binding] = subject

    def get_payload(self, subject: Value, type_: ir.Type, case: str) -> Value:
        if isinstance(type_, ir.OptType):
            return subject
        if subject.operator == "case":
            return subject.parts[-1]
        return self.make(("payload", case), subject)

    def each(self, expressions: Iterable[ir.Expression]) -> tuple[Value, ...]:
        return tuple(map(self.of, expressions))

    def of(self, node: ir.Expression) -> Value:
        match node:
            case ir.Literal():
                return self.constant(node.value)
            case ir.Name():
                return self.bound.get(node.binding) or self.unknown()
            case ir.Field():
                return self.field(self.of(node.target), node.name)
            case ir.Template():
                return self._text(
                    self.constant(piece) if isinstance(piece, str) else self.of(piece)
                    for piece in node.pieces
                )
            case ir.ListOf():
                return self.make("list", *self.each(node.items))
            case ir.RecordOf():
                fields = {name: self.of(value) for name, value in node.fields}
                return self.record(fields, *self.each([node.base] if node.base else []))
            case ir.CaseOf():
                payload = self.each([node.payload] if node.payload else [])
                return self.make("case", self.constant(node.name), *payload)
            case ir.Some():
                return self.of(node.value)
            case ir.Apply():
                return self._applied(node.builtin.name, self.each(node.args))
            case ir.ShortCircuit():
                return self.make(
                    str(node.operator), *self.each((node.left, node.right))
                )
            case ir.Conditional():
                return self._chosen(
                    *self.each((node.condition, node.then, node.otherwise))
                )
            case ir.Match():
                subject = self.of(node.subject)
                for pattern, _ in node.arms:
                    self.bind(pattern, subject, node.subject.type)
                cases = tuple(pattern.cases for pattern, _ in node.arms)
                return self.make(
                    ("match", cases), subject, *self.each(v for _, v in node.arms)
                )
            case ir.Block():
                return self._after(node.body, node.value) or self._opaque(node)
            case ir.Invoke():
                return self._called(node.function, self.each(node.args))
            case ir.Read():
                # Two runs that read with equal arguments can get equal replies.
                reply = self.unknown(node.call.crossing)
                return reply.inherit_origin(*self.each(node.call.args))
            case ir.Recorded():
                is_fixed = node.kind is ir.Construct.RUN_ID
                recorded = self.make("run id") if is_fixed else self.unknown(node.kind)
                recorded.is_run_specific = node.kind is not ir.Construct.NOW
                return recorded
            case ir.Kept() | ir.UnmappedExpression():
                return self.unknown()
            case _:
                assert_never(node)

    def _opaque(self, block: ir.Block) -> Value:
        if any(isinstance(part, ir.Read | ir.Recorded) for part in ir.walk(block)):
            return self.unknown()
        names = (part for part in ir.walk(block) if isinstance(part, ir.Name))
        outer = (self.bound.get(name.binding) for name in names)
        return self.make(block, *filter(None, outer))

    def _chosen(self, condition: Value, then: Value, otherwise: Value) -> Value:
        if then is otherwise or condition is self.constant(True):
            return then
        return (
            otherwise
            if condition.is_constant
            else self.make("if", condition, then, otherwise)
        )

    def _applied(self, name: str, args: tuple[Value, ...]) -> Value:
        if name == "Int.widen":
            return (
                self.constant(float(literal(args[0])))
                if args[0].is_constant
                else args[0]
            )
        if name in ("Str.+", "Str.concat"):
            return self._text(args)
        if name == "Int.to_str" and args[0].is_constant:
            return self.constant(str(literal(args[0])))
        return self.make(name, *args)

    def _text(self, values: Iterable[Value]) -> Value:
        """One form for a string, however its templates and `+` are nested."""
        pieces: list[Value] = []
        for value in values:
            is_flat = value.operator == "text" and len(value.parts) <= _MOST_PIECES
            for piece in value.parts if is_flat else (value,):
                if pieces and _is_short_text(piece) and _is_short_text(pieces[-1]):
                    pieces[-1] = self.constant(literal(pieces[-1]) + literal(piece))
                elif piece is not self.constant(""):
                    pieces.append(piece)
        if len(pieces) < 2:
            return pieces[0] if pieces else self.constant("")
        return self.make("text", *pieces)

    def _called(self, function: ir.Function, args: tuple[Value, ...]) -> Value:
        if function not in self._summaries:
            size = sum(1 for _ in ir.walk(*function.body))
            self._summaries[function] = ir.names_used(*function.body), size
        used, size = self._summaries[function]
        given = {
            p: arg for p, arg in zip(function.params, args, strict=True) if p in used
        }
        key = (function, *given.values())
        if key not in self._calls:
            self._inlined += size
            last, value = function.body[-1] if function.body else None, None
            if (
                isinstance(last, ir.Return)
                and last.value
                and self._inlined <= INLINED_PARTS
            ):
                self.bound.update(given)
                value = self._after(function.body[:-1], last.value)
            self._calls[key] = value or self.make(function, *given.values())
        return self._calls[key]

    def _after(self, body: Sequence[ir.Step], last: ir.Expression) -> Value | None:
        """The value of `last`, if the statements before it run straight through."""
        if not all(isinstance(step, ir.Let | ir.Assign | ir.Assert) for step in body):
            return None
        for step in body:
            if isinstance(step, ir.Let | ir.Assign) and step.binding:
                self.bound[step.binding] = self.of(step.value)
        return self.of(last)


def literal(constant: Value) -> Any:
    return cast(tuple[type, Any], constant.operator)[1]


def _is_short_text(value: Value) -> bool:
    """Joining long ones could double their length at each line."""
    return value.is_constant and len(str(literal(value))) < 200
