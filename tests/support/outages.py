"""Runs of tests/live/outages.revl whose events arrive while no worker is up."""

import asyncio
import time
from contextlib import asynccontextmanager

from tests.support.lab import SAGAS

OUTAGES = SAGAS.with_name("outages.revl")
WAIT_SECONDS = (8, 30, 120)
"""Each is tried in turn, until the worker stops before any wait has expired."""
MARGIN_SECONDS = 3

# By name: the component, then its events. At "expiry" every timer becomes due.
CASES = {
    "signal, cancel": ("Release", "release", "cancel", "expiry"),
    "signal, deadline": ("Release", "release", "expiry"),
    "late approval": ("Review", "expiry", "approve"),
    "sleep, deadline": ("Sleep", "expiry"),
    "timely signal": ("Payment", "paid", "expiry"),
    "late signal": ("Payment", "expiry", "paid"),
}


@asynccontextmanager
async def run_until_exit(lab, queue, source, **mode):
    """A worker that finishes its calls before it exits."""
    async with lab.worker(queue, source, **mode) as worker:
        yield
        worker.terminate()
        await worker.wait()


async def send_events_in_outage(lab, source, create_script=dict):
    """Returns the queue and the runs by case. A run's `decision` is still pending."""
    for seconds in WAIT_SECONDS:
        queue, runs = lab.queue(), {}
        async with run_until_exit(lab, queue, source):
            started_at = time.monotonic()
            for name, (component, *events) in CASES.items():
                own_seconds = 3600 if "cancel" in events else seconds
                script = create_script()
                runs[name] = await queue.start(component, script, seconds=own_seconds)
            for run in runs.values():
                await run.until(lambda status: status["phase"] != "running")
            all_due_at = time.monotonic() + seconds + MARGIN_SECONDS
        for name, (_, *events) in CASES.items():
            await _send_events(runs[name], events[: events.index("expiry")])
        if time.monotonic() < started_at + seconds - MARGIN_SECONDS:
            break
    else:
        raise TimeoutError("the worker did not stop before the waits expired")
    await asyncio.sleep(all_due_at - time.monotonic())
    for name, (_, *events) in CASES.items():
        await _send_events(runs[name], events[events.index("expiry") + 1 :])
    return queue, runs


async def _send_events(run, events):
    for event in events:
        if event == "approve":
            run.decision = asyncio.create_task(run.decide(True))
        elif event == "cancel":
            await run.handle.cancel()
        else:
            await run.handle.signal(event, True)
