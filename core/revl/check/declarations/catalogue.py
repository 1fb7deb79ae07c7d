"""All that a program declares, checked once and shared by every body."""

from typing import NamedTuple, cast

from revl import ir, limits
from revl.check.declarations.modules import Declared, Module
from revl.check.declarations.signatures import Callee, Signatures
from revl.check.declarations.usage import Usage
from revl.check.keys.rules import Approved
from revl.check.notes import Notes
from revl.check.problems import Problems
from revl.check.types.resolution import Types
from revl.syntax import tree

AnyDeclared = Declared[tree.Declaration]


class CheckedFunction(NamedTuple):
    function: ir.Function
    depth: int
    """How deep its body nests, through the functions that it calls."""
    reaches: tuple[Callee, ...]
    """The first extern of each class that it can call, with an approval and without."""
    defaults: tuple[ir.Expression, ...]
    """Those of its last parameters."""


class CheckedComponent(NamedTuple):
    component: ir.Component
    keys: dict[str, AnyDeclared | None]
    depth: int
    """How deep its body nests, through the functions and components that it calls."""
    levels: int
    """How deep `run` nests in it."""
    size: int
    """Its nodes, with each callee's counted at each `run`."""
    free_reads: dict[ir.Crossing, ir.Read]
    gates: tuple[str, ...]
    signals: dict[str, ir.Signal]


class Release(NamedTuple):
    """The `undo` that an `acquire` extern declares."""

    written: tree.Expression
    call: ir.Call | None
    """None if it calls no crossing."""
    handle: ir.Binding


class Catalogue:
    def __init__(
        self, modules: list[Module], problems: Problems, notes: Notes | None
    ) -> None:
        self.problems, self.notes = problems, notes
        self.types = Types(problems)
        if notes:
            notes.modules, notes.declared_types = modules, self.types
        self.repeats = limits.Repeats()
        self.usage = Usage(modules)
        self.signatures = Signatures(problems, self.types, self.usage)
        self.externs: dict[AnyDeclared, Callee] = {}
        self.functions: dict[AnyDeclared, CheckedFunction] = {}
        """Filled callees first, so a function that is missing is on a cycle."""
        self.components: dict[Declared[tree.Component], CheckedComponent] = {}
        """Filled in the same way."""
        self.expanded = 0
        self.approved: dict[ir.Action, Approved] = {}
        self.releases: dict[Callee, Release] = {}
        self._services: dict[AnyDeclared, dict[str, Callee]] = {}
        self._bound: dict[tuple[str, Callee], Callee] = {}
        for module in modules:
            for declared in module.own:
                self._add(declared)
        self.guarded = {
            capability: callee
            for callee in self.externs.values()
            if callee.needs_approval
            for capability in capabilities_of(callee)
        }
        """Each capability that needs an approval, with the extern that says so."""

    def _add(self, declared: AnyDeclared) -> None:
        match declared.syntax:
            case tree.TypeDeclaration():
                self.types.declared(declared)
            case tree.Service():
                methods = self.signatures.methods(declared.syntax, declared.module)
                self._services[declared] = methods
            case tree.Extern():
                extern = cast(Declared[tree.Extern], declared)
                self.externs[declared] = self.signatures.extern(extern)

    def guards(self, callee: Callee) -> dict[str, Callee]:
        """Those of its capabilities that need an approval."""
        needed = filter(self.guarded.__contains__, capabilities_of(callee))
        return {capability: self.guarded[capability] for capability in needed}

    def methods(self, service: AnyDeclared) -> dict[str, Callee]:
        return self._services[service]

    def bound(self, key: str, method: Callee) -> Callee:
        if (key, method) not in self._bound:
            self._bound[key, method] = method.under(key)
        return self._bound[key, method]


def capabilities_of(callee: Callee) -> tuple[str, ...]:
    return callee.capabilities or ((callee.crossing.name,) if callee.extern else ())
