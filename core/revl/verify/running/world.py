"""A world that injects a scenario's failures, and writes down all that happens."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import NamedTuple, cast

from revl import ir
from revl.engine import Hold, HoldingRun, Rejected, Request, Run, Silence, Wait
from revl.ir import Json
from revl.verify.cases.failures import INTERRUPTIONS, Failure, Injection, Scenario
from revl.verify.cases.sites import Sites
from revl.verify.running.events import Attempt, Event, Held, Waited
from revl.verify.running.injecting import Hosts, Injector
from revl.verify.running.rehearsal import Rehearsal

OPERATOR = "a stand-in"


class Decision(NamedTuple):
    approve: bool
    by: str
    note: str = ""


Approver = Callable[[Wait], Awaitable[Decision]]


async def approve(wait: Wait) -> Decision:
    return Decision(approve=True, by=OPERATOR)


class FailingWorld:
    def __init__(
        self,
        sites: Sites,
        hosts: Hosts,
        scenario: Scenario,
        *,
        approver: Approver = approve,
        watch: Callable[[Event], None] = lambda event: None,
        rehearsal: Rehearsal | None = None,
    ) -> None:
        self.attempts: list[Attempt] = []
        """In the order that they were asked for. One that lands late comes again."""
        self.by_call: dict[tuple[str, str], list[Attempt]] = defaultdict(list)
        """Those that the engine made, by step and direction."""
        self.waits: list[Waited] = []
        self.holds: list[Held] = []
        self.reports: list[Json] = []
        self.strays: list[Request] = []
        """Calls that the saga does not have."""
        self.struck: set[Injection] = set()
        self.run: Run | None = None
        """From its first call or wait on."""
        self.sites, self.hosts, self.scenario = sites, hosts, scenario
        self._approver, self._watch, self._rehearsal = approver, watch, rehearsal
        self.signals: dict[str, list[Json]] = {}
        """Payloads to send, by name, in place of a stand-in's."""
        self._injector = Injector(hosts)
        self._failing: dict[tuple[str, str], Attempt] = {}
        self._recovered: set[tuple[str, str]] = set()
        self._has_held = False

    @property
    def engine_holds(self) -> bool:
        """Whether the engine can hold a run: its runs are then `HoldingRun`s."""
        return self.run is None or hasattr(self.run, "end_retries")

    @property
    def last_report_pages(self) -> list[Json]:
        sent = self.reports
        return sent[-sent[-1].get("pages", 1) :] if sent else []

    async def answer(self, request: Request, run: Run) -> Json:
        self.run = run
        crossing = self.sites.crossing(request)
        if not crossing:
            self.strays.append(request)
            raise LookupError("the saga has no such call")
        if request.direction in ("undo", "lookup"):
            await self._settle(request.step)
        attempt = self._next_attempt(request, crossing)
        try:
            reply = await self._injector.serve(attempt, run)
        except Rejected:
            attempt.ending = "rejected"
            if self.scenario and attempt.error and _is_fenced_forward(attempt):
                # A fence must still reject it once the rollback has made room.
                self._injector.in_flight.append(attempt)
            raise
        except Exception as error:
            attempt.ending = "silent" if isinstance(error, Silence) else "failed"
            is_endless = attempt.failure is not Failure.DOWN_FOR
            if attempt.is_past_first_round and is_endless and self.engine_holds:
                attempt.ended_retries = True
                await cast(HoldingRun, run).end_retries(request.step)
            raise
        finally:
            self._watch(attempt)
        self._failing.pop((request.step, request.direction), None)
        return reply

    def _next_attempt(self, request: Request, crossing: ir.Crossing) -> Attempt:
        call = request.step, request.direction
        attempt = Attempt(request, crossing, follows_hold=self._has_held)
        if last := self._failing.get(call):
            attempt.number = last.number + 1
            attempt.after_ms = last.after_ms + crossing.retry.pause_ms(last.number)
        for injection in self.scenario:
            if injection.hits(request):
                self.struck.add(injection)
                is_over = (
                    attempt.after_ms >= injection.outage_ms or call in self._recovered
                )
                if not (injection.outage_ms and is_over):
                    attempt.failure = injection.failure
        self._failing[call] = attempt
        self.attempts.append(attempt)
        self.by_call[call].append(attempt)
        return attempt

    async def land_late_calls(self) -> None:
        """At the worst moment: when every inverse has already run."""
        await self._land(lambda attempt: True)

    async def _settle(self, step: str) -> None:
        """A request that `settles` covers lands before its inverse or its lookup."""
        await self._land(
            lambda attempt: (
                attempt.request.step == step
                and attempt.failure is Failure.LANDS_LATE
                and attempt.crossing.evidence.settles_ms is not None
            )
        )

    async def _land(self, is_due: Callable[[Attempt], bool]) -> None:
        for late in await self._injector.land_late(is_due):
            self.attempts.append(late)
            self._watch(late)

    async def operate(self, hold: Hold, run: HoldingRun) -> None:
        """As an operator who waits for an outage to end, and can ask the provider."""
        await self._settle(hold.step)
        direction = self._direction_of(hold)
        call = hold.step, direction
        made = self.by_call.get(call, [])
        landed = [
            each
            for each in self.attempts
            if (each.request.step, each.request.direction) == call and each.landed
        ]
        is_known = not any(a.error for a in landed) and not (
            any(a.request.step == hold.step for a in self._injector.in_flight)
            or any(a.may_have_applied and not a.landed for a in made)
        )
        was_down = bool(made) and made[-1].failure is Failure.DOWN_FOR
        is_first = call not in self._recovered
        self._recovered.add(call)
        self._failing.pop(call, None)

        if is_first and direction == "do" and is_known and landed:
            self._note(Held(hold, "applied"))
            await run.resolve(hold, applied=True, result=landed[0].reply, by=OPERATOR)
        elif (
            is_first
            and direction == "do"
            and is_known
            and (was_down or hold.kind == "pivot")
        ):
            self._note(Held(hold, "not-applied"))
            await run.resolve(hold, applied=False, result=None, by=OPERATOR)
        elif is_first and was_down:
            self._note(Held(hold, "retried"))
            await run.retry(hold, by=OPERATOR)
        else:
            self._note(Held(hold, "dismissed"))
            await run.dismiss(hold, by=OPERATOR)

    def _direction_of(self, hold: Hold) -> str:
        node = self.sites.node(hold.step)
        if isinstance(node, ir.Action):
            return {"inverse": "undo", "lookup": "lookup"}.get(hold.kind, "do")
        return "abort" if isinstance(node, ir.OnAbort) else "read"

    async def attend(self, wait: Wait, run: Run) -> None:
        self.run = run
        injections = [injection for injection in self.scenario if injection.ends(wait)]
        self.struck.update(injections)
        failure = injections[-1].failure if injections else None
        site = self.sites[wait.step]
        # Noted first: the engine may cancel this task as soon as the wait has ended.
        if failure is Failure.CANCELLED:
            self._note(Waited(wait, "the run is cancelled"))
            await run.cancel()
        elif failure is Failure.DEADLINE:
            self._note(Waited(wait, "the deadline passes"))
            await run.pass_deadline()
        if failure in INTERRUPTIONS and not site.is_past_commit:
            return
        if failure is Failure.EXPIRES or wait.kind == "sleep":
            self._note(Waited(wait, "skipped" if wait.kind == "sleep" else "expired"))
            await run.expire(wait)
        elif isinstance(site.node, ir.Signal):
            await self._send(site.node, wait, run)
        else:
            denial = Decision(approve=False, by=OPERATOR)
            is_denied = failure is Failure.DENIED
            approved, by, note = denial if is_denied else await self._approver(wait)
            self._note(Waited(wait, f"{'approved' if approved else 'denied'} by {by}"))
            await run.decide(wait, approve=approved, by=by, note=note)

    async def _send(self, signal: ir.Signal, wait: Wait, run: Run) -> None:
        if signal.name in self.signals:
            payloads, self.signals[signal.name] = self.signals[signal.name], []
            self._note(Waited(wait, "sent" if payloads else "expired"))
            for payload in payloads:
                await run.signal(signal.name, payload)
            return await run.expire(wait)
        if self._rehearsal and not wait.wanted:
            wait = self._rehearsal.with_wanted(wait, self.by_call)
        self._note(Waited(wait, "sent by a stand-in"))
        await run.signal(signal.name, self.hosts.payload(signal, wait))
        if signal.where:
            await run.expire(wait)  # In case the payload does not meet the condition.

    def _note(self, event: Waited | Held) -> None:
        if isinstance(event, Held):
            self.holds.append(event)
        else:
            self.waits.append(event)
        self._watch(event)

    async def record_residue(self, report: Json) -> None:
        self.reports.append(report)
        self._has_held |= report.get("phase") == "holding"
        await self.hosts.record_residue(report)


def _is_fenced_forward(attempt: Attempt) -> bool:
    return attempt.crossing.evidence.fenced and attempt.request.direction == "do"
