"""`python -m benchmarks [TABLE...]` prints the tables of docs/performance.md."""

import argparse
import asyncio

from benchmarks import compiler, editor, sagas
from benchmarks.runners import TEMPORAL

TOOLS = {"compiler": compiler.main, "editor": lambda: asyncio.run(editor.main())}
NAMES = [*sagas.TABLES, *TOOLS]

parser = argparse.ArgumentParser("python -m benchmarks")
parser.add_argument("tables", nargs="*", help=f"of {', '.join(NAMES)}; all by default")
parser.add_argument("--target", action="append", choices=TEMPORAL)
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--size", type=float, default=1, help="scales runs and loops")
args = parser.parse_args()
if unknown := set(args.tables) - set(NAMES):
    parser.error(f"there is no table named {', '.join(sorted(unknown))}")

scale = sagas.Scale(args.target or list(TEMPORAL), args.rounds, args.size)
for name in args.tables or NAMES:
    if name in TOOLS:
        TOOLS[name]()
    else:
        asyncio.run(sagas.TABLES[name](scale))
