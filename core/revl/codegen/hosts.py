"""What a generated package says about each crossing, and asks of the hosts."""

from functools import lru_cache
from typing import NamedTuple

from revl import ir
from revl.codegen.code import Piece
from revl.codegen.declarations import Declarations
from revl.codegen.language import Language
from revl.codegen.naming import host_paths, identifier, parameter_names
from revl.codegen.uses import use
from revl.durations import format_duration
from revl.targets.names import Namer, pascal_case


class HostFunction(NamedTuple):
    """One function that the user writes."""

    hosts: "Hosts"
    crossing: ir.Crossing
    name: str
    duties: list[str]
    """Where it is declared and what it must do, as the lines of its comment."""

    @property
    def params(self) -> list[str]:
        return [*self.hosts.params(self.crossing), f"step: {use('Step')}"]

    @property
    def result(self) -> str:
        return self.hosts.records.result(self.crossing.result)


class Service(NamedTuple):
    attribute: str
    interface: str
    starter_class: str
    methods: list[HostFunction]


class Hosts:
    def __init__(
        self, program: ir.Program, language: Language, records: Declarations
    ) -> None:
        self.language, self.records = language, records
        namer = Namer(language.reserved)
        self.names = {
            each: namer.fresh(identifier(language.word(each.name), language.reserved))
            for each in program.crossings
        }
        """What the module `crossings` calls each."""
        served = served_crossings(program)
        self.served = [self.names[each] for each in served]
        sink = language.word("record_residue")
        self._paths = host_paths(served, language.member_reserved, sink)
        self._reverses = reverses = _reversed_forwards(program)
        functions = [
            HostFunction(
                self, each, self._paths[each.name][-1], _duties(each, reverses)
            )
            for each in served
        ]
        self.externs = [each for each in functions if not each.crossing.key]
        self.services = self._services([f for f in functions if f.crossing.key])

    def params(self, crossing: ir.Crossing) -> list[str]:
        names = parameter_names(crossing, self.language.param_reserved)
        return [
            f"{name}: {self.records.annotation(param.type)}"
            for name, param in zip(names, crossing.params, strict=True)
        ]

    def fields(self, crossing: ir.Crossing) -> dict[str, Piece | None]:
        """What the runtime is told of a crossing, besides its name."""
        language, evidence = self.language, crossing.evidence
        key = crossing.key_index
        forwards = self._reverses.get(crossing.name) if evidence.fenced else None
        return {
            "host": language.sequence(
                map(language.literal, self._paths[crossing.name])
            ),
            "params": language.sequence(
                self.records.codec(param.type) for param in crossing.params
            ),
            "reply": self.records.reply_codec(crossing.result),
            "timeout": language.duration(crossing.timeout_ms),
            "retry": self._retry(crossing.retry) or language.literal(None),
            "owed_retry": self._retry(crossing.owed_retry),
            "reasks": str(crossing.reasks) if crossing.reasks else None,
            "key": None if key is None else str(key),
            "keyed": language.flag(evidence.keyed),
            "fenced": language.flag(evidence.fenced),
            "reverses": language.sequence(map(language.literal, forwards))
            if forwards
            else None,
            "settles": language.optional_duration(evidence.settles_ms),
            "scope": language.literal(crossing.scope) if crossing.scope else None,
        }

    def note(self, crossing: ir.Crossing) -> str:
        return f"{crossing.span.at}: {retry_note(crossing.name, crossing.retry)}"

    def _retry(self, retry: ir.Retry) -> Piece | None:
        if not retry.repeatable:
            return None
        fields = {
            "first": str(retry.first),
            "attempts": None if retry.attempts is None else str(retry.attempts),
            "window": self.language.optional_duration(retry.window_ms),
            "every": self.language.optional_duration(retry.every_ms),
        }
        return self.language.structure("Retry", fields)

    def _services(self, methods: list[HostFunction]) -> list[Service]:
        attributes = (path[0] for path in self._paths.values())
        classes = Namer({*self.language.reserved, "Rejected", *attributes})
        services: dict[str, Service] = {}
        for method in methods:
            attribute = self._paths[method.crossing.name][0]
            if attribute not in services:
                name = pascal_case(attribute)
                interface, starter = classes.fresh(f"{name}Host"), classes.fresh(name)
                services[attribute] = Service(attribute, interface, starter, [])
            services[attribute].methods.append(method)
        return list(services.values())


def served_crossings(program: ir.Program) -> list[ir.Crossing]:
    """One crossing for each name that a worker must serve.

    Where versions differ it is the one with the longest timeout, since a worker that
    shuts down waits for that long.
    """
    by_name: dict[str, ir.Crossing] = {}
    for crossing in program.crossings:
        if crossing.timeout_ms > by_name.setdefault(crossing.name, crossing).timeout_ms:
            by_name[crossing.name] = crossing
    return list(by_name.values())


@lru_cache(maxsize=1024)
def retry_note(call: str, retry: ir.Retry) -> str:
    """The comment that stands beside a call."""
    return f"{call}: {retry.summary}, because {retry.because}."


def _reversed_forwards(program: ir.Program) -> dict[str, dict[str, None]]:
    """By the name of each inverse, those of the forwards that it reverses."""
    found: dict[str, dict[str, None]] = {}
    for component in program.components:
        for each in (component, *component.callees):
            for action in each.actions:
                if action.inverse:
                    forwards = found.setdefault(action.inverse.call.crossing.name, {})
                    forwards[action.forward.crossing.name] = None
    return found


def _duties(crossing: ir.Crossing, reverses: dict[str, dict[str, None]]) -> list[str]:
    evidence, duties = crossing.evidence, [crossing.span.at]
    if evidence.fenced:
        duties.append(
            "Must write through the fence, which drops repeats and latecomers."
        )
    elif evidence.keyed:
        duties.append(
            f"May be called again with the same `{evidence.key or 'step.key'}`, "
            "and must then apply nothing more."
        )
    if evidence.settles_ms is not None:
        settles = format_duration(evidence.settles_ms)
        duties.append(f"No request may land over {settles} after this gives it up.")
    if forwards := reverses.get(crossing.name):
        duties.append(
            f"Reverses {', '.join(forwards)}. Must be harmless if that never landed."
        )
    return duties
