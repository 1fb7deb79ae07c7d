"""Resolves written types."""

from collections.abc import Iterable
from itertools import repeat

from revl import ir, limits
from revl.check.declarations.modules import Declared, Module
from revl.check.problems import INVALID, Problems, replacing
from revl.check.refusals import refused_type
from revl.source import Span
from revl.syntax import tree
from revl.syntax.hints import TYPE_HINTS

SCALARS = {
    str(each.construct): each for each in (ir.INT, ir.FLOAT, ir.STR, ir.BOOL, ir.UNIT)
}
CONTAINERS = {
    "List": "List[Int]",
    "Opt": "Opt[Int]",
    "Map": "Map[Str, Int]",
    "Result": "Result[Int, Str]",
}
_NOT_DATA = {"Any", "Value", tree.FUNCTION_TYPE}
_NEVER_MAPPED = {"Int32", "Bytes", *_NOT_DATA}
_NEVER_MAPPED_WITH_ARGUMENTS = {
    *("Secret", "Trusted", "Untrusted", "Retained"),
    *("Stream", "Approval", "Async", "Delegate"),
}
BUILT_IN = frozenset({*SCALARS, *CONTAINERS, *_NEVER_MAPPED})

Cases = dict[str, dict[ir.Type, None]]
"""For each case name, the ordered set of the types that have it."""


def optional(item: ir.Type) -> ir.Type:
    return (
        refused_type("nested Opt") if isinstance(item, ir.OptType) else ir.OptType(item)
    )


def _case_names(syntax: tree.Declaration, type_: ir.Type) -> list[str]:
    match syntax, type_:
        case _, ir.VariantType(cases=cases):
            return [case.name for case in cases]
        case tree.TypeDeclaration(definition=tree.Variant(cases=written)), _:
            return [name.text for name, _ in written]  # a generic one is not resolved
    return []


class Types:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._resolved: dict[Declared[tree.Declaration], ir.Type] = {}
        self._open: set[Declared[tree.Declaration]] = set()
        self._cases: dict[tuple[Module, bool], Cases] = {}
        self._sizes: dict[ir.Type, tuple[int, int]] = {}
        self._not_data: dict[ir.Type, tuple[str, ir.Type] | None] = {}
        self._depth = 0

    def resolve(self, written: tree.Type | None, module: Module) -> ir.Type:
        if written is None:
            return ir.UNIT
        self._depth += 1
        if self._depth > 2 * limits.TYPE_DEPTH:
            raise limits.type_too_large(written.span)
        resolved = self._named(written, module)
        self._depth -= 1
        self.check_size(resolved, written.span)
        return resolved

    def check_size(self, type_: ir.Type, span: Span) -> None:
        depth, parts = self._size(type_)
        if depth > limits.TYPE_DEPTH or parts > limits.TYPE_PARTS:
            raise limits.type_too_large(span)

    def _size(self, type_: ir.Type) -> tuple[int, int]:
        if type_ not in self._sizes:
            depths, parts = zip(
                (0, 0), *map(self._size, ir.inner_types(type_)), strict=True
            )
            self._sizes[type_] = max(depths) + 1, sum(parts) + 1
        return self._sizes[type_]

    def not_data(self, type_: ir.Type) -> tuple[str, ir.Type] | None:
        """Its first part that no input can be checked against, with the way to it."""
        if isinstance(type_, ir.OpaqueType) or type_.construct in _NOT_DATA:
            return "", type_
        if type_ not in self._not_data:
            names: Iterable[str] = repeat("")
            if isinstance(type_, ir.RecordType):
                names = (f".{name}" for name in type_.field_types)
            found = (
                (name + inner[0], inner[1])
                for name, part in zip(names, ir.inner_types(type_), strict=False)
                if (inner := self.not_data(part))
            )
            self._not_data[type_] = next(found, None)
        return self._not_data[type_]

    def cases(self, module: Module, *, exported: bool = False) -> Cases:
        """The variants with each case name, of those that `module` names or exports."""
        if (module, exported) not in self._cases:
            found = self._cases.setdefault((module, exported), {})
            visible = (
                each
                for each in module.types.values()
                if not exported or (each.is_public and each.module is module)
            )
            for declared in visible:
                type_ = self.declared(declared)
                for case in _case_names(declared.syntax, type_):
                    found.setdefault(case, {})[type_] = None
        return self._cases[module, exported]

    def declared(self, declared: Declared[tree.Declaration]) -> ir.Type:
        if declared in self._open:
            return refused_type("recursive type")
        if declared not in self._resolved:
            assert isinstance(declared.syntax, tree.TypeDeclaration)
            self._open.add(declared)
            self._resolved[declared] = self._definition(
                declared.syntax, declared.module
            )
            self._open.remove(declared)
        return self._resolved[declared]

    def _definition(self, syntax: tree.TypeDeclaration, module: Module) -> ir.Type:
        name, definition = syntax.name.text, syntax.definition
        if name in BUILT_IN:
            message = f"`{name}` is a built-in type"
            self._problems.error("G6", syntax.name.span, message, "choose another name")
        if syntax.is_generic:
            return refused_type("generics")
        if isinstance(definition, tree.Fields):
            for field in definition.fields:
                self.reject_extras(field)
            return ir.RecordType(self.members(definition.fields, module), name)
        if isinstance(definition, tree.Variant):
            self._problems.unique(case for case, _ in definition.cases)
            cases = (
                ir.Case(case.text, payload and self.resolve(payload, module))
                for case, payload in definition.cases
            )
            return ir.VariantType(name, tuple(cases))
        is_alias = definition.name in BUILT_IN or (
            definition.name in module.types and definition.name != name
        )
        if is_alias or definition.args or definition.module:
            return self.resolve(definition, module)
        return ir.VariantType(name, (ir.Case(definition.name, None),))

    def members(
        self, fields: tuple[tree.Parameter, ...], module: Module
    ) -> tuple[ir.Member, ...]:
        self._problems.unique(field.name for field in fields)
        return tuple(
            ir.Member(f.name.text, self.resolve(f.type, module)) for f in fields
        )

    def reject_extras(self, field: tree.Parameter) -> None:
        if extra := field.default or next(iter(field.clauses), None):
            message = f"`{field.name.text}` can have only a type here"
            help = "defaults belong to config fields and to the parameters of a `fn`"
            self._problems.error("SYNTAX", extra.span, message, help)

    def lookup(
        self, written: tree.Type, module: Module, kind: type
    ) -> Declared[tree.Declaration] | None:
        """The type or service that `written` names. It reports a bad `alias.name`."""
        span, name, _, alias = written
        if not alias:
            return (module.services if kind is tree.Service else module.types).get(name)
        if alias not in module.aliases:
            help = f'import it with `use "./file.revl" as {alias}`'
            self._problems.error("G1", span, f"`{alias}` is not declared", help)
            return None
        exported = module.aliases[alias].exported(tree.Name(span, name), self._problems)
        found = next((each for each in exported if isinstance(each.syntax, kind)), None)
        if exported and not found:
            word = "service" if kind is tree.Service else "type"
            message = f"`{alias}.{name}` is not a {word}"
            self._problems.error("G1", span, message, f"name a {word} here")
        return found

    def _named(self, written: tree.Type, module: Module) -> ir.Type:
        name = written.name
        if name in SCALARS or name in CONTAINERS:
            return self._built_in(
                written, [self.resolve(a, module) for a in written.args]
            )
        if name in _NEVER_MAPPED or (
            written.args and name in _NEVER_MAPPED_WITH_ARGUMENTS
        ):
            return refused_type(name)
        if written.args:
            return refused_type("generics")
        if declared := self.lookup(written, module, tree.TypeDeclaration):
            return self.declared(declared)
        if written.module:
            return INVALID
        if len(name) == 1 and name.isupper():
            return refused_type("generics")
        if name in TYPE_HINTS:
            message = f"`{name}` is not declared, so it stands for any JSON"
            help = f"did you mean `{TYPE_HINTS[name]}`?"
            is_whole = TYPE_HINTS[name] in SCALARS
            fix = replacing(written.span, TYPE_HINTS[name], help) if is_whole else help
            self._problems.warn("opaque", written.span, message, fix)
        return ir.OpaqueType(name)

    def _built_in(self, written: tree.Type, args: list[ir.Type]) -> ir.Type:
        match written.name, args:
            case name, [] if name in SCALARS:
                return SCALARS[name]
            case "List", [item]:
                return ir.ListType(item)
            case "Opt", [item]:
                return optional(item)
            case "Map", [ir.STR, item]:
                return ir.MapType(item)
            case "Result", [ok, err]:
                return ir.ResultType(ok, err)
        help = f"write it like `{CONTAINERS.get(written.name, written.name)}`"
        message = f"`{written.name}` has the wrong type arguments"
        self._problems.error("T1", written.span, message, help)
        return INVALID
