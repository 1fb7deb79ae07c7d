"""Renaming around a language's reserved words, by the same rules in every generator."""

from collections.abc import Iterable

from revl import ir
from revl.targets.names import Namer, pascal_case


def identifier(name: str, reserved: frozenset[str]) -> str:
    """`name` itself where it is free.

    Python mangles `__name` in a class, and bundlers and prototypes have a use for it.
    """
    if name.startswith("__"):
        return f"x{name}"
    return f"{name}_" if name in reserved else name


def distinct(names: Iterable[str], reserved: frozenset[str]) -> dict[str, str]:
    """An identifier for each name. Those that need no change are never changed."""
    namer = Namer(reserved)
    in_turn = sorted(dict.fromkeys(names), key=lambda n: identifier(n, reserved) != n)
    return {name: namer.fresh(identifier(name, reserved)) for name in in_turn}


def parameter_names(crossing: ir.Crossing, reserved: frozenset[str]) -> list[str]:
    names = distinct((param.name for param in crossing.params), reserved)
    return [names[param.name] for param in crossing.params]


def host_paths(
    crossings: list[ir.Crossing], reserved: frozenset[str], sink: str
) -> dict[str, tuple[str, ...]]:
    """By activity type, the members that lead from the hosts to its function."""
    top = distinct((c.key or c.method for c in crossings), reserved | {sink})
    methods = distinct((c.method for c in crossings if c.key), reserved)
    return {
        c.name: (top[c.key], methods[c.method]) if c.key else (top[c.method],)
        for c in crossings
    }


def client_names(program: ir.Program, reserved: Iterable[str]) -> dict[object, str]:
    """By name for the newest version of a component, and by node for each version."""
    namer = Namer(reserved)
    names: dict[object, str] = {n: namer.fresh(pascal_case(n)) for n in program.newest}
    for each in program.components:
        names[each] = namer.fresh(f"{names[each.name]}V{each.version}")
    return names
