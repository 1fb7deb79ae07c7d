"""Starting orders while workers and servers are killed, and waiting for their ends."""

import asyncio
import random
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

from benchmarks.processes import Process

from .dbos import dbos
from .engines import Engine
from .judging import Ending, Verdict, judge
from .ledger import Ledger
from .temporal import temporal

T = TypeVar("T")

VARIANTS = ("fenced", "settled", "keyed", "bare", "hand")
ENGINES = {
    "temporal-py": temporal,
    "temporal-ts": temporal,
    "dbos-postgres": dbos,
    "dbos-sqlite": dbos,
}
BLOWS = ("SIGKILL", "SIGSTOP", "restart", "SIGTERM", "SIGKILL", "SIGSTOP")
CANCELS = 0.1
WATCHED = 0.3
"""The share of runs that a caller asks about. A query can make a worker replay."""
PATIENCE_SECONDS = 240
"""After the last fault. A run that still moves then is stuck."""


class Plan(NamedTuple):
    seed: int
    orders: int
    """Of each variant."""
    seconds: float
    """The orders start over this time."""
    variants: tuple[str, ...] = VARIANTS
    blows: tuple[str, ...] = BLOWS
    """Dealt in turn, a few seconds apart. With none, only requests fail."""
    lingers: float = 20
    """The faults last this much longer, for the last orders' retries."""


class Result(NamedTuple):
    verdicts: list[Verdict]
    faults: Counter[str]
    ledger: Ledger

    def story(self, verdict: Verdict) -> str:
        """All that is known of one run, for whoever must find out what went wrong."""
        history = self.ledger.history
        return "\n".join([repr(verdict), *sorted(history[verdict.order] + history[""])])


async def run(name: str, plan: Plan) -> Result:
    ledger = Ledger(plan.seed)
    with TemporaryDirectory(prefix="revl-chaos-") as folder:
        async with (
            ledger.listening() as port,
            ENGINES[name](name, Path(folder), port) as engine,
        ):
            storm = Storm(engine, ledger, plan)
            endings = await storm.run()
    verdicts = [judge(order, ending, ledger) for order, ending in endings.items()]
    return Result(verdicts, storm.dealt + ledger.failures, ledger)


class Storm:
    def __init__(self, engine: Engine, ledger: Ledger, plan: Plan) -> None:
        self._engine, self._ledger, self._plan = engine, ledger, plan
        self._looks = asyncio.Semaphore(8)
        self.dealt: Counter[str] = Counter()

    async def run(self) -> dict[str, Ending]:
        plan = self._plan
        orders = {f"{v}-{n}": n for n in range(plan.orders) for v in plan.variants}
        async with asyncio.TaskGroup() as tasks:
            for order, number in orders.items():
                tasks.create_task(self._place(order, number))
            tasks.create_task(self._deal_blows())
        endings = await asyncio.gather(*map(self._ending, orders))
        return dict(zip(orders, endings, strict=True))

    async def _place(self, order: str, number: int) -> None:
        draw = random.Random(f"{self._plan.seed} order {number}")
        await asyncio.sleep(draw.random() * self._plan.seconds)
        await _insist(lambda: self._engine.start(order))
        if draw.random() < CANCELS:
            await asyncio.sleep(draw.random() * 1.5)
            self._ledger.note(order, "cancel")
            self.dealt["cancel"] += 1
            await _insist(lambda: self._engine.cancel(order))
        if draw.random() < WATCHED:
            for _ in range(5):
                await asyncio.sleep(draw.random())
                with suppress(Exception):
                    await asyncio.wait_for(self._engine.ending(order), 5)

    async def _deal_blows(self) -> None:
        plan, clock = self._plan, asyncio.get_running_loop().time
        draw, end = random.Random(plan.seed), clock() + plan.seconds + plan.lingers
        blows = [b for b in plan.blows if b != "restart" or self._engine.has_server]
        turn = 0
        # Each kind is dealt at least once, however slow the machine.
        while blows and (clock() < end or turn < len(set(blows))):
            await asyncio.sleep(draw.uniform(1, 4))
            blow, turn = blows[turn % len(blows)], turn + 1
            self._ledger.note("", blow)
            self.dealt[blow] += 1
            await self._deal(
                blow, draw.choice(self._engine.workers), draw.uniform(2, 12)
            )
            self._ledger.note("", f"{blow} is over")
        await asyncio.sleep(end - clock())
        self._ledger.is_failing = False

    async def _deal(self, blow: str, worker: Process, seconds: float) -> None:
        if worker.child.returncode is not None:
            raise worker.failure()
        if blow == "restart":
            await self._engine.restart_server()
        elif blow == "SIGSTOP":
            worker.signal(SIGSTOP)
            await asyncio.sleep(seconds)
            worker.signal(SIGCONT)
        else:
            # As a supervisor would: a grace period, and then no more asking.
            with suppress(TimeoutError):
                number = SIGTERM if blow == "SIGTERM" else SIGKILL
                await asyncio.wait_for(worker.end(number), 10)
            await worker.end()
            await worker.start()

    async def _ending(self, order: str) -> Ending:
        async def look() -> Ending | None:
            async with self._looks:
                return await asyncio.wait_for(self._engine.ending(order), 15)

        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not (ending := await _insist(look)):
                    await asyncio.sleep(2)
                return ending
        return Ending("stuck")


async def _insist(action: Callable[[], Awaitable[T]]) -> T:
    """A client tries again while the server is down."""
    for _ in range(PATIENCE_SECONDS):
        with suppress(Exception):
            return await action()
        await asyncio.sleep(1)
    return await action()
