"""Uses of allowed constructs that Grove has no form for."""

from collections.abc import Iterator

from revl.ir import (
    UNIT,
    Component,
    Construct,
    Field,
    Kept,
    Name,
    Node,
    OptType,
    Program,
    RecordOf,
    SubSaga,
    walk,
)
from revl.plugin import Refusal
from revl_grove.allowlist import not_shown
from revl_grove.spelling import without_some

_UNITS = (UNIT, OptType(UNIT))


def refusals(program: Program) -> Iterator[Refusal]:
    reached = (each for saga in program.components for each in (saga, *saga.callees))
    for component in dict.fromkeys(reached):
        yield from _refusals_in(component)


def _refusals_in(component: Component) -> Iterator[Refusal]:
    handler = component.on_compensated
    in_handler = set(walk(handler)) if handler else set()
    returned = without_some(handler.value) if handler else None
    if returned and not isinstance(returned, RecordOf):
        yield Refusal(
            Construct.ON_COMPENSATED,
            returned.span,
            not_shown("`return` of anything but a block of fields"),
            "return a record literal: `return { name: value }`",
        )

    records = {returned, *(run.config for run in component.every(SubSaga))}
    selected_from: set[Node] = set()
    for part in component.nodes:
        if isinstance(part, Field):
            selected_from.add(part.target)
            if part.optional and part not in in_handler:
                yield Refusal(
                    Construct.OPTIONAL_FIELD,
                    part.span,
                    not_shown("value that may be missing, outside `on compensated`"),
                    "pass the whole optional value, and look inside it in the host",
                )
        elif isinstance(part, Name | Kept) and part not in selected_from:
            if part.binding is component.config:
                yield Refusal(
                    Construct.NAME,
                    part.span,
                    not_shown("use of a workflow's input as a whole"),
                    "pass the fields of `config` one by one",
                )
            elif part.type in _UNITS:
                yield Refusal(
                    Construct.UNIT,
                    part.span,
                    not_shown("value that stands for nothing"),
                    "leave this value out, or declare a result for its call",
                )
        elif isinstance(part, RecordOf) and not part.base and part not in records:
            yield Refusal(
                Construct.RECORD_LITERAL,
                part.span,
                not_shown("block of fields inside another"),
                "pass the fields one by one, or take the record from `config`",
            )
