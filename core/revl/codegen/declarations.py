"""Which records and variants a generated package declares, and under which names."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from typing import NamedTuple, assert_never

from revl import ir
from revl.codegen.code import Code
from revl.codegen.language import Language
from revl.codegen.naming import identifier
from revl.codegen.uses import recording, use
from revl.targets.names import Namer, pascal_case, snake_case

MODULE = "records."


class Declared(NamedTuple):
    type: str
    codec: str


class Config:
    """A component's config. Each name counts as used by the file that asks for it."""

    def __init__(self, names: Declared, given: str) -> None:
        self._names, self._given = names, given

    @property
    def type(self) -> str:
        """As the saga sees it."""
        return use(MODULE + self._names.type)

    @property
    def input_type(self) -> str:
        """As a caller gives it."""
        return use(MODULE + self._given)

    @property
    def codec(self) -> str:
        return use(MODULE + self._names.codec)


Defaults = list[tuple[str, ir.Literal]]


class Declarations(ABC):
    """Declares each record and variant when it is first mentioned."""

    def __init__(self, language: Language, imported: Iterable[str] = ()) -> None:
        self.declarations: list[str] = []
        self.used: set[str] = set()
        """What the declarations use."""
        self._language = language
        self._namer = Namer({*language.reserved, *imported})
        self._declared: dict[tuple[ir.Type, str | None], Declared] = {}
        self._configs: dict[ir.Component, Config] = {}

    @abstractmethod
    def annotation(self, type_: ir.Type, module: str = MODULE) -> str:
        """`module` is what goes before a declared name."""

    @abstractmethod
    def _optional_codec(self, item: Code) -> Code: ...

    @abstractmethod
    def _result_codec(self, ok: Code, err: Code) -> Code: ...

    @abstractmethod
    def _write_fields(
        self, name: str, type_: ir.RecordType, omissible: Collection[str]
    ) -> None: ...

    @abstractmethod
    def _write_record_codec(
        self, names: Declared, type_: ir.RecordType, defaults: Defaults
    ) -> None: ...

    @abstractmethod
    def _write_variant(self, names: Declared, type_: ir.VariantType) -> None: ...

    def codec(self, type_: ir.Type, module: str = MODULE) -> Code:
        match type_:
            case ir.Scalar():
                return Code(use(f"wire.{type_.construct.upper()}"))
            case ir.ListType() | ir.MapType():
                name = use(f"wire.{self._language.word(f'{type_.construct}_of')}")
                return self._language.call(name, self.codec(type_.item, module))
            case ir.OptType():
                return self._optional_codec(self.codec(type_.item, module))
            case ir.ResultType():
                ok, err = self.codec(type_.ok, module), self.codec(type_.err, module)
                return self._result_codec(ok, err)
            case ir.RecordType() | ir.VariantType():
                return Code(use(module + self.declare(type_).codec))
            case ir.OpaqueType() | ir.UnmappedType():
                return Code(use("wire.OPAQUE"))
            case _:
                assert_never(type_)

    def reply_codec(self, type_: ir.Type) -> Code:
        return Code(use("wire.IGNORED")) if type_ == ir.UNIT else self.codec(type_)

    def result(self, type_: ir.Type) -> str:
        """The annotation of a result that nothing reads if it is `Unit`."""
        return self._language.void if type_ == ir.UNIT else self.annotation(type_)

    def config(self, component: ir.Component) -> Config:
        if component not in self._configs:
            with recording(self.used):
                self._configs[component] = self._config(component)
        return self._configs[component]

    def declare(self, type_: ir.RecordType | ir.VariantType) -> Declared:
        if (type_, type_.name) not in self._declared:
            with recording(self.used):
                names = self._declared[type_, type_.name] = self._declare(type_)
            self._declared.setdefault((type_, None), names)
        return self._declared[type_, type_.name]

    def _declare(self, type_: ir.RecordType | ir.VariantType) -> Declared:
        if isinstance(type_, ir.VariantType):
            self._write_variant(names := self._names(type_.name), type_)
            return names
        fields = "_".join(field.name for field in type_.fields[:3])
        return self._record(type_, type_.name or f"{fields}_record", [])

    def _config(self, component: ir.Component) -> Config:
        base, fields = pascal_case(component.full_name), component.config_fields
        type_ = ir.RecordType(tuple(ir.Member(f.name, f.type) for f in fields))
        defaults = [(f.name, f.default) for f in fields if f.default]
        names = self._record(type_, f"{base}Config", defaults)
        given = names.type
        if omissible := {f.name for f in fields if f.is_optional}:
            given = self._namer.fresh(f"{base}Input")
            self._write_fields(given, type_, omissible)
        return Config(names, given)

    def _record(self, type_: ir.RecordType, wish: str, defaults: Defaults) -> Declared:
        names = self._names(wish)
        self._write_fields(names.type, type_, ())
        self._write_record_codec(names, type_, defaults)
        return names

    def _names(self, wish: str) -> Declared:
        wish = identifier(pascal_case(wish), self._language.reserved)
        type_name = self._namer.fresh(wish)
        return Declared(type_name, self._namer.fresh(snake_case(type_name).upper()))
