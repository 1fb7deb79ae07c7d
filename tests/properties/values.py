"""The types that cases use, and values at the edges where languages differ."""

import math

from hypothesis import strategies as st

from revl import ir
from revl.ir import BOOL, FLOAT, INT, STR, Case, ListType, MapType, Member, OptType

POINT = ir.RecordType(
    (Member("x", INT), Member("label", STR), Member("weight", OptType(FLOAT))), "Point"
)
ODD = ir.RecordType(
    (Member("__proto__", STR), Member("constructor", INT), Member("class", BOOL)), "Odd"
)
SHAPE = ir.VariantType(
    "Shape", (Case("Dot", None), Case("Circle", FLOAT), Case("Pin", POINT))
)
CHECKED = ir.ResultType(INT, STR)

DECLARATIONS = """\
type Point = { x: Int, label: Str, weight: Float? }
type Odd = { __proto__: Str, constructor: Int, class: Bool }
type Shape = Dot | Circle(Float) | Pin(Point)
"""

SCALARS = [INT, STR, FLOAT, BOOL]
ITEMS = [*SCALARS, POINT, SHAPE, ListType(FLOAT)]
TYPES = [
    *ITEMS,
    ODD,
    CHECKED,
    ListType(INT),
    ListType(STR),
    ListType(OptType(INT)),
    MapType(INT),
    MapType(FLOAT),
    OptType(INT),
    OptType(STR),
    OptType(BOOL),
    OptType(POINT),
]

SMALL_INTS = st.integers(-9, 9)
EDGE_INTS = st.sampled_from(
    [-1, ir.INT_MIN, ir.INT_MAX, ir.INT_MIN + 1, 2**31, -(2**32), 2**62, 3_037_000_500]
    + [2**53 - 1, 2**53, 2**53 + 1, -(2**53) - 1]
)
CODE_POINTS = st.sampled_from([65, 0xD7FF, 0xD800, 0xDFFF, 0x1F600, 0x10FFFF, 0x110000])

_FLOATS = st.sampled_from(
    [0.0, -0.0, 1.0, -2.5, 0.1, 100.0, 1e21, 1e20, 1e-6, 1e-7, 1e16, 123456789.125]
    + [5e-324, 1.7976931348623157e308, 2.0**53, math.nan, math.inf, -math.inf]
)
_WORDS = st.sampled_from(
    ["", "a", "__proto__", "constructor", "10", "9", "-0", "007", "+1", " 1", "1_0"]
    + ["9223372036854775807", "9223372036854775808", "-9223372036854775808", "a,b,,"]
    + [
        "😀",
        "\uffff",
        "a😀b😀",
        "٣",
        "é",
        "\u00a0x\u2028",
        "\t x\r\n",
        "1\n",
        "$&",
        "{x}",
    ]
)
_TEXT = st.text("ab1 ,_-\\\"'`${}😀\uff5eß\n", max_size=5)


def values(type_):
    """Values of `type_` as hosts see them."""
    match type_:
        case ir.Scalar():
            return {
                INT: st.one_of(SMALL_INTS, SMALL_INTS.map(abs), EDGE_INTS, CODE_POINTS),
                FLOAT: _FLOATS | st.floats(),
                STR: _WORDS | _TEXT,
                BOOL: st.booleans(),
            }[type_]
        case ir.ListType():
            return st.lists(values(type_.item), max_size=4)
        case ir.MapType():
            return st.dictionaries(_WORDS, values(type_.item), max_size=4)
        case ir.OptType():
            return st.none() | values(type_.item)
        case ir.RecordType():
            return st.fixed_dictionaries({n: values(t) for n, t in type_.fields})
        case _:
            return st.one_of(
                st.fixed_dictionaries(
                    {"tag": st.just(name)} | ({"value": values(inner)} if inner else {})
                )
                for name, inner in type_.cases
            )


def on_the_wire(value):
    match value:
        case dict():
            return {key: on_the_wire(inner) for key, inner in value.items()}
        case list():
            return [on_the_wire(inner) for inner in value]
        case float() if not math.isfinite(value):
            return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[repr(value)]
        case int() if abs(value) >= 2**53:
            return str(value)
    return value


def literal(value):
    """The source of a scalar, or None if it has to come in through `config`."""
    match value:
        case bool():
            return str(value).lower()
        case str() if not any(part in value for part in ("\n", "\r", "${")):
            return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
        case int() | float() if math.isfinite(value) and value != ir.INT_MIN:
            return f"({value!r})" if repr(value).startswith("-") else repr(value)
    return None
