"""Types as Python annotations and codecs, and records.py, which declares them."""

from collections.abc import Collection
from typing import assert_never

from revl import ir
from revl.codegen.code import Code
from revl.codegen.declarations import MODULE, Declarations, Declared, Defaults
from revl.codegen.naming import identifier
from revl.codegen.uses import use
from revl.targets.names import pascal_case, snake_case

from .code import PYTHON, bracketed, call, dictionary, literal, string
from .layout import Lines, laid_out
from .names import RESERVED

_SCALARS = {ir.INT: "int", ir.FLOAT: "float", ir.STR: "str", ir.BOOL: "bool"}
_IMPORTED = ("Literal", "NotRequired", "TypedDict")


class Records(Declarations):
    def __init__(self) -> None:
        super().__init__(PYTHON, _IMPORTED)
        self._constructors: dict[tuple[Declared, str], str] = {}

    def annotation(self, type_: ir.Type, module: str = MODULE) -> str:
        match type_:
            case ir.Scalar():
                return _SCALARS.get(type_) or use("pure.Unit")
            case ir.ListType():
                return f"list[{self.annotation(type_.item, module)}]"
            case ir.MapType():
                return f"dict[str, {self.annotation(type_.item, module)}]"
            case ir.OptType():
                return f"{self.annotation(type_.item, module)} | None"
            case ir.ResultType():
                inner = (
                    self.annotation(each, module) for each in (type_.ok, type_.err)
                )
                return f"{use('pure.Result')}[{', '.join(inner)}]"
            case ir.RecordType() | ir.VariantType():
                return use(module + self.declare(type_).type)
            case ir.OpaqueType() | ir.UnmappedType():
                return use("pure.Opaque")
            case _:
                assert_never(type_)

    def constructor(self, type_: ir.Type, case: str) -> str:
        if isinstance(type_, ir.VariantType):
            return use(MODULE + self._constructors[self.declare(type_), case])
        return use(f"pure.{case.lower()}")

    def _optional_codec(self, item: Code) -> Code:
        return call(use("wire.Opt"), item)

    def _result_codec(self, ok: Code, err: Code) -> Code:
        return call(use("wire.variant"), dictionary([("Ok", ok), ("Err", err)]))

    def _write_fields(
        self, name: str, type_: ir.RecordType, omissible: Collection[str]
    ) -> None:
        members = {field: self.annotation(inner, "") for field, inner in type_.fields}
        members |= {f: f"{use('NotRequired')}[{members[f]}]" for f in omissible}
        self._typed_dict(name, list(members.items()))

    def _write_record_codec(
        self, names: Declared, type_: ir.RecordType, defaults: Defaults
    ) -> None:
        codecs = dictionary((name, self.codec(of, "")) for name, of in type_.fields)
        values = dictionary((name, literal(each.wire_value)) for name, each in defaults)
        extra = [Code("defaults=", values)] if defaults else []
        self._constant(names, call("wire.record", codecs, *extra))

    def _write_variant(self, names: Declared, type_: ir.VariantType) -> None:
        payloads = {
            c.name: c.payload and self.annotation(c.payload, "") for c in type_.cases
        }
        classes = []
        for case, payload in payloads.items():
            classes.append(self._namer.fresh(names.type + pascal_case(case)))
            tag = ("tag", f"{use('Literal')}[{string(case)}]")
            self._typed_dict(
                classes[-1], [tag, ("value", payload)] if payload else [tag]
            )
        self.declarations.append(laid_out(f"{names.type} = {' | '.join(classes)}"))
        for case, payload in payloads.items():
            function = self._namer.fresh(identifier(snake_case(case), RESERVED))
            self._constructors[names, case] = function
            lines = Lines()
            params = [f"value: {payload}"] if payload else []
            with lines.block(
                bracketed(f"def {function}(", params, f") -> {names.type}:")
            ):
                value = [("value", "value")] if payload else []
                lines.line(Code("return ", dictionary([("tag", string(case)), *value])))
            self.declarations.append(str(lines))
        codecs = (
            (tag, self.codec(of, "") if of else "None") for tag, of in type_.cases
        )
        self._constant(names, call("wire.variant", dictionary(codecs)))

    def _typed_dict(self, name: str, members: list[tuple[str, str]]) -> None:
        lines = Lines()
        use("TypedDict")
        if all(is_plain_field(field) for field, _ in members):
            with lines.block(f"class {name}(TypedDict):"):
                for field, annotation in members:
                    lines.line(f"{field}: {annotation}")
        else:
            lines.line(call(f"{name} = TypedDict", string(name), dictionary(members)))
        self.declarations.append(str(lines))

    def _constant(self, names: Declared, codec: Code) -> None:
        target = f"{names.codec}: {use('wire.Codec')}[{names.type}] = "
        self.declarations.append(laid_out(Code(target, codec)))


def is_plain_field(name: str) -> bool:
    """Whether it can stand in a class body and as a keyword argument."""
    return name[0].islower() and name not in RESERVED
