"""The operator commands: their flags, and the choice of an engine."""

import asyncio
import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Awaitable, Callable, Sequence

from revl.cli import arguments
from revl.cli.arguments import add_format
from revl.cli.operating import held, listing, single
from revl.cli.operating.session import Session
from revl.diagnostics import UsageError
from revl.ir import Json
from revl.operating import Operator
from revl.options import whole_number
from revl.project import find_project
from revl.targets.target import load_target

DEFAULT_TARGET = "temporal-py"

Adder = Callable[[ArgumentParser], object]


def configure(name: str, parser: ArgumentParser, argv: Sequence[str]) -> None:
    """The engine adds flags of its own, so it is chosen before `argv` is parsed."""
    work, *adders = COMMANDS[name]
    for add in (*adders, _add_target):
        add(parser)
    early = ArgumentParser(prog=parser.prog, add_help=False, allow_abbrev=False)
    _add_target(early)
    operator = _operator(early.parse_known_args(argv)[0].target)
    operator.configure(parser)

    async def operate(args: Namespace) -> int:
        async with operator.connect(args) as runs:
            session = Session(args, runs, ("--target", *operator.repeated))
            with session.explaining(getattr(args, "id", None)):
                return await work(session)

    def run(args: Namespace) -> int:
        if name in ("retry", "dismiss"):
            held.check_call(name, args)
        return asyncio.run(operate(args))

    parser.allow_abbrev = False
    parser.set_defaults(run_command=run)


def _operator(name: str | None) -> Operator:
    if target := arguments.chosen_target(Namespace(target=name, backend=None)):
        if not target.operator:
            message = f"{target.name} has no engine whose runs revl can reach"
            raise UsageError(message, "name another with `--target`")
        return target.operator
    project = find_project()
    targets = [load_target(each.target) for each in project.entries] if project else []
    names = {target.operator: target.name for target in targets if target.operator}
    if len(names) > 1:
        flags = " or ".join(f"`--target {each}`" for each in names.values())
        raise UsageError("revl.toml has sources for several engines", f"add {flags}")
    return _operator(next(iter(names.values()), DEFAULT_TARGET))


def _add_target(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--target",
        "-t",
        metavar="T",
        help="chooses the engine (default: that of revl.toml, or else Temporal)",
    )


def _add_id(parser: ArgumentParser, *, optional: bool = False) -> None:
    nargs = "?" if optional else None
    parser.add_argument("id", metavar="ID", nargs=nargs, help="the workflow id")
    parser.add_argument(
        "--run", metavar="RUN", help="a run id, if ID was used again (default: newest)"
    )


def _add_timeline(parser: ArgumentParser) -> None:
    parser.add_argument("--timeline", action="store_true", help="also show each call")


def _add_gate(parser: ArgumentParser) -> None:
    parser.add_argument("gate", metavar="GATE", help="as `revl status` shows it")


def _add_signature(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--by", metavar="NAME", help="who to record (default: your login name)"
    )
    parser.add_argument("--note", metavar="TEXT", default="")


def _add_signal(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument(
        "payload", metavar="JSON", nargs="?", type=_json, help="(default: null)"
    )


def _add_saga(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--saga", metavar="NAME", type=_name, help="only this saga, in all its versions"
    )


def _add_steps(parser: ArgumentParser) -> None:
    _add_id(parser, optional=True)
    parser.add_argument(
        "step", metavar="STEP", nargs="?", help="as `revl status` shows it"
    )
    parser.add_argument("--all", action="store_true", help="every held step of ID")
    parser.add_argument(
        "--call",
        metavar="NAME",
        help="every held step with this call, in every held run unless ID is given",
    )
    _add_saga(parser)
    parser.add_argument(
        "--dry-run", action="store_true", help="show the steps, and change nothing"
    )


def _add_resolution(parser: ArgumentParser) -> None:
    parser.add_argument("step", metavar="STEP", help="as `revl status` shows it")
    group = parser.add_mutually_exclusive_group(required=True)
    group.add_argument(
        "--applied",
        metavar="JSON",
        nargs="?",
        const=[None],
        type=lambda text: [_json(text)],  # so that `null` still counts as given
        help="the call took effect, with this result if it has one",
    )
    group.add_argument(
        "--not-applied", action="store_true", help="it took no effect, and never will"
    )


def _add_filters(parser: ArgumentParser) -> None:
    for flag, help in (
        ("--held", "runs that owe a call"),
        ("--gates", "runs that wait for a decision"),
        ("--residue", "runs that left something, or were terminated"),
    ):
        parser.add_argument(flag, action="store_true", help=help)
    parser.add_argument(
        "--limit", metavar="N", type=_count, help="runs to a page (default: all)"
    )
    parser.add_argument("--page", metavar="N", type=_count, default=1)


def _count(text: str) -> int:
    if not whole_number(text):
        raise ArgumentTypeError("give a whole number from 1")
    return int(text)


def _name(text: str) -> str:
    if not text.isidentifier():
        raise ArgumentTypeError("give the name of a component, such as Order")
    return text


def _json(text: str) -> Json:
    def refuse(constant: str) -> None:
        raise ValueError(f"JSON has no {constant}")

    try:
        return json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        hint = "a string needs its own quotes, as in '\"text\"'"
        raise ArgumentTypeError(f"{error}; {hint}") from None


COMMANDS: dict[str, tuple[Callable[[Session], Awaitable[int]], *tuple[Adder, ...]]] = {
    "list": (listing.list_runs, _add_filters, _add_saga, add_format),
    "status": (single.status, _add_id, _add_timeline, add_format),
    "approve": (single.approve, _add_id, _add_gate, _add_signature),
    "deny": (single.deny, _add_id, _add_gate, _add_signature),
    "signal": (single.signal, _add_id, _add_signal),
    "cancel": (single.cancel, _add_id),
    "retry": (held.retry, _add_steps, _add_signature, add_format),
    "dismiss": (held.dismiss, _add_steps, _add_signature, add_format),
    "resolve": (held.resolve, _add_id, _add_resolution, _add_signature, add_format),
    "recover": (single.recover, _add_id, add_format),
}
