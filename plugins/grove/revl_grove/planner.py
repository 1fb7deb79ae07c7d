"""Laying a component's steps out as nodes and edges.

Grove reverses only nodes that completed, which would lose a call that commits and
then fails. So an inverse that can be registered ahead of its forward belongs to an
arming node: one with no side effect, just before the forward's node.
"""

from collections import defaultdict
from collections.abc import Sequence

from revl import flow
from revl.ir import (
    Action,
    Binding,
    Call,
    Component,
    Crossing,
    Name,
    OnAbort,
    Parallel,
    Program,
    RecordOf,
    RecordType,
    Step,
    SubSaga,
)
from revl.plugin import Namer, pascal_case, snake_case
from revl_grove.plan import Activity, Fields, Handler, Invoke, Node, Value, Workflow
from revl_grove.spelling import (
    KEYWORDS,
    PAIR_PREFIX,
    unlike_a_pair,
    unlike_a_version,
    without_some,
)
from revl_grove.values import Values, pass_on_reply, split_path


class _FileNames:
    """The names that the workflows of one file share."""

    def __init__(self) -> None:
        self.workflows = Namer(KEYWORDS)
        self.services = Namer(KEYWORDS)
        self.types = Namer()
        self.activities_by_version: dict[int, Namer] = defaultdict(Namer)


def plan(program: Program) -> list[Workflow]:
    names = _FileNames()
    return [_Planner(component, names).workflow() for component in program.components]


class _Planner:
    def __init__(self, component: Component, names: _FileNames) -> None:
        self._component = component
        self._file_names = names
        self._activity_names = names.activities_by_version[component.version]
        self._node_names = Namer(KEYWORDS)
        wish = unlike_a_version(snake_case(component.name))
        self._name = names.workflows.name(component.name, wish)
        self._type_prefix = pascal_case(component.full_name)
        self._operations = {c: self._operation(c) for c in component.crossings}
        self._values = Values(component)
        self._flow = flow.of(component)
        """Of the component whose steps are being added, which may be a callee."""
        self._nodes: list[Node] = []
        self._edges: list[tuple[str, str]] = []

    def workflow(self) -> Workflow:
        self._sequence(self._component.body, after=[])
        return Workflow(
            name=self._name,
            component=self._component,
            nodes=self._nodes,
            edges=self._edges,
            handler=self._handler(),
            constants=self._values.constants,
            operations=self._operations,
        )

    def _operation(self, crossing: Crossing) -> str:
        wish = unlike_a_version(crossing.key or "externs")
        return f"{self._file_names.services.name(crossing.key, wish)}.{crossing.method}"

    def _sequence(self, steps: Sequence[Step], after: list[str]) -> list[str]:
        """Add `steps` behind the nodes `after`, and give the nodes that end them."""
        for step in steps:
            if isinstance(step, Parallel):
                after = self._parallel(step, after)
            elif isinstance(step, SubSaga):
                after = self._callee(step, after)
            elif isinstance(step, OnAbort):
                node = self._node(f"arm_{_stem(step.call)}", "on-abort", step)
                after = self._add(self._paired(node, step.call), after)
            else:
                assert isinstance(step, Action), "the gate refuses every other step"
                for node in self._nodes_of(step):
                    after = self._add(node, after)
        return after

    def _callee(self, run: SubSaga, after: list[str]) -> list[str]:
        """Grove documents no child workflows, so each `run` gets the callee's nodes."""
        caller, self._flow = self._flow, self._flow.callee(run)
        self._values.configure(run)
        after = self._sequence(run.component.body, after)
        self._flow = caller
        return after

    def _parallel(self, group: Parallel, after: list[str]) -> list[str]:
        if len(after) > 1:  # or every branch would need an edge from each of them
            after = self._add(self._node("join", "join", group), after)
        ends = (end for steps in group.branches for end in self._sequence(steps, after))
        return list(dict.fromkeys(ends)) or after

    def _add(self, node: Node, after: list[str]) -> list[str]:
        self._nodes.append(node)
        self._edges += [(earlier, node.name) for earlier in after]
        return [node.name]

    def _nodes_of(self, action: Action) -> list[Node]:
        binding, inverse = action.binding, action.inverse
        wish = binding.name if binding else _stem(action.forward)
        nodes = [self._node(wish, "forward", action, action.forward)]
        if inverse:
            if not inverse.result:
                wish = f"arm_{_stem(inverse.call)}"
                nodes.insert(0, self._node(wish, "arming", action))
            nodes[0] = self._paired(nodes[0], inverse.call, inverse.result)
        if binding:
            self._values.bind(binding, forward=nodes[-1], paired=nodes[0])
        return nodes

    def _node(
        self,
        wish: str,
        role: str,
        step: Action | OnAbort | Parallel,
        call: Call | None = None,
    ) -> Node:
        name = self._node_names.fresh(unlike_a_version(wish))
        inputs, invoke = Fields(), None
        if call:
            args = [
                (param.name, inputs.label(param.name, self._values.of(arg)))
                for param, arg in zip(call.crossing.params, call.args, strict=True)
            ]
            invoke = Invoke(call.crossing, self._operations[call.crossing], args)
        type_stem = self._type_prefix + pascal_case(name)
        activity = Activity(
            name=self._activity_names.fresh(unlike_a_pair(f"{self._name}_{name}")),
            invoke=invoke,
            input_type=self._file_names.types.fresh(f"{type_stem}Input"),
            output_type=self._file_names.types.fresh(f"{type_stem}Result"),
            outputs=Fields(),
        )
        label = None if isinstance(step, Parallel) else self._flow.label(step)
        return Node(
            name, role, self._flow.place(step), label, inputs, activity, pair=None
        )

    def _paired(self, node: Node, call: Call, result: Binding | None = None) -> Node:
        """A pair sees only its node's output, so that must carry all its arguments."""
        activity = node.activity
        args = []
        for (param, _), arg in zip(call.crossing.params, call.args, strict=True):
            root, fields = split_path(arg)
            if isinstance(root, Name) and root.binding is result:
                path = pass_on_reply(activity, fields)
            else:
                label = node.inputs.label(param, self._values.of(arg))
                path = activity.outputs.label(param, Value(f"input.{label}", arg.type))
            args.append((param, path))
        pair = Activity(
            name=PAIR_PREFIX + activity.name,
            invoke=Invoke(call.crossing, self._operations[call.crossing], args),
            input_type=activity.output_type,
            output_type=self._file_names.types.fresh(
                f"Compensate{activity.output_type}"
            ),
            outputs=Fields(),
        )
        return node._replace(pair=pair)

    def _handler(self) -> Handler | None:
        if not self._component.on_compensated:
            return None
        record = without_some(self._component.on_compensated.value)
        assert isinstance(record, RecordOf), "every other value is refused"
        assert isinstance(record.type, RecordType)
        wish = pascal_case(record.type.name or f"{self._type_prefix}Compensated")
        return Handler(
            self._file_names.types.name((wish, record.type), wish),
            {name: self._values.of(value) for name, value in record.fields},
        )


def _stem(call: Call) -> str:
    return call.crossing.name.replace(".", "_")
