"""Spelling a component's expressions as Grove's literals and paths."""

from revl.ir import (
    Binding,
    Component,
    Expression,
    Field,
    Kept,
    Literal,
    Name,
    RecordOf,
    RecordType,
    SubSaga,
)
from revl.plugin import Namer
from revl_grove.plan import Activity, Constant, Node, Value
from revl_grove.spelling import can_spell, spell, without_some


def split_path(expression: Expression) -> tuple[Expression, list[str]]:
    """`a.b?.c` as `a`, and the names of the fields after it."""
    fields = []
    root = without_some(expression)
    while isinstance(root, Field):
        fields.append(root.name)
        root = without_some(root.target)
    return root, fields[::-1]


def pass_on_reply(activity: Activity, fields: list[str]) -> str:
    """Have `activity` return that part of its reply, and give the path to it."""
    assert activity.invoke
    reply = activity.invoke.crossing.result
    if fields and isinstance(reply, RecordType):
        first, *fields = fields
        part = Value(f"reply.{first}", dict(reply.fields)[first])
        label = activity.outputs.label(first, part)
    else:
        label = activity.outputs.label("value", Value("reply", reply))
    return ".".join([label, *fields])


class Values:
    """What a workflow's nodes and its `on compensated` can refer to."""

    def __init__(self, component: Component) -> None:
        self.constants: dict[str, Constant] = {}
        self._config = component.config
        self._input_names = Namer(field.name for field in component.config_fields)
        self._forwards: dict[Binding, Node] = {}
        self._reversed_by: dict[Binding, Node] = {}
        self._given: dict[Binding, dict[str, Expression]] = {}

    def configure(self, run: SubSaga) -> None:
        """From here on, the callee's `config` stands for what this `run` gives it."""
        assert isinstance(run.config, RecordOf), "the gate refuses every other config"
        self._given[run.component.config] = dict(run.config.fields)

    def bind(self, binding: Binding, forward: Node, paired: Node) -> None:
        self._forwards[binding] = forward
        self._reversed_by[binding] = paired

    def of(self, expression: Expression) -> Value:
        return Value(self._text(expression), expression.type)

    def _text(self, expression: Expression) -> str:
        root, fields = split_path(expression)
        if isinstance(root, Literal):
            return spell(root) if can_spell(root) else self._constant(root)
        assert isinstance(root, Name | Kept), "the gate refuses every other root"
        if root.binding is self._config:
            return ".".join(["input", *fields])
        if root.binding in self._given:
            first, *rest = fields
            return ".".join([self._text(self._given[root.binding][first]), *rest])
        if isinstance(root, Kept) and root.of_inverse:
            node = self._reversed_by[root.binding]
            assert node.pair, "the checker admits only steps that have an inverse"
            return f"compensation.{node.name}.{pass_on_reply(node.pair, fields)}"
        node = self._forwards[root.binding]
        return f"{node.name}.{pass_on_reply(node.activity, fields)}"

    def _constant(self, literal: Literal) -> str:
        name = self._input_names.name(literal.value, "constant")
        self.constants.setdefault(name, Constant(literal.wire_value, literal.span))
        return f"input.{name}"
