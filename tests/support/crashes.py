"""Killing one worker under many runs at once, since workers are slow to start."""

import asyncio

from tests.support.lab import SAGAS
from tests.support.ledger import Pause

# All of a worker's runs must reach their calls before the first call times out.
_approaching = asyncio.Lock()


async def crash(lab, options, cache, cases, source=SAGAS):
    """Take each run to its call, kill their one worker there, and start another.

    A case is a component, the call, and the script of each worker. Returns each run
    with the calls that the second worker made, and its outcome.
    """
    queue = lab.queue()
    runs, pauses = {}, []
    async with _approaching, lab.worker(queue, source, options, cache=cache) as worker:
        for name, (component, call, script, _) in cases.items():
            pauses.append(Pause(committed=call.startswith("do")))
            runs[name] = await queue.start(component, {**script, call: pauses[-1]})
        for pause in pauses:
            await pause.reached()
        worker.kill()
        await worker.wait()

    before = {name: len(run.calls) for name, run in runs.items()}
    for name, (_, _, _, script) in cases.items():
        runs[name].script = dict(script)
        if "meanwhile" in script:
            await script["meanwhile"](runs[name].handle)
    async with lab.worker(queue, source, options, cache=cache):
        ends = await asyncio.gather(
            *map(_outcome, runs.values()), return_exceptions=True
        )
    return {
        name: (run, run.calls[before[name] :], end)
        for (name, run), end in zip(runs.items(), ends, strict=True)
    }


async def _outcome(run):
    await run.until_closed_or_held()
    return await run.dismissed()


async def crashed(lab, how, *args, case):
    run, rerun, end = (await lab.once(how, *args))[case]
    if isinstance(end, BaseException):
        raise end
    return run, rerun, end
