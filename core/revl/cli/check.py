"""`revl check`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from revl import ir
from revl.cli import arguments, sources
from revl.cli.printing import print_diagnostics
from revl.compiler import check_file
from revl.diagnostics import Diagnostic, RevlError, UsageError, in_source_order
from revl.ir import Program
from revl.options import Options
from revl.project import components_from
from revl.syntax import tree
from revl.targets.gate import unmapped
from revl.targets.hooks import Lack, Limit
from revl.targets.target import Target

PLACES_SHOWN = 5


def configure(parser: ArgumentParser) -> None:
    arguments.add_source(parser, optional=True)
    arguments.add_target(parser)
    arguments.add_diagnostic_format(parser)


def run(args: Namespace) -> int:
    checked = sources.for_each(sources.calls(args), _check)
    warnings = in_source_order(each for _, found in checked for each in found)
    print_diagnostics(warnings, as_json=args.format == "json")
    if args.format == "text":
        print(*dict.fromkeys(summary for summary, _ in checked), sep="\n")
    return 0


def _check(args: Namespace) -> tuple[str, tuple[Diagnostic, ...]]:
    target, given = arguments.chosen_target(args), arguments.given_options(args)
    if given and not target:
        raise UsageError("`--option` needs `--target`", "see `revl targets`")
    with components_from(args.components_from):
        program, unused, foreign = check_file(args.file, args.component)
    diagnostics = program.warnings
    if target:
        options = target.options(given)
        if refusals := target.refusals(program, options):
            raise RevlError(*refusals)
        diagnostics = notes(program, target, options)
    elif refusals := unmapped(program):
        raise RevlError(*refusals)
    names = ", ".join(component.full_name for component in program.components)
    summary = f"{args.file}: no errors in {names or 'its declarations'}"
    return summary + _skipped(unused, foreign), diagnostics


def _skipped(unused: Sequence[ir.Function], foreign: Sequence[tree.Foreign]) -> str:
    """Names the forms that no component reaches, and whose insides are not read."""
    inside = (part for part in ir.walk(*unused) if isinstance(part, ir.Unmapped))
    found = {(each.span.line, each.name) for each in inside}
    forms = sorted(found | {(each.span.line, each.construct) for each in foreign})
    shown = ", ".join(f"`{name}` on line {line}" for line, name in forms[:PLACES_SHOWN])
    if len(forms) > PLACES_SHOWN:
        shown += f" and {len(forms) - PLACES_SHOWN} more"
    return f"\nnot checked, as no target maps them: {shown}" if forms else ""


def notes(program: Program, target: Target, options: Options) -> tuple[Diagnostic, ...]:
    """The checker's warnings, and one for each kind of limit that touches the saga."""
    by_lack: dict[Lack, list[Limit]] = {}
    for limit in target.limits(program, options):
        by_lack.setdefault(limit.lack, []).append(limit)
    limits = [
        Diagnostic(
            code="limit",
            severity="warning",
            message=first.message,
            span=first.span,
            why=_other_places(others),
        )
        for first, *others in by_lack.values()
    ]
    return in_source_order([*program.warnings, *limits])


def _other_places(limits: list[Limit]) -> tuple[str, ...]:
    places = ", ".join(limit.span.at for limit in limits[:PLACES_SHOWN])
    if len(limits) > PLACES_SHOWN:
        places += f" and {len(limits) - PLACES_SHOWN} more, which `revl explain` lists"
    return (f"the same limit touches {places}",) if limits else ()
