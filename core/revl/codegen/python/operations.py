"""How Python spells each builtin and operator. What is not here is refused."""

from revl.codegen.code import Code, Spelling
from revl.codegen.uses import use

from .code import Binds, bracketed, call, infix, loose


def _function(name: str) -> Spelling:
    return lambda *args: call(use(name), *args)


def _method(name: str) -> Spelling:
    return lambda on, *args: Code(call(f"{on.within(Binds.ATOM)}.{name}", *args).flat)


def _operator(symbol: str, binds: Binds = Binds.COMPARISON) -> Spelling:
    return lambda left, right: infix(left, symbol, right, binds)


def _inside(function: str, spelling: Spelling) -> Spelling:
    return lambda *args: call(use(function), spelling(*args))


def _negated(value: Code) -> Code:
    return loose(f"-{value.within(Binds.AWAIT)}", Binds.SIGN)


def negation(value: Code) -> Code:
    return loose(f"not {value.within(Binds.SUM)}", Binds.NOT)


def spread(value: Code, stars: str = "*") -> str:
    return f"{stars}{value.within(Binds.ATOM)}"


_ADD, _SUBTRACT = _operator("+", Binds.SUM), _operator("-", Binds.SUM)
_MULTIPLY = _operator("*", Binds.PRODUCT)

SPELLINGS: dict[str, Spelling] = {
    "==": _operator("=="),
    "!=": _operator("!="),
    **{
        f"{type_}.{symbol}": _operator(symbol)
        for type_ in ("Int", "Float", "Str")
        for symbol in ("<", "<=", ">", ">=")
    },
    "Bool.!": negation,
    "Bool.template": _function("pure.bool_text"),
    "Int.+": _inside("pure.int64", _ADD),
    "Int.-": _inside("pure.int64", _SUBTRACT),
    "Int.*": _inside("pure.int64", _MULTIPLY),
    "Int.-x": _inside("pure.int64", _negated),
    "Int.%": _function("pure.remainder"),
    "Int.div_trunc": _function("pure.div_trunc"),
    "Int.div_floor": _function("pure.div_floor"),
    "Int.div_euclid": _function("pure.div_euclid"),
    "Int.mod": _function("pure.mod"),
    "Int.checked_div_trunc": _function("pure.checked_div_trunc"),
    "Int.checked_div_floor": _function("pure.checked_div_floor"),
    "Int.checked_div_euclid": _function("pure.checked_div_euclid"),
    "Int.checked_mod": _function("pure.checked_mod"),
    "Int.checked_add": _inside("pure.checked", _ADD),
    "Int.checked_sub": _inside("pure.checked", _SUBTRACT),
    "Int.checked_mul": _inside("pure.checked", _MULTIPLY),
    "Int.to_str": _function("str"),
    "Int.to_char": _function("pure.to_char"),
    "Int.widen": _function("float"),
    "Float.+": _ADD,
    "Float.-": _SUBTRACT,
    "Float.*": _MULTIPLY,
    "Float./": _function("pure.divide"),
    "Float.%": _function("pure.float_remainder"),
    "Float.-x": _negated,
    "Float.to_str": _function("pure.float_text"),
    "Float.round": _function("pure.round_float"),
    "Float.floor": _function("pure.floor"),
    "Float.ceil": _function("pure.ceil"),
    "Str.+": _ADD,
    "Str.concat": _ADD,
    "Str.length": _function("len"),
    "Str.slice": _function("pure.substring"),
    "Str.indexOf": _method("find"),
    "Str.charAt": _function("pure.char_at"),
    "Str.charCodeAt": _inside("ord", _function("pure.char_at")),
    "Str.codepoint_at": _inside("ord", _function("pure.char_at")),
    "Str.repeat": _function("pure.repeat"),
    "Str.split": _function("pure.split"),
    "Str.startsWith": _method("startswith"),
    "Str.endsWith": _method("endswith"),
    "Str.is_digit": _function("pure.is_digit"),
    "Str.is_alpha": _function("pure.is_alpha"),
    "Str.is_alnum": _function("pure.is_alnum"),
    "Str.is_space": _function("pure.is_space"),
    "Str.trim": _function("pure.trim"),
    "Str.to_int": _function("pure.to_int"),
    "range": _function("pure.count_to"),
    "List.length": _function("len"),
    "List.slice": _function("pure.sublist"),
    "List.concat": lambda left, right: bracketed("[", map(spread, (left, right)), "]"),
    "List.indexOf": _function("pure.index_of"),
    "List.push": lambda items, item: bracketed("[", (spread(items), item), "]"),
    "List.join": _function("pure.join"),
    "List.[]": _function("pure.item"),
    "Map.empty": lambda: Code("{}"),
    "Map.set": _function("pure.with_entry"),
    "Map.remove": _function("pure.without"),
    "Map.lookup": _method("get"),
    "Map.has": _function("pure.has"),
    "Map.size": _function("len"),
    "Map.keys": _function("sorted"),
    "Map.[]": _function("pure.entry"),
}
