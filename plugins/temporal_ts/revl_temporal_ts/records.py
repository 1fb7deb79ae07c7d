"""Types as TypeScript annotations and codecs, and records.ts, which declares them."""

from collections.abc import Collection
from typing import assert_never

from revl import ir
from revl.codegen.code import Code
from revl.codegen.declarations import MODULE, Declarations, Declared, Defaults
from revl.codegen.uses import use

from .code import INDENT, WIDTH, Block, call, laid_out, literal, object_of, string

_SCALARS = {ir.INT: "bigint", ir.FLOAT: "number", ir.STR: "string", ir.BOOL: "boolean"}


class Records(Declarations):
    def annotation(self, type_: ir.Type, module: str = MODULE) -> str:
        match type_:
            case ir.Scalar():
                return _SCALARS.get(type_, "undefined")
            case ir.ListType():
                item = self.annotation(type_.item, module)
                return (
                    f"({item})[]" if isinstance(type_.item, ir.OptType) else f"{item}[]"
                )
            case ir.MapType():
                return f"Map<string, {self.annotation(type_.item, module)}>"
            case ir.OptType():
                return f"{self.annotation(type_.item, module)} | null"
            case ir.ResultType():
                inner = (
                    self.annotation(each, module) for each in (type_.ok, type_.err)
                )
                return f"{use('pure.Result')}<{', '.join(inner)}>"
            case ir.RecordType() | ir.VariantType():
                return use(module + self.declare(type_).type)
            case ir.OpaqueType() | ir.UnmappedType():
                return use("wire.Json")
            case _:
                assert_never(type_)

    def _optional_codec(self, item: Code) -> Code:
        return call(use("wire.opt"), item)

    def _result_codec(self, ok: Code, err: Code) -> Code:
        return call(use("wire.result"), ok, err)

    def _write_fields(
        self, name: str, type_: ir.RecordType, omissible: Collection[str]
    ) -> None:
        members = [
            Code(f"{field}{'?' * (field in omissible)}: {self.annotation(inner, '')};")
            for field, inner in type_.fields
        ]
        self.declarations.append(
            laid_out(Code(f"export interface {name} ", Block(members)))
        )

    def _write_record_codec(
        self, names: Declared, type_: ir.RecordType, defaults: Defaults
    ) -> None:
        codecs = object_of((name, self.codec(of, "")) for name, of in type_.fields)
        values = object_of((name, literal(each.value)) for name, each in defaults)
        self._constant(names, "record", codecs, *[values] * bool(defaults))

    def _write_variant(self, names: Declared, type_: ir.VariantType) -> None:
        cases = [
            f"{{ tag: {string(tag)}; value: {self.annotation(of, '')} }}"
            if of
            else f"{{ tag: {string(tag)} }}"
            for tag, of in type_.cases
        ]
        head = f"export type {names.type} ="
        text = f"{head} {' | '.join(cases)};"
        if len(text) > WIDTH:
            text = f"\n{INDENT}| ".join([head, *cases]) + ";"
        self.declarations.append(text)
        codecs = (
            (tag, self.codec(of, "") if of else "null") for tag, of in type_.cases
        )
        self._constant(names, "variant", object_of(codecs))

    def _constant(self, names: Declared, kind: str, *args: Code) -> None:
        head = f"export const {names.codec} = wire.{kind}<{names.type}>"
        self.declarations.append(laid_out(Code(call(head, *args), ";")))
