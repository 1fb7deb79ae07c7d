"""A saga with its input and its hosts, and one run of it under a scenario."""

import asyncio
import inspect
from collections.abc import Callable
from typing import NamedTuple

import attrs

from revl import ir
from revl.engine import Engine, Outcome
from revl.foreign_hosts import ForeignHosts
from revl.ir import Json
from revl.model import Interpreter
from revl.verify.cases.failures import Failure, Scenario
from revl.verify.cases.sites import Sites
from revl.verify.hosts.loading import describe, host_error
from revl.verify.hosts.provider import StandInHosts
from revl.verify.hosts.python import PythonHosts, invoke
from revl.verify.hosts.stand_ins import StandIns
from revl.verify.running.events import Event
from revl.verify.running.injecting import Hosts
from revl.verify.running.inputs import check_input
from revl.verify.running.rehearsal import Rehearsal
from revl.verify.running.tuning import tuned
from revl.verify.running.world import Approver, FailingWorld, approve

RESET_HOOK, CHECK_HOOK = "reset_world", "check_world"


class Trial(NamedTuple):
    world: FailingWorld
    outcome: Outcome

    @property
    def report(self) -> Json:
        """The whole of it. The outcome's may be cut, or absent after a success."""
        report, pages = self.outcome.report, self.world.last_report_pages
        if not pages or (report and "cut" not in report):
            return report
        lists = ("compensated", "outstanding", "committed")
        whole = {key: [item for page in pages for item in page[key]] for key in lists}
        return {k: v for k, v in pages[0].items() if k not in ("page", "pages")} | whole


@attrs.frozen(kw_only=True)
class Subject:
    sites: Sites
    config: Json
    is_input_made_up: bool
    stand_ins: StandIns
    holder: object | None
    """The user's hosts, or a class that makes them. None for stand-ins."""

    @classmethod
    async def of(
        cls, component: ir.Component, config: Json, holder: object | None
    ) -> "Subject":
        """With no `config`, makes up one that takes the run as far as it can."""
        if config is not None:
            check_input(component, config)
        sites = Sites(component)
        needs_values = config is None or holder is None
        stand_ins = await tuned(sites, config) if needs_values else StandIns(component)
        made_up = stand_ins.config() if config is None else None
        return cls(
            sites=sites,
            config=config if made_up is None else made_up,
            is_input_made_up=bool(made_up),
            stand_ins=stand_ins,
            holder=holder,
        )

    @property
    def component(self) -> ir.Component:
        return self.sites.component

    def spelled(self, hook: str) -> str:
        """As the hosts' own language has it."""
        holder = self.holder
        return holder.spelled(hook) if isinstance(holder, ForeignHosts) else hook

    def has_hook(self, name: str) -> bool:
        return callable(getattr(self.holder, name, None))

    async def hosts(self, *, reset: bool) -> Hosts:
        holder = self.holder
        if holder is None:
            return StandInHosts(self.stand_ins)
        if inspect.isclass(holder):
            holder = await _set_up(f"{holder.__name__}()", holder)
        if reset and self.has_hook(RESET_HOOK):
            await _set_up(self.spelled(RESET_HOOK), getattr(holder, RESET_HOOK))
        return PythonHosts(holder, self.stand_ins)

    async def world(
        self,
        hosts: Hosts,
        scenario: Scenario,
        watch: Callable[[Event], None],
        approver: Approver = approve,
        *,
        is_interpreted: bool,
    ) -> FailingWorld:
        if any(each.failure is Failure.FAILS_IN_SECOND_RUN for each in scenario):
            await self._interpret(hosts, ())
        rehearsal = None
        if self.component.reached(ir.Where) and not is_interpreted:
            seen = await self._interpret(StandInHosts(self.stand_ins), scenario)
            rehearsal = Rehearsal(seen.by_call, seen.waits)
        return FailingWorld(
            self.sites,
            hosts,
            scenario,
            approver=approver,
            watch=watch,
            rehearsal=rehearsal,
        )

    async def _interpret(self, hosts: Hosts, scenario: Scenario) -> FailingWorld:
        world = FailingWorld(self.sites, hosts, scenario)
        await Interpreter().run(self.component, self.config, world)
        return world

    async def trial(
        self, engine: Engine, scenario: Scenario, patience: float | None = None
    ) -> Trial:
        """A run has hung if the world hears nothing of it for `patience` seconds."""
        hosts = await self.hosts(reset=True)
        watchdog, is_running = asyncio.timeout(patience), True

        def reset_watchdog(event: Event) -> None:
            if patience and is_running and not watchdog.expired():
                watchdog.reschedule(asyncio.get_running_loop().time() + patience)

        is_interpreted = isinstance(engine, Interpreter)
        world = await self.world(
            hosts, scenario, reset_watchdog, is_interpreted=is_interpreted
        )
        try:
            async with watchdog:
                outcome = await engine.run(self.component, self.config, world)
        except TimeoutError:
            if not watchdog.expired():
                raise
            outcome = Outcome(status="broken", message=f"it hung for {patience} s")
        finally:
            is_running = False
        await world.land_late_calls()
        return Trial(world, outcome)


async def _set_up(name: str, function: Callable[[], object]) -> object:
    try:
        return await invoke(function)
    except Exception as error:  # noqa: BLE001
        raise host_error(f"the hosts' `{name}` failed", describe(error)) from None
