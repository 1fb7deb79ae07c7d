"""`python -m benchmarks.chaos [ENGINE...]` fails if a revl saga breaks the promise."""

import argparse
import asyncio
import logging
import sys

from benchmarks.rounds import print_table

from .judging import Verdict
from .storm import BLOWS, ENGINES, Plan, Result, run

TITLES = {
    "fenced": "`fenced`",
    "settled": "`settles` and `lookup`",
    "keyed": "keys only",
    "bare": "nothing declared",
    "hand": "by hand, with keys",
}
COLUMNS = {
    "Runs": lambda _: True,
    "Completed": lambda v: v.ending.phase == "completed",
    "Ledger wrong": lambda v: v.wrong,
    "Unreported": lambda v: v.unreported,
    "Doubled": lambda v: v.doubled,
    "Need a person": lambda v: v.needs_person,
    "Stuck": lambda v: v.ending.phase == "stuck",
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.chaos")
    parser.add_argument("engines", nargs="*", help=f"of {', '.join(ENGINES)}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--orders", type=int, default=100, help="of each variant")
    parser.add_argument("--seconds", type=float, default=60, help="to start them in")
    parser.add_argument("--spare-processes", action="store_true")
    parser.add_argument("--tell", metavar="VARIANT", help="its runs that need a person")
    args = parser.parse_args()
    if unknown := set(args.engines) - set(ENGINES):
        parser.error(f"there is no engine named {', '.join(sorted(unknown))}")
    blows = () if args.spare_processes else BLOWS
    plan = Plan(args.seed, args.orders, args.seconds, blows=blows)
    logging.disable(logging.WARNING)  # A client warns of each try in an outage.
    is_broken = False
    for name in args.engines or ENGINES:
        result = asyncio.run(run(name, plan))
        for verdict in result.verdicts:
            is_broken |= verdict.breaks_promise
            is_asked_for = verdict.variant == args.tell and verdict.needs_person
            if verdict.breaks_promise or is_asked_for:
                print(f"\n{result.story(verdict)}")
        _print(f"{name}, seed {plan.seed}", result)
    sys.exit(is_broken)


def _print(title: str, result: Result) -> None:
    def row(variant: str) -> list[str]:
        own: list[Verdict] = [v for v in result.verdicts if v.variant == variant]
        counts = (sum(bool(test(v)) for v in own) for test in COLUMNS.values())
        return [TITLES[variant], *map(str, counts)]

    faults = ", ".join(f"{n} {name}" for name, n in sorted(result.faults.items()))
    print_table(f"{title}: {faults}", ["Saga", *COLUMNS], map(row, TITLES))


main()
