"""The state of checking one body: its scope, its place, and what it has met so far."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from revl import ir, limits
from revl.check.declarations.catalogue import (
    AnyDeclared,
    Catalogue,
    CheckedComponent,
    Release,
)
from revl.check.declarations.modules import Module
from revl.check.declarations.signatures import Callee
from revl.check.problems import INVALID, invalid
from revl.check.refusals import refused_value
from revl.check.types.inference import Inference, unwrapped
from revl.diagnostics import Label
from revl.source import Span
from revl.syntax import tree
from revl.syntax.hints import HINTS


class Place(NamedTuple):
    """Where the checker is, as far as that decides what is legal."""

    module: Module
    names: ChainMap[str, ir.Binding]
    keys: dict[str, AnyDeclared | None]
    """The service under each `requires` key. None if it is refused or in error."""
    body: Literal["component", "function", "handler"]
    result: ir.Type = ir.UNIT
    steps_allowed: bool = False
    nesting: int = 0
    in_loop: bool = False
    can_jump: bool = False
    """Whether `break` reaches its loop without leaving an expression."""
    outside_parallel: ChainMap[str, ir.Binding] | None = None
    """Inside a parallel branch or iteration, the names from outside it."""
    jump_leaves: Literal["branch", "iteration", "yielding iteration"] | None = None
    """What runs in parallel that a `break` or `continue` here would leave."""
    pure: Literal["`where`", "`deadline`", "`id`"] | None = None
    """Inside a part of a component that cannot leave the workflow, its keyword."""
    in_arguments: bool = False
    inverse: str | None = None
    """Inside an inverse, its keyword."""
    enclosing: ChainMap[str, ir.Binding] | None = None
    """The scope of the arm or setup block around this. It assigns only its own."""
    payload: ir.Binding | None = None
    """Inside `where`, the signal."""
    component: tree.Component | None = None
    extern: tree.Extern | None = None
    """Inside an inverse that an extern declares, that extern."""

    @property
    def in_parallel(self) -> bool:
        return self.outside_parallel is not None

    @property
    def may_emit(self) -> bool:
        """Whether this is inside an inverse that may call an emission."""
        return self.inverse in ("compensate", "on abort")


class Context(ABC):
    def __init__(
        self, catalogue: Catalogue, place: Place, inference: Inference
    ) -> None:
        self.catalogue, self.place, self.inference = catalogue, place, inference
        self.problems = catalogue.problems
        self.error = self.problems.error
        self.depth = self.deepest = 0
        self.reaches: dict[tuple[str, bool], Callee] = {}
        self.free_reads: list[ir.Read] = []
        """The reads of methods outside any step's arguments."""
        self.lets: dict[ir.Binding, Span] = {}
        """The keyword of each `let`, for the help that makes it a `var`."""
        self.handles: dict[ir.Binding, Release] = {}
        self.approvals: dict[ir.Binding, str] = {}
        self.gates: dict[str, Span] = {}
        """The gates that some path to here has passed."""
        self.signals: dict[str, ir.Signal] = {}
        self.kept: dict[str, ir.Binding] = {}
        self.inverse_results: dict[str, ir.Type] = {}
        self.statement_value: tree.Statement | None = None
        """The last statement, or value of a `let`, that could have been a step."""
        self.callees: list[CheckedComponent] = []
        self.ordinal = self.site = 0
        """The last ones given. Code that is left out hands its own back."""

    @abstractmethod
    def infer(
        self, written: tree.Expression, hint: ir.Type | None = None
    ) -> ir.Expression:
        """The expression with its own type. `hint` settles what that leaves open."""

    @abstractmethod
    def steps(self, statements: Sequence[tree.Statement]) -> tuple[ir.Step, ...]:
        """The statements, binding their names in the current scope."""

    def check(
        self, written: tree.Expression, wanted: ir.Type, *why: str | Label
    ) -> ir.Expression:
        return self.fit(self.infer(written, wanted), wanted, *why)

    def fit(
        self, value: ir.Expression, wanted: ir.Type, *why: str | Label
    ) -> ir.Expression:
        if converted := self.inference.convert(value, wanted):
            return converted
        found, wanted = (
            self.inference.resolve(value.type),
            self.inference.resolve(wanted),
        )
        code = "T1"
        if isinstance(value, ir.RecordOf) and isinstance(
            unwrapped(wanted), ir.OpaqueType
        ):
            code = "T-UNRESOLVED"
        message = f"expected `{ir.type_name(wanted)}`, found `{ir.type_name(found)}`"
        self.error(code, value.span, message, _how_to_convert(found, wanted), *why)
        return invalid(value.span)

    def joined(
        self, values: Sequence[ir.Expression], hint: ir.Type | None
    ) -> tuple[ir.Type, list[ir.Expression]]:
        """Alternatives or list items, all converted to one type."""
        if hint and not isinstance(hint, ir.UnmappedType):
            converted = [self.inference.convert(value, hint) for value in values]
            if all(converted):
                return hint, list(filter(None, converted))
        common = values[0].type
        for value in values[1:]:
            common = self.inference.join(common, value.type)
        why = Label(values[0].span, "it must agree with this")
        return common, [self.fit(value, common, why) for value in values]

    def unknown_operand(
        self, span: Span, *operands: ir.Expression
    ) -> ir.UnmappedExpression | None:
        """An operation on a value of an unmapped type is refused too, not checked."""
        for operand in operands:
            if isinstance(unknown := operand.type, ir.UnmappedType):
                type_ = self.inference.derived(unknown, span)
                return refused_value(unknown.construct, span, type_)
        return None

    def miscounted(
        self, span: Span, args: Sequence[tree.Expression], message: str, help: str
    ) -> ir.Expression:
        """Commas are optional, so `f(a and b)` has three arguments: blame `and`."""
        for arg in args:
            is_foreign_word = isinstance(arg, tree.Name) and arg.text in HINTS
            if is_foreign_word and (value := self.infer(arg)).type is INVALID:
                return value
        return self.error("T1", span, message, help)

    def resolve_type(self, written: tree.Type | None) -> ir.Type:
        return self.catalogue.types.resolve(written, self.place.module)

    def enter(self, depth: int, span: Span) -> None:
        """Count the depth of a function or component that is called from here."""
        self.deepest = max(self.deepest, self.depth + depth)
        if self.deepest > limits.CALL_DEPTH:
            message = (
                f"this chain of calls nests more than {limits.CALL_DEPTH} levels deep"
            )
            raise limits.exceeded(message, span, "make the calls one after another")

    def next_ordinal(self) -> int:
        self.ordinal += 1
        return self.ordinal

    @contextmanager
    def at(self, place: Place) -> Iterator[None]:
        outer, self.place = self.place, place
        yield
        self.place = outer

    def scope(self) -> Place:
        return self.place._replace(names=self.place.names.new_child())

    def bind(
        self, name: tree.Name, type_: ir.Type, mutable: bool = False
    ) -> ir.Binding:
        binding = ir.Binding(
            span=name.span, name=name.text, type=type_, mutable=mutable
        )
        self.declare(binding)
        return binding

    def declare(self, binding: ir.Binding) -> None:
        name, place = binding.name, self.place
        if notes := self.catalogue.notes:
            notes.types[binding.span] = self.inference.resolve(binding.type)
        if name == "_":
            return
        if earlier := place.names.get(name) or self.kept.get(name):
            message, why = (
                f"`{name}` is already bound",
                Label(earlier.span, "it was bound here"),
            )
            self.error("G6", binding.span, message, "choose another name", why)
        elif name in place.keys:
            message = f"`{name}` is already a `requires` key"
            self.error("G6", binding.span, message, "choose another name")
        place.names[name] = binding


def _how_to_convert(found: ir.Type, wanted: ir.Type) -> str:
    if isinstance(found, ir.OptType) and not isinstance(wanted, ir.OptType):
        return "say what `None` means, with `??` or `match`"
    if isinstance(found, ir.ResultType) and not isinstance(wanted, ir.ResultType):
        return "take the value out with `match`"
    if isinstance(wanted, ir.ResultType) and found == wanted.ok:
        return "wrap it: `Ok(…)`"
    if (found, wanted) == (ir.OptType(ir.INT), ir.OptType(ir.FLOAT)):
        return "only a bare `Int` widens: take it out with `??` or `match`"
    wanted = unwrapped(wanted)
    if (name := ir.type_name(found)) == ir.type_name(wanted):
        if isinstance(found, ir.OpaqueType) or isinstance(wanted, ir.OpaqueType):
            return (
                f"one file declares `{name}`, and the other must import it with `use`"
            )
        return "these are different types of one name, from different files"
    if isinstance(wanted, ir.OpaqueType):
        return (
            f"`{wanted.name}` is not declared, so only a host can make one; declare it"
        )
    if isinstance(found, ir.OpaqueType):
        return (
            f"`{found.name}` is not declared, so it can only be passed on; declare it"
        )
    if wanted == ir.STR and found in (ir.INT, ir.FLOAT, ir.BOOL):
        return "put it in a template: `${…}`"
    if (found, wanted) == (ir.FLOAT, ir.INT):
        return (
            "write `.round()`, `.floor()` or `.ceil()`, or divide with `a.div_floor(b)`"
        )
    if (found, wanted) == (ir.STR, ir.INT):
        return "write the number without quotes, or parse it with `.to_int()`"
    if wanted == ir.BOOL:
        return "compare it with something, as in `n != 0`"
    return f"give a value of type `{ir.type_name(wanted)}`"
