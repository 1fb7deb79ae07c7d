"""An engine that uses only what the first release documented still passes a sweep."""

from contextlib import asynccontextmanager
from types import SimpleNamespace

import revl
from revl import ir
from revl.engine import Outcome, Rejected, Request, Silence
from revl.plugin import Description, hookimpl
from revl.testing import assert_verified

SAGA = """
service Bank { emission fn charge()  emission fn refund() }
component Pay requires a: Bank, b: Bank {
  emit a.charge() compensate a.refund()
  emit b.charge() compensate b.refund()
}
"""


class PlainEngine:
    """It runs actions in order, holds nothing, and doubts only a timeout."""

    async def run(self, component, config, world):
        cancels, stack, left, kind = [], [], [], None

        async def cancel():
            cancels.append(True)

        async def ask(action, call, direction):
            step = str(action.ordinal)
            request = Request(
                call=call.crossing.name,
                args=[],
                step=step,
                direction=direction,
                attempt=1,
                step_id=f"run:{step}",
            )
            await world.answer(request, SimpleNamespace(cancel=cancel))

        def note(reason, action, call):
            entry = {"call": call.crossing.name, "at": action.span.at, "args": []}
            left.append({"reason": reason, **entry})

        for action in component.actions:
            stack.append(action)
            try:
                await ask(action, action.forward, "do")
            except Rejected:
                kind = "rejected"
                stack.pop()
            except (Silence, RuntimeError) as error:
                kind = "step-failed"
                if isinstance(error, Silence):
                    note("in-doubt", action, action.forward)
            if kind := kind or ("cancelled" if cancels else None):
                break
        else:
            return Outcome(status="completed")
        for action in reversed(stack):
            try:
                await ask(action, action.inverse.call, "undo")
            except (Silence, RuntimeError):
                note("inverse-failed", action, action.inverse.call)
        report = {"cause": {"kind": kind}, "outstanding": left, "committed": []}
        await world.record_residue(report)
        status = "cancelled" if kind == "cancelled" else "aborted"
        return Outcome(status=status, report=report)


class Plugin:
    @hookimpl
    def revl_describe(self):
        return Description("a plain engine")

    @hookimpl
    def revl_allowlist(self):
        return frozenset(ir.Construct)

    @hookimpl
    def revl_render(self):
        return {}

    @hookimpl
    @asynccontextmanager
    async def revl_engine(self):
        yield PlainEngine()


def test_it_meets_a_limit_only_where_a_failed_call_lands_late():
    result = assert_verified(revl.compile_source(SAGA), target=Plugin())

    limited = [str(c.scenario[-1]) for c in result.cases if c.verdict != "ok"]
    assert limited == ["a.charge@1=lands-late", "b.charge@2=lands-late"]
