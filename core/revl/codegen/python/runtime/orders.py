"""What an operator can do about a held call: retry it, dismiss it, or resolve it."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

from . import wire
from .engine import Refused, Update
from .holds import Ending, Hold
from .report import cut_list, cut_text
from .run import Run
from .wire import Codec, Json, TypeMismatch, only_argument

SIGNED: dict[str, Codec[Any]] = {"by": wire.STR, "note": wire.Opt(wire.STR)}
_CHOICE: dict[str, Codec[Any]] = {
    "step": wire.Opt(wire.STR),
    "call": wire.Opt(wire.STR),
    "all": wire.Opt(wire.BOOL),
}
ORDER = wire.record({**_CHOICE, **SIGNED})
RESOLUTION = wire.record(
    {"step": wire.STR, "applied": wire.BOOL, "result": wire.Opt(wire.OPAQUE), **SIGNED}
)


def parse(codec: Codec[Any], args: Sequence[Json]) -> Json:
    try:
        return codec.decode(only_argument(args), strict=True)
    except TypeMismatch as mismatch:
        raise Refused(f"the request is malformed: {mismatch}") from None


class Orders:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.updates = {
            f"revl:{action}": Update(
                partial(self._check, action), partial(self._apply, action)
            )
            for action in ("retry", "dismiss", "resolve")
        }

    def _check(self, action: str, args: Sequence[Json]) -> None:
        self._read(action, args)

    def _read(self, action: str, args: Sequence[Json]) -> tuple[Json, list[Hold]]:
        order = parse(RESOLUTION if action == "resolve" else ORDER, args)
        if sum(bool(order.get(name)) for name in _CHOICE) != 1:
            raise Refused("give exactly one of `step`, `call` and `all`")
        if not order["step"]:
            chosen = [
                hold
                for hold in self._run.holds.listed
                if order["call"] in (None, hold.name)
                and not hold.has_order
                and (hold.delivery or action != "retry")
            ]
            if not chosen:
                raise Refused(f"nothing is held that `{action}` could settle")
            return order, chosen
        hold = self._run.holds.open.get(order["step"])
        if not (hold and hold.is_listed):
            raise Refused(f"step {cut_text(order['step'])} is not held for an operator")
        if hold.has_order:
            raise Refused(f"step {hold.step} is being retried or settled already")
        if action == "retry" and not hold.delivery:
            raise Refused(f"`{hold.name}` has no arguments to retry with")
        if action == "resolve":
            order["result"] = _result(hold, order)
        return order, [hold]

    async def _apply(self, action: str, args: Sequence[Json]) -> Json:
        order, holds = self._read(action, args)
        for hold in holds:
            hold.has_order = True
        if order["step"]:
            record = await self._carry_out(action, order, holds[0], is_alone=True)
            if record["outcome"] == "refused":
                raise Refused(record["message"])
            return record
        work = (self._carry_out(action, order, hold, is_alone=False) for hold in holds)
        records = await asyncio.gather(*work)
        # A reply has a size limit. The report's `operator` has them all.
        failures_first = sorted(records, key=lambda r: r["outcome"] != "failed")
        return records if cut_list(records) is records else cut_list(failures_first)

    async def _carry_out(
        self, action: str, order: Json, hold: Hold, *, is_alone: bool
    ) -> Json:
        delivery = hold.delivery
        await hold.pause()
        may_apply_twice = False
        if hold.ending:
            has_succeeded = hold.ending.kind == "succeeded"
            is_done = action == "retry" and has_succeeded
            outcome = _success(hold) if is_done else "refused"
            how = "succeeded" if has_succeeded else "was settled"
            message = "" if is_done else f"`{hold.name}` {how} in the meantime"
        elif action == "retry":
            assert delivery
            may_apply_twice = delivery.may_apply_twice
            hold.take(await delivery.once_more(is_urgent=is_alone))
            outcome = "failed" if delivery.failure else _success(hold)
            message = hold.message if delivery.failure else ""
        else:
            if delivery:
                await delivery.settle()
            ending = Ending("dismissed")
            if action == "resolve":
                applied = Ending("applied", order["result"])
                ending = applied if order["applied"] else Ending("not-applied")
            hold.end(ending)
            outcome, message = ending.kind, ""
        record = {
            "action": action,
            "step": hold.step,
            "call": hold.name,
            "at": hold.at,
            "by": cut_text(order["by"]),
            "note": cut_text(order["note"] or ""),
            "outcome": outcome,
            "message": message,
            "mayApplyTwice": may_apply_twice,
        }
        self._run.holds.log.append(record)
        hold.has_order = False
        hold.resume()
        return record


def _success(hold: Hold) -> str:
    return "reversed" if hold.kind == "inverse" else "succeeded"


def _result(hold: Hold, order: Json) -> Any:
    if hold.result is None:
        raise Refused(f"`{hold.name}` is an inverse: retry it or dismiss it")
    try:
        return hold.result.decode(order["result"]) if order["applied"] else None
    except TypeMismatch as mismatch:
        why = f"give the result of step {hold.step}, as its type says: {mismatch}"
        raise Refused(why) from None
