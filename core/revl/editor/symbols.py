"""Finds the declaration that each name in a file stands for."""

import os
from collections.abc import Iterable, Iterator

from revl import ir
from revl.check.declarations.modules import Module
from revl.check.types.inference import unwrapped
from revl.editor.analysis import Analysis
from revl.editor.walking import Visit, binding_of, config_of, type_of, walk
from revl.source import Span
from revl.syntax import tree

_Link = tuple[tree.Name, tree.Name | None]


class Symbols:
    def __init__(self, analysis: Analysis) -> None:
        self.declarations: dict[Span, Span] = {}
        """For each name that is understood. A declared name leads to itself."""
        self._notes = notes = analysis.notes
        if not notes.modules:
            return
        self._module = notes.modules[-1]
        self._records = dict(self._declared_records())
        decided: set[Span] = set()
        for visit in walk(analysis.parsed.file, notes):
            # A node comes before the names in it, and its reading of them wins.
            for name, declared in self._links(visit):
                if name.span not in decided and declared and declared.text == name.text:
                    self.declarations[_exact(name)] = _exact(declared)
                decided.add(name.span)

    def at(self, offset: int) -> Span | None:
        """The name that `offset` is in, or just after."""
        return next((s for s in self.declarations if s.start <= offset <= s.end), None)

    def _declared_records(self) -> Iterator[tuple[tuple[str, ir.Type], tree.Fields]]:
        types = self._notes.declared_types
        for declared in (each for module in self._notes.modules for each in module.own):
            match declared.syntax:
                case tree.TypeDeclaration(definition=tree.Fields() as fields) if types:
                    yield (declared.name, types.declared(declared)), fields

    def _link_pattern(self, names: tuple[tree.Name, ...]) -> Iterator[_Link]:
        for index, name in enumerate(names):
            owner = self._notes.case_owners.get(name.span)
            if isinstance(owner, ir.VariantType):
                found = (_case(m, name, owner) for m in self._visible())
                yield name, next(filter(None, found), None)
            elif not owner:
                is_binding = 0 < index == len(names) - 1
                yield name, name if is_binding else _case(self._module, name, None)

    def _links(self, visit: Visit) -> Iterator[_Link]:
        node, module = visit.node, self._module
        match node:
            case tree.Name():
                yield node, self._value(node, visit)
            case tree.Field():
                yield node.name, self._member(node, visit)
            case tree.RecordOf():
                yield from self._entries(node, self._record_of(node, visit))
            case tree.Type():
                yield from self._type(node)
            case tree.Match():
                for arm in node.arms:
                    yield from self._link_pattern(arm.pattern)
            case tree.Run():
                callee = module.component(node)
                yield node.name, callee.syntax.name if callee else None
                yield from self._entries(
                    node.config, config_of(callee.syntax if callee else None)
                )
            case tree.Use():
                yield from ((name, _exported(module, name)) for name in node.names)
                yield from _own([node.alias])
            case tree.Signature():
                yield from _own([node.name])
                params = [param.name for param in node.params]
                for name in filter(None, (each.parameter for each in node.modifiers)):
                    yield name, _named(params, name)
            case tree.Requirement():
                yield from _own([node.key])
                service = node.service
                owner = module.aliases.get(service.module or "", module)
                declared = owner.services.get(service.name)
                yield _type_name(service), declared.syntax.name if declared else None
            case tree.Variant():
                yield from _own(name for name, _ in node.cases)
            case tree.Let(target=tree.Name() as name) | tree.For(item=name):
                yield name, name
            case tree.Unpack():
                yield from _own([*node.names, node.rest])
            case (
                tree.Parameter()
                | tree.Signal()
                | tree.TypeDeclaration()
                | tree.Service()
                | tree.Component()
            ):
                yield node.name, node.name

    def _visible(self) -> list[Module]:
        return [self._module, *reversed(self._notes.modules)]

    def _value(self, name: tree.Name, visit: Visit) -> tree.Name | None:
        if binding := binding_of(name, visit.place):
            is_written = binding.span.text == name.text
            return tree.Name(binding.span, name.text) if is_written else None
        keys = (
            (each.key for each in visit.component.requires) if visit.component else ()
        )
        function = self._module.callables.get(name.text)
        return (
            _named(keys, name)
            or (function and function.syntax.name)
            or _named((use.alias for use in self._module.file.uses), name)
            or _case(self._module, name, self._notes.types.get(name.span))
        )

    def _member(self, field: tree.Field, visit: Visit) -> tree.Name | None:
        target, name, place = field.target, field.name, visit.place
        if isinstance(target, tree.Name) and not binding_of(target, place):
            service = place.keys.get(target.text) if place else None
            if service and isinstance(service.syntax, tree.Service):
                return _named((method.name for method in service.syntax.methods), name)
            if other := self._module.aliases.get(target.text):
                return _exported(other, name) or _case(other, name, None)
            if target.text == "compensation":
                return self._value(name, visit)
        fields = self._fields(type_of(target, place, self._notes), visit)
        return _field(fields, name)

    def _record_of(self, record: tree.RecordOf, visit: Visit) -> tree.Fields | None:
        wanted = self._notes.wanted.get(record.span)
        own = self._notes.types.get(record.span)
        return self._fields(wanted and unwrapped(wanted), visit) or self._fields(
            own, visit
        )

    def _entries(
        self, record: tree.RecordOf, fields: tree.Fields | None
    ) -> list[_Link]:
        return [(name, _field(fields, name)) for name, _ in record.fields]

    def _fields(self, type_: ir.Type | None, visit: Visit) -> tree.Fields | None:
        if not isinstance(type_, ir.RecordType):
            return None
        if type_.name:
            return self._records.get((type_.name, type_))
        config = config_of(visit.component)
        return (
            config if config and self._notes.types.get(config.span) is type_ else None
        )

    def _type(self, written: tree.Type) -> Iterator[_Link]:
        if written.name not in written.span.text:
            return  # the `Opt` of `T?`
        owner = self._module.aliases.get(written.module or "", self._module)
        declared = owner.types.get(written.name)
        yield _type_name(written), declared.syntax.name if declared else None
        if written.module:
            end = written.span.start + len(written.module)
            alias = tree.Name(written.span._replace(end=end), written.module)
            yield alias, _named((use.alias for use in self._module.file.uses), alias)


def used_file(analysis: Analysis, offset: int) -> str | None:
    """The path of the file that the `use` at `offset` names."""
    for use in analysis.parsed.file.uses:
        if use.span.start <= offset <= use.span.end:
            return use.file if os.path.isfile(use.file) else None
    return None


def _own(names: Iterable[tree.Name | None]) -> Iterator[_Link]:
    return ((name, name) for name in names if name)


def _named(names: Iterable[tree.Name | None], wanted: tree.Name) -> tree.Name | None:
    return next((name for name in names if name and name.text == wanted.text), None)


def _field(fields: tree.Fields | None, name: tree.Name) -> tree.Name | None:
    return _named((each.name for each in fields.fields), name) if fields else None


def _exported(module: Module, name: tree.Name) -> tree.Name | None:
    for table in (module.callables, module.types, module.services):
        if declared := table.get(name.text):
            return declared.syntax.name
    versions = module.components.get(name.text, {})
    return next((each.syntax.name for each in versions.values()), None)


def _case(module: Module, name: tree.Name, type_: ir.Type | None) -> tree.Name | None:
    """The case of `type_`, or if that is no variant, of any that `module` sees."""
    for declared in module.types.values():
        if isinstance(type_, ir.VariantType) and declared.name != type_.name:
            continue
        match declared.syntax:
            case tree.TypeDeclaration(definition=tree.Variant(cases=cases)):
                if found := _named((case for case, _ in cases), name):
                    return found
    return None


def _type_name(written: tree.Type) -> tree.Name:
    span = written.span
    start = span.start + span.text.index(written.name, len(written.module or ""))
    return tree.Name(
        span._replace(start=start, end=start + len(written.name)), written.name
    )


def _exact(name: tree.Name) -> Span:
    """The span of `(name)` has its parentheses too."""
    start = name.span.start + name.span.text.index(name.text)
    return name.span._replace(start=start, end=start + len(name.text))
