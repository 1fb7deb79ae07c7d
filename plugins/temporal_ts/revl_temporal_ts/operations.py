"""How TypeScript spells each builtin and operator. What is not here is refused."""

from functools import partial

from revl.codegen.code import Code, Spelling
from revl.codegen.uses import use

from .code import Binds, array, call, infix, member, prefix, spread

_ORDERINGS = ("<", "<=", ">", ">=")


def _function(name: str) -> Spelling:
    return lambda *args: call(use(name), *args)


def _method(name: str) -> Spelling:
    return lambda on, *args: call(member(on, name), *args)


def _count(name: str) -> Spelling:
    return lambda on: call("BigInt", member(on, name))


def _operator(symbol: str, binds: Binds) -> Spelling:
    return lambda left, right: infix(left, symbol, right, binds)


def _inside(function: str, spelling: Spelling) -> Spelling:
    return lambda *args: call(use(function), spelling(*args))


def _order(symbol: str, identity: str, left: Code, right: Code) -> Code:
    # In `f(a < b, c > (d))`, TypeScript would see type arguments and a call.
    if symbol == ">" and right.within(Binds.SUM).flat.startswith("("):
        right = call(identity, right)
    return infix(left, symbol, right, Binds.COMPARISON)


def _text_order(symbol: str, left: Code, right: Code) -> Code:
    return infix(
        call(use("pure.compare"), left, right), symbol, Code("0"), Binds.COMPARISON
    )


_ADD, _SUBTRACT = _operator("+", Binds.SUM), _operator("-", Binds.SUM)
_MULTIPLY, _NEGATE = _operator("*", Binds.PRODUCT), partial(prefix, "-")

SPELLINGS: dict[str, Spelling] = {
    "==": _function("pure.equal"),
    "!=": lambda *args: prefix("!", call(use("pure.equal"), *args)),
    **{f"Int.{symbol}": partial(_order, symbol, "BigInt") for symbol in _ORDERINGS},
    **{f"Float.{symbol}": partial(_order, symbol, "Number") for symbol in _ORDERINGS},
    **{f"Str.{symbol}": partial(_text_order, symbol) for symbol in _ORDERINGS},
    "Bool.!": partial(prefix, "!"),
    "Bool.template": _function("String"),
    "Int.+": _inside("pure.int64", _ADD),
    "Int.-": _inside("pure.int64", _SUBTRACT),
    "Int.*": _inside("pure.int64", _MULTIPLY),
    "Int.-x": _inside("pure.int64", _NEGATE),
    "Int.%": _function("pure.remainder"),
    "Int.div_trunc": _function("pure.divTrunc"),
    "Int.div_floor": _function("pure.divFloor"),
    "Int.div_euclid": _function("pure.divEuclid"),
    "Int.mod": _function("pure.mod"),
    "Int.checked_div_trunc": _function("pure.checkedDivTrunc"),
    "Int.checked_div_floor": _function("pure.checkedDivFloor"),
    "Int.checked_div_euclid": _function("pure.checkedDivEuclid"),
    "Int.checked_mod": _function("pure.checkedMod"),
    "Int.checked_add": _inside("pure.checked", _ADD),
    "Int.checked_sub": _inside("pure.checked", _SUBTRACT),
    "Int.checked_mul": _inside("pure.checked", _MULTIPLY),
    "Int.to_str": _function("String"),
    "Int.to_char": _function("pure.toChar"),
    "Int.widen": _function("Number"),
    "Float.+": _ADD,
    "Float.-": _SUBTRACT,
    "Float.*": _MULTIPLY,
    "Float./": _operator("/", Binds.PRODUCT),
    "Float.%": _operator("%", Binds.PRODUCT),
    "Float.-x": _NEGATE,
    "Float.to_str": _function("String"),
    "Float.round": _function("pure.round"),
    "Float.floor": _function("pure.floor"),
    "Float.ceil": _function("pure.ceil"),
    "Str.+": _ADD,
    "Str.concat": _ADD,
    "Str.length": _function("pure.length"),
    "Str.slice": _function("pure.substring"),
    "Str.indexOf": _function("pure.find"),
    "Str.charAt": _function("pure.charAt"),
    "Str.charCodeAt": _function("pure.codePointAt"),
    "Str.codepoint_at": _function("pure.codePointAt"),
    "Str.repeat": _function("pure.repeat"),
    "Str.split": _function("pure.split"),
    "Str.startsWith": _method("startsWith"),
    "Str.endsWith": _method("endsWith"),
    "Str.is_digit": _function("pure.isDigit"),
    "Str.is_alpha": _function("pure.isAlpha"),
    "Str.is_alnum": _function("pure.isAlnum"),
    "Str.is_space": _function("pure.isSpace"),
    "Str.trim": _function("pure.trim"),
    "Str.to_int": _function("pure.toInt"),
    "range": _function("pure.range"),
    "List.length": _count("length"),
    "List.slice": _function("pure.sublist"),
    "List.concat": lambda left, right: array([spread(left), spread(right)]),
    "List.indexOf": _function("pure.indexOf"),
    "List.push": lambda items, item: array([spread(items), item]),
    "List.join": _method("join"),
    "List.[]": _function("pure.item"),
    "Map.empty": _function("new Map"),
    "Map.set": _function("pure.withEntry"),
    "Map.remove": _function("pure.without"),
    "Map.lookup": _function("pure.lookup"),
    "Map.has": _method("has"),
    "Map.size": _count("size"),
    "Map.keys": _function("pure.keys"),
    "Map.[]": _function("pure.entry"),
}
