"""What a generated package says about each component.

Templates read these. Each value is spelled when it is asked for, so that what it uses
is recorded for the file that holds it.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from revl import flow, ir
from revl.codegen.code import Code, Piece
from revl.codegen.declarations import Config, Declarations
from revl.codegen.hosts import Hosts
from revl.codegen.language import Fields
from revl.codegen.naming import distinct, identifier
from revl.codegen.steps import Lowering
from revl.codegen.writer import Module
from revl.targets.names import Namer

NewWriter = Callable[[Module, ir.Component | ir.Function], Lowering]


class Signal(NamedTuple):
    name: str
    sender: str
    payload: ir.Type
    records: Declarations

    @property
    def type(self) -> str:
        return self.records.annotation(self.payload)

    @property
    def codec(self) -> Code:
        return self.records.codec(self.payload)


class Workflows:
    def __init__(
        self,
        program: ir.Program,
        hosts: Hosts,
        new_writer: NewWriter,
        policy: flow.Policy,
    ) -> None:
        self._program, self._new_writer, self.policy = program, new_writer, policy
        language, components = hosts.language, program.components
        reserved = language.local_reserved
        taken = reserved | {"args", "component", "self"}
        exported = distinct((each.full_name for each in components), taken)
        names = Namer({*taken, *exported.values()})
        self._callees = dict.fromkeys(c for each in components for c in each.callees)
        self.components = tuple(dict.fromkeys((*components, *self._callees)))
        # Functions are named before any local is, so that no local can hide one.
        functions: dict[ir.Function | ir.Component, str] = {
            each: names.fresh(identifier(each.name, reserved))
            for each in program.functions
        }
        for each in self.components:
            wish = language.word(each.full_name) + language.body_suffix
            functions[each] = names.fresh(identifier(wish, language.reserved))
        self.module = Module(language, names, hosts.records, hosts.names, functions)
        self.sagas = [Saga(self, each, exported[each.full_name]) for each in components]

    @property
    def functions(self) -> Iterator[str]:
        """Sub-sagas that are not workflows here, and then the pure functions."""
        for callee in self._callees:
            if callee not in self._program.components:
                yield self.steps(callee, callee.span.at)
        for function in self._program.functions:
            yield self.writer(function).pure_function(function)

    def settings(self, limits: Fields) -> Code:
        """The runtime's `Settings`: an engine's `limits`, and the run's policy."""
        language, policy = self.module.language, self.policy
        fields = {
            **limits,
            "residue": language.literal(policy.residue) if policy.residue else None,
            "compensation_budget": language.optional_duration(policy.budget_ms),
        }
        return language.structure("Settings", fields)

    def writer(self, root: ir.Component | ir.Function) -> Lowering:
        return self._new_writer(self.module, root)

    def steps(self, component: ir.Component, place: str | None = None) -> str:
        facts = flow.of(component, self.policy.dispatch)
        is_callee = component in self._callees
        return self.writer(component).steps(facts, is_callee=is_callee, place=place)


class Saga:
    def __init__(self, owner: Workflows, component: ir.Component, name: str) -> None:
        self.component = component
        self.name = name
        """Of its workflow in the workflows' module."""
        self._owner, self._records = owner, owner.module.records
        language, names = owner.module.language, owner.module.names
        self._body = owner.module.functions[component]

        def helper(job: str) -> str:
            return names.fresh(language.word(f"{component.full_name}_{job}"))

        deadline = component.deadline
        self._handler = helper("compensated") if component.on_compensated else ""
        self._deadline = helper("deadline") if deadline and deadline.times else ""
        self.id_function = helper("id") if component.id else ""
        senders = Namer()
        self.signals = [
            Signal(
                each, senders.fresh(language.word(f"send_{each}")), of, self._records
            )
            for each, of in component.signals.items()
        ]

    @property
    def config(self) -> Config:
        return self._records.config(self.component)

    @property
    def result_type(self) -> str:
        return self._records.annotation(self.component.result)

    @property
    def result_codec(self) -> Code:
        return self._records.reply_codec(self.component.result)

    @property
    def functions(self) -> Iterator[str]:
        component, writer = self.component, self._owner.writer
        self._records.config(component)
        yield self._owner.steps(component)
        if component.id:
            yield writer(component).define_id(component, component.id, self.id_function)
        if component.deadline and self._deadline:
            yield writer(component).deadline(
                component, component.deadline, self._deadline
            )
        if handler := component.on_compensated:
            yield writer(component).on_compensated(component, handler, self._handler)

    @property
    def fields(self) -> dict[str, Piece | None]:
        """Those of the runtime's `Component`."""
        language, component = self._owner.module.language, self.component
        signals = [(each.name, each.codec) for each in self.signals]
        handler = component.on_compensated
        codec = self._records.codec(handler.value.type) if handler else None
        fixed_ms = component.deadline_ms
        return {
            "name": language.literal(component.full_name),
            "settings": "SETTINGS",
            "body": self._body,
            "config": self.config.codec,
            "result": None if component.result == ir.UNIT else self.result_codec,
            "get_id": self.id_function or None,
            "deadline": self._deadline or language.optional_duration(fixed_ms),
            "signals": language.mapping(signals) if signals else None,
            "on_compensated": language.pair(self._handler, codec) if codec else None,
        }
