"""Puts many generated cases into one program."""

import revl
from revl import ir
from tests.properties import expressions, sagas, values
from tests.properties.sampling import sample


def expression_cases(count):
    """Half have a given builtin outermost, each builtin in turn. The rest are free."""
    each = max(1, count // 2 // len(ir.BUILTINS))
    cases = [
        case
        for name in ir.BUILTINS
        for case in sample(expressions.expressions(name), each, salt=name)
    ]
    return cases + sample(expressions.expressions(), max(1, count - len(cases)))


def saga_cases(count, *, every_form=False):
    return sample(sagas.sagas(every_form), count)


def source_of(cases):
    numbered = (case.source.replace("§", str(n)) for n, case in enumerate(cases))
    return "\n\n".join([values.DECLARATIONS + sagas.DECLARATIONS, *numbered]) + "\n"


def compiled(cases):
    """A program whose components are `cases`, in order."""
    names = [f"Case{number}" for number in range(len(cases))]
    return revl.compile_source(source_of(cases), name="cases.revl", components=names)
