"""Generates well-typed pure expressions, each as a component that returns it."""

import re
from typing import NamedTuple

from hypothesis import strategies as st

from revl import ir
from revl.ir import BOOL, FLOAT, INT, STR, ListType, OptType, type_name
from tests.properties import values
from tests.properties.values import CHECKED, ITEMS, POINT, SHAPE, TYPES


class Case(NamedTuple):
    """A component named `Case§`. A batch puts a number in place of each `§`."""

    source: str
    config: dict


def _instantiate(type_, item):
    if type_ == ir.ITEM:
        return item
    if isinstance(type_, ir.ListType | ir.MapType | ir.OptType):
        return type(type_)(_instantiate(type_.item, item))
    return type_


def _signatures(builtin):
    items = TYPES if builtin.name in ("==", "!=") else ITEMS
    generic = (
        (
            builtin.name,
            *(_instantiate(t, item) for t in (builtin.result, *builtin.params)),
        )
        for item in items
    )
    return list(dict.fromkeys(generic))


SIGNATURES = {name: _signatures(builtin) for name, builtin in ir.BUILTINS.items()}
"""For each builtin: its name, its result and its parameters, at each type."""

_BY_RESULT = {}
for _name, _each in SIGNATURES.items():
    for _signature in _each:
        _BY_RESULT.setdefault(_signature[1], {}).setdefault(_name, []).append(
            _signature
        )


@st.composite
def expressions(draw, builtin=None):
    """With `builtin`, that is the outermost operation."""
    writer = _Writer(draw)
    if builtin:
        name, type_, *params = writer.pick(SIGNATURES[builtin])
        text = writer.apply(name, type_, params, writer.pick([0, 0, 1]))
    else:
        type_ = writer.pick(TYPES)
        text = writer.compound(type_, 2)
    fields = ", ".join(f"{name}: {type_name(t)}" for name, t in writer.fields.items())
    config = f"  config {{ {fields} }}\n" if fields else ""
    component = f"component Case§ -> {type_name(type_)} {{\n{config}  return {text}\n}}"
    return Case("\n".join([*writer.functions, component]), writer.config)


class _Writer:
    def __init__(self, draw):
        self.draw = draw
        self.functions, self.fields, self.config = [], {}, {}
        self.scope = {}
        self.in_function = False
        self.names = 0

    def pick(self, options):
        return self.draw(st.sampled_from(options))

    def fresh(self):
        self.names += 1
        return self.pick(["v", "lambda", "delete", "_"]) + str(self.names)

    def any(self, type_, depth):
        if depth > 0 and self.pick([True, True, False]):
            return self.compound(type_, depth - 1)
        return self.leaf(type_)

    def leaf(self, type_, strategy=None):
        visible = [name for name, bound in self.scope.items() if bound == type_]
        if visible and strategy is None and self.pick([True, True, False]):
            return self.pick(visible)
        value = self.draw(values.values(type_) if strategy is None else strategy)
        text = values.literal(value) if type_ in values.SCALARS else None
        if self.in_function:
            return text or self.build(type_, 0)
        if text and self.pick([True, False]):
            return text
        name = f"f{len(self.fields)}"
        self.fields[name], self.config[name] = type_, values.on_the_wire(value)
        return f"config.{name}"

    def compound(self, type_, depth):
        forms = [self.build, self.conditional, self.match, self.function, self.field]
        if type_ in _BY_RESULT:
            forms += [self.builtin] * 4
        if not isinstance(type_, OptType):
            forms.append(self.coalesce)
        if type_ == CHECKED:
            forms += [self.trying] * 3
        return self.pick(forms)(type_, depth)

    def build(self, type_, depth):
        """A value of `type_` from its parts."""
        match type_:
            case ir.ListType():
                items = [
                    self.any(type_.item, depth) for _ in range(self.pick([2, 0, 3]))
                ]
                return self.typed(type_, f"[{', '.join(items)}]")
            case ir.MapType():
                text = self.typed(type_, "Map.empty()")
                for _ in range(self.pick([2, 0, 4])):
                    text += f".set({self.leaf(STR)}, {self.any(type_.item, depth)})"
                return text
            case ir.OptType():
                form = self.pick(["Some({})", "{}", "None"])
                return self.typed(type_, form.format(self.any(type_.item, depth)))
            case ir.RecordType() if depth and self.pick([True, False]):
                name, inner = self.pick(type_.fields)
                base, value = self.leaf(type_), self.any(inner, depth)
                return f"({{ {base} | {name} = {value} }})"
            case ir.RecordType():
                fields = self.draw(st.permutations(type_.fields))
                pairs = (f"{name}: {self.any(inner, depth)}" for name, inner in fields)
                return f"({{ {', '.join(pairs)} }})"
            case ir.VariantType() | ir.ResultType():
                name, inner = self.pick(type_.cases)
                payload = f"({self.any(inner, depth)})" if inner else ""
                return self.typed(type_, name + payload)
        if type_ == BOOL:
            left, right = self.any(BOOL, depth), self.any(BOOL, depth)
            return f"({left} {self.pick(['&&', '||'])} {right})"
        if type_ == STR:
            holes = (self.any(self.pick(values.SCALARS), depth) for _ in range(2))
            return "`<${%s} \\n {$} '\"${%s}>`" % tuple(holes)  # noqa: UP031
        return "(0.0 / 0.0)" if type_ == FLOAT else "(-9223372036854775807 - 1)"

    def typed(self, type_, text):
        """`text` where its type is known, through a function that changes nothing."""
        name, written = f"as§{self.fresh()}", type_name(type_)
        self.functions.append(f"fn {name}(it: {written}) -> {written} {{ return it }}")
        return f"{name}({text})"

    def builtin(self, type_, depth):
        by_name = _BY_RESULT[type_]
        name, _, *params = self.pick(by_name[self.pick(list(by_name))])
        return self.apply(name, type_, params, depth)

    def apply(self, name, result, params, depth):
        args = [self.any(param, depth) for param in params]
        operation = name.rpartition(".")[2]
        if name in ("==", "!=", "List.indexOf") and self.pick([True, False]):
            # Two values drawn apart are rarely equal.
            args[1] = args[0] if "=" in name else f"{args[0]}[{self.typed(INT, '0')}]"
        elif name == "Str.repeat":
            args[1] = self.leaf(INT, values.SMALL_INTS | values.EDGE_INTS)
        elif name == "range":
            too_long = st.just(ir.MAX_RANGE_LENGTH + 1)
            args[0] = self.leaf(INT, st.integers(-2, 6) | too_long)
        elif name == "Int.to_char" and self.pick([True, False]):
            args[0] = self.leaf(INT, values.CODE_POINTS)
        elif params[:1] != [INT] and params[1:2] == [INT] and self.pick([True, False]):
            args[1] = self.leaf(INT, st.integers(-2, 2))
        # The checker rejects a zero divisor or a bad index that it can see.
        if ir.BUILTINS[name].can_fault or "mod" in name or operation in "/%":
            last = args[-1]
            visible = re.fullmatch(r"[-(]*0[.0]*\)*", last) or name == "List.[]"
            args[-1] = self.typed(params[-1], last) if visible else last
        match operation:
            case "empty":
                return self.typed(result, "Map.empty()")
            case "widen":
                other = self.typed(FLOAT, self.leaf(FLOAT))
                return f"({args[0]} {self.pick('+-*/')} {other})"
            case "range":
                return f"range({args[0]})"
            case "template":
                return f"`${{{args[0]}}}`"
            case "!" | "-x":
                return f"({operation[0]}{args[0]})"
            case "[]":
                return f"{args[0]}[{args[1]}]"
        if operation[0].isalpha():
            return f"{args[0]}.{operation}({', '.join(args[1:])})"
        return f"({args[0]} {operation} {args[1]})"

    def conditional(self, type_, depth):
        parts = self.any(BOOL, depth), self.any(type_, depth), self.any(type_, depth)
        form = self.pick(["({} ? {} : {})", "(if ({}) {{ {} }} else {{ {} }})"])
        return form.format(*parts)

    def coalesce(self, type_, depth):
        return f"({self.any(OptType(type_), depth)} ?? {self.any(type_, depth)})"

    def field(self, type_, depth):
        owners = [
            (owner, f".{name}")
            for owner in (POINT, values.ODD)
            for name, inner in owner.fields
            if inner == type_
        ]
        if type_ in (OptType(INT), OptType(STR)):
            owners = [(OptType(POINT), "?.x" if type_.item == INT else "?.label")]
        if not owners:
            return self.build(type_, depth)
        owner, access = self.pick(owners)
        return f"({self.any(owner, depth)}{access})"

    def match(self, type_, depth):
        matched = self.pick([SHAPE, CHECKED, OptType(INT), OptType(BOOL)])
        is_opt = isinstance(matched, OptType)
        cases = [("Some", matched.item), ("None", None)] if is_opt else matched.cases
        cases = self.draw(st.permutations(cases))
        if self.pick([False, True]):
            cases[-1] = ("_", None)
        subject, outer, arms = self.any(matched, depth), self.scope, []
        for pattern, payload in cases:
            self.scope = dict(outer)
            if payload:
                pattern += f"({self.declare(payload)})"
            if self.pick([False, False, True]):
                value = self.any(type_, depth)
                name = self.declare(type_)
                arms.append(
                    f"{pattern} => {{ let {name} = {value}; {self.leaf(type_)} }}"
                )
            else:
                arms.append(f"{pattern} => {self.any(type_, depth)}")
        self.scope = outer
        return f"(match {subject} {{ {', '.join(arms)} }})"

    def declare(self, type_):
        name = self.fresh()
        self.scope[name] = type_
        return name

    def function(self, type_, depth):
        item = self.pick(ITEMS)

        def fold(items, start):
            total = self.declare(type_)
            outer = dict(self.scope)
            each = self.declare(item)
            jump = self.pick(["continue", "break", f"return {total}"])
            guard, update = self.any(BOOL, 1), self.any(type_, 1)
            self.scope = outer
            return [
                f"var {total} = {start}",
                f"for ({each} of {items}) {{",
                f"  if ({guard}) {{ {jump} }}",
                f"  {total} = {update}",
                "}",
                *([f"assert {self.any(BOOL, 1)}"] if self.pick([0, 0, 0, 1]) else []),
                f"return {self.any(type_, 1) if self.pick([0, 1]) else total}",
            ]

        return self.call(type_, [ListType(item), type_], depth, fold)

    def trying(self, type_, depth):
        def unwrap(first, _):
            value = self.declare(INT)
            return [f"let {value} = try {first}", f"return {self.any(CHECKED, 1)}"]

        return self.call(type_, [CHECKED, INT], depth, unwrap)

    def call(self, result, params, depth, body):
        args = [self.any(param, depth) for param in params]
        if self.in_function:
            return self.leaf(result)
        outer, self.scope, self.in_function = self.scope, {}, True
        names = [self.declare(param) for param in params]
        lines = "".join(f"  {line}\n" for line in body(*names))
        self.scope, self.in_function = outer, False
        name = f"do§{self.fresh()}"
        header = ", ".join(
            f"{n}: {type_name(t)}" for n, t in zip(names, params, strict=True)
        )
        self.functions.append(
            f"fn {name}({header}) -> {type_name(result)} {{\n{lines}}}"
        )
        return f"{name}({', '.join(args)})"
