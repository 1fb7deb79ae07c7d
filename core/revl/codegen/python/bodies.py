"""`@py` bodies, as the default implementations of their externs."""

import keyword
import textwrap
import warnings
from collections.abc import Iterator

from revl import ir
from revl.codegen.hosts import Hosts
from revl.codegen.naming import parameter_names
from revl.targets.hooks import Refusal

from .code import comment, dictionary, literal
from .layout import INDENT

_KEYWORDS = frozenset({*keyword.kwlist, "__debug__"})


def definition(crossing: ir.Crossing, body: ir.HostBody, name: str) -> str:
    params = parameter_names(crossing, _KEYWORDS)
    params.append("*_" * ("step" in params) + "step")
    lines = [comment(body.span.at)]
    if crossing.body_config:
        config = dictionary(
            (key, literal(value)) for key, value in crossing.body_config
        )
        lines.append(f"_revl_config = {config}")
    has_code = any(line.strip()[:1] not in "#" for line in body.code.split("\n"))
    lines += [body.code] if has_code else [body.code, "pass"]
    header = f"{'async ' * crossing.is_async}def {name}({', '.join(params)}):\n"
    return header + textwrap.indent("\n".join(lines), INDENT)


def defaults(hosts: Hosts) -> dict[ir.Crossing, tuple[str, str]]:
    """The name and the definition of each body in bodies.py."""
    return {
        each: (name := f"{hosts.names[each]}_body", definition(each, body, name))
        for each in (extern.crossing for extern in hosts.externs)
        if (body := each.body("py"))
    }


def refusals(program: ir.Program) -> Iterator[Refusal]:
    for crossing in program.crossings:
        if body := crossing.body("py"):
            try:
                with warnings.catch_warnings(action="ignore"):
                    compile(definition(crossing, body, "body"), "", "exec")
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                problem = getattr(error, "msg", error)
                why = f"the `@py` body of `{crossing.name}` is not Python: {problem}"
                help = "correct it; a body with `await` needs an `async` extern"
                yield Refusal(ir.Construct.HOST_BODY, body.span, why, help)
