"""What crossings.ts and bodies.ts say about each crossing."""

import textwrap
from typing import NamedTuple

from revl import ir
from revl.codegen.code import Code
from revl.codegen.hosts import Hosts
from revl.codegen.naming import parameter_names

from .code import INDENT, laid_out, literal, object_of, options, string
from .names import KEYWORDS


class Body(NamedTuple):
    """A `@ts` body, as the default implementation of its extern."""

    crossing: ir.Crossing
    source: ir.HostBody
    code: str
    params: list[str]
    config: str | None


def declaration(hosts: Hosts, crossing: ir.Crossing, name: str) -> str:
    params = ", ".join(hosts.params(crossing))
    types = f"[{params}], {hosts.records.annotation(crossing.result)}"
    fields = {"activity": string(crossing.name), **hosts.fields(crossing)}
    head = f"export const {name} = crossing<{types}>("
    return laid_out(Code(head, options(fields), ");"))


def bodies(hosts: Hosts) -> list[Body]:
    crossings = (each.crossing for each in hosts.externs)
    return [_body(each, ts) for each in crossings if (ts := each.body("ts"))]


def _body(crossing: ir.Crossing, source: ir.HostBody) -> Body:
    params = parameter_names(crossing, KEYWORDS)
    if "step" not in params:
        params.append("step")
    values = object_of((key, literal(value)) for key, value in crossing.body_config)
    # Indenting would change a string that runs over several lines.
    is_fragile = "\n" in source.code and ("`" in source.code or "\\\n" in source.code)
    code = source.code if is_fragile else textwrap.indent(source.code, 2 * INDENT)
    config = laid_out(values) if crossing.body_config else None
    return Body(crossing, source, code, params, config)
