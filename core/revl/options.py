"""The `--option K=V` settings of a target."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, TypeVar

import attrs

from revl.diagnostics import UsageError, did_you_mean
from revl.ir import Program

T = TypeVar("T")


@attrs.frozen(kw_only=True)
class Option(Generic[T]):
    name: str
    values: str
    """What may follow the `=`, as help shows it."""
    help: str
    default: T
    parse: Callable[[str], T]
    """Raises `ValueError` with what to write instead."""
    derive: Callable[[Program], str] | None = None
    """Gives the default, as text, if that depends on the program."""
    naming_counts: bool = False
    """Naming the default does not do quite the same as leaving the option out."""


def choice(
    name: str, *values: str, help: str, naming_counts: bool = False
) -> Option[str]:
    """An option with a fixed set of values, of which the first is the default."""

    def parse(text: str) -> str:
        if text not in values:
            raise ValueError(f"give {' or '.join(values)}")
        return text

    return Option(
        name=name,
        values="|".join(values),
        help=help,
        default=values[0],
        parse=parse,
        naming_counts=naming_counts,
    )


def whole_number(text: str) -> int | None:
    """None unless it is one to nine plain digits."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None


class Options:
    """Parsed settings: `options[RESIDUE]` is the user's value, or the default."""

    def __init__(
        self, declared: Iterable[Option[Any]], given: Mapping[str, str]
    ) -> None:
        self.given = dict(given)
        self._known = known = {option.name: option for option in declared}
        self._values: dict[str, Any] = {}
        for name, text in given.items():
            if name not in known:
                listing = f"the options are: {', '.join(known) or 'none'}"
                raise UsageError(
                    f"unknown option `{name}`", did_you_mean(name, known) or listing
                )
            try:
                self._values[name] = known[name].parse(text)
            except ValueError as error:
                raise UsageError(f"`{name}` cannot be `{text}`", str(error)) from None

    def for_program(self, program: Program) -> "Options":
        """These, with the defaults that depend on the program filled in."""
        declared = self._known.values()
        derived = {o.name: o.derive(program) for o in declared if o.derive}
        return Options(declared, derived | self.given)

    def differ(self, other: "Options", option: Option[Any]) -> bool:
        is_named, was_named = (option.name in each.given for each in (self, other))
        if option.naming_counts and is_named != was_named:
            return True
        return bool(self[option] != other[option])

    def __getitem__(self, option: Option[T]) -> T:
        value: T = self._values.get(option.name, option.default)
        return value
