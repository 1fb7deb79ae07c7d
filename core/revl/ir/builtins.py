"""Every pure operation of the language, in one table.

`Str.slice` is a method, `Int.+` an operator, and `List.[]` indexing. The receiver
or left operand is the first parameter.
"""

from typing import NamedTuple

from revl.ir.constructs import Construct
from revl.ir.types import (
    BOOL,
    FLOAT,
    INT,
    STR,
    ListType,
    MapType,
    OpaqueType,
    OptType,
    ResultType,
    Type,
)
from revl.limits import DURATION_DAYS

ITEM = OpaqueType("T")
"""In a signature, stands for the receiver's item type or the operands' type."""

MAX_REPEAT_LENGTH = 2**24
"""`repeat` faults past this many code points, since engines differ beyond it."""
MAX_RANGE_LENGTH = 1_000_000
"""`range` faults past this many items. A negative count gives an empty list."""
MAX_DURATION_MS = DURATION_DAYS * 86_400_000

OVERFLOW = "revl: Int overflow"
DIVISION_BY_ZERO = "revl: division by zero"
OUT_OF_RANGE = "revl: index out of range"
MISSING_KEY = "revl: key not found"
TOO_LONG = "revl: Str too long"
RANGE_TOO_LONG = "revl: range too long"
DURATION_TOO_LONG = "revl: duration too long"
ASSERTION_FAILED = "revl: assertion failed"


class Builtin(NamedTuple):
    name: str
    params: tuple[Type, ...]
    result: Type
    can_fault: bool
    deterministic: bool
    """Safe in workflow code. The gate refuses an entry that does not say so."""


def _total(names: str, *params: Type, result: Type) -> list[Builtin]:
    """Deterministic operations that give a value for every input."""
    return [Builtin(name, params, result, False, True) for name in names.split()]


def _partial(names: str, *params: Type, result: Type) -> list[Builtin]:
    """Deterministic operations that fault on some inputs."""
    return [Builtin(name, params, result, True, True) for name in names.split()]


_LIST, _MAP, _CHECKED = ListType(ITEM), MapType(ITEM), ResultType(INT, STR)

_TABLE = [
    *_total("== !=", ITEM, ITEM, result=BOOL),
    *_total("Bool.!", BOOL, result=BOOL),
    *_total("Bool.template", BOOL, result=STR),
    *_partial("Int.+ Int.- Int.* Int.%", INT, INT, result=INT),
    *_partial("Int.-x", INT, result=INT),
    *_total("Int.< Int.<= Int.> Int.>=", INT, INT, result=BOOL),
    *_partial("Int.div_trunc Int.div_floor", INT, INT, result=INT),
    *_partial("Int.div_euclid Int.mod", INT, INT, result=INT),
    *_partial("Int.checked_div_trunc Int.checked_div_floor", INT, INT, result=_CHECKED),
    *_partial("Int.checked_div_euclid", INT, INT, result=_CHECKED),
    *_total("Int.checked_mod Int.checked_add", INT, INT, result=_CHECKED),
    *_total("Int.checked_sub Int.checked_mul", INT, INT, result=_CHECKED),
    *_total("Int.to_str Int.to_char", INT, result=STR),
    *_total("Int.widen", INT, result=FLOAT),
    *_total("Float.+ Float.- Float.* Float./ Float.%", FLOAT, FLOAT, result=FLOAT),
    *_total("Float.-x", FLOAT, result=FLOAT),
    *_total("Float.< Float.<= Float.> Float.>=", FLOAT, FLOAT, result=BOOL),
    *_total("Float.to_str", FLOAT, result=STR),
    # These fault with OVERFLOW when the result is no `Int`, also for NaN.
    *_partial("Float.round Float.floor Float.ceil", FLOAT, result=INT),
    *_partial("range", INT, result=ListType(INT)),
    *_total("Str.+ Str.concat", STR, STR, result=STR),
    *_total("Str.< Str.<= Str.> Str.>=", STR, STR, result=BOOL),
    *_total("Str.length", STR, result=INT),
    *_total("Str.slice", STR, INT, INT, result=STR),
    *_total("Str.indexOf", STR, STR, result=INT),
    *_partial("Str.charAt Str.repeat", STR, INT, result=STR),
    *_partial("Str.charCodeAt Str.codepoint_at", STR, INT, result=INT),
    *_total("Str.split", STR, STR, result=ListType(STR)),
    *_total("Str.startsWith Str.endsWith", STR, STR, result=BOOL),
    *_total("Str.is_digit Str.is_alpha Str.is_alnum Str.is_space", STR, result=BOOL),
    *_total("Str.trim", STR, result=STR),
    *_total("Str.to_int", STR, result=OptType(INT)),
    *_total("List.length", _LIST, result=INT),
    *_total("List.slice", _LIST, INT, INT, result=_LIST),
    *_total("List.concat", _LIST, _LIST, result=_LIST),
    *_total("List.indexOf", _LIST, ITEM, result=INT),
    *_total("List.push", _LIST, ITEM, result=_LIST),
    *_total("List.join", ListType(STR), STR, result=STR),
    *_partial("List.[]", _LIST, INT, result=ITEM),
    *_total("Map.empty", result=_MAP),
    *_total("Map.set", _MAP, STR, ITEM, result=_MAP),
    *_total("Map.remove", _MAP, STR, result=_MAP),
    *_total("Map.lookup", _MAP, STR, result=OptType(ITEM)),
    *_total("Map.has", _MAP, STR, result=BOOL),
    *_total("Map.size", _MAP, result=INT),
    *_total("Map.keys", _MAP, result=ListType(STR)),
    *_partial("Map.[]", _MAP, STR, result=ITEM),
]

BUILTINS = {builtin.name: builtin for builtin in _TABLE}

RECORDED: dict[Construct, Type] = {
    Construct.RUN_ID: STR,
    Construct.UUID: STR,
    Construct.NOW: INT,
}
"""The builtins that are not pure, with their results. A run records their values."""

IMPLICIT = frozenset({"Int.widen", "Bool.template"})
"""Conversions that the checker inserts. An author cannot call them."""


TO_TEXT = {INT: "Int.to_str", FLOAT: "Float.to_str", BOOL: "Bool.template"}
"""The conversion that the checker inserts for a value in a template."""
