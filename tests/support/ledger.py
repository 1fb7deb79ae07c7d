"""A ledger that stands for the world of one run, and the faults that a test scripts.

A call's first argument names the thing that it acts on. A forward applies that thing
and an inverse removes it, so calls read "do a" and "undo a".
"""

import asyncio

from revl.engine import Rejected, Silence


class Ledger:
    def __init__(self, script=None):
        self.script = dict(script or {})
        """By label or call name: a behaviour, or a list with one for each attempt."""
        self.requests = []
        self.events = []
        """Labels, and "answered ..." or "abandoned ..." as each call ends."""
        self.applied = {}
        self.reports = []

    @property
    def calls(self):
        return [label(request) for request in self.requests]

    @property
    def world(self):
        return sorted(name for _, name in self.applied)

    async def answer(self, request):
        self.requests.append(request)
        self.events.append(label(request))
        try:
            reply = await self._behaviour(request)(lambda: self._apply(request))
        except asyncio.CancelledError:
            self.events.append(f"abandoned {label(request)}")
            raise
        self.events.append(f"answered {label(request)}")
        return reply

    async def record_residue(self, report):
        self.reports.append(report)
        await self.script.get("sink", succeeds)(lambda: None)

    def unaccounted_for(self, report):
        """What is left in the world without the report naming it."""
        named = {entry["args"][0] for entry in report["outstanding"] if entry["args"]}
        committed = {entry["call"] for entry in report["committed"]}
        return [
            name
            for (_, name), forward in self.applied.items()
            if name not in named and forward.call not in committed
        ]

    def _behaviour(self, request):
        key = label(request) if label(request) in self.script else request.call
        behaviour = self.script.get(key, succeeds)
        if isinstance(behaviour, list):
            behaviour, *self.script[key] = behaviour or [succeeds]
        return behaviour

    def _apply(self, request):
        """Gives the usual reply, which is the last argument."""
        effect = (request.step_id, request.args[0])
        if request.direction == "do":
            self.applied[effect] = request
        elif request.direction == "undo":
            self.applied.pop(effect, None)
        return request.args[-1]


def label(request):
    return f"{request.direction} {request.args[0]}"


async def succeeds(apply):
    return apply()


async def fails(apply):
    raise RuntimeError("the host is down")


async def rejects(apply):
    raise Rejected("declined")


async def commits_then_fails(apply):
    apply()
    raise RuntimeError("the connection dropped")


async def loses_its_reply(apply):
    apply()
    raise Silence


def replies(value):
    async def behaviour(apply):
        apply()
        return value

    return behaviour


def takes(seconds):
    async def behaviour(apply):
        await asyncio.sleep(seconds)
        return apply()

    return behaviour


class Pause:
    """Holds a call until the test lets it go on."""

    def __init__(self, *, committed=False, then=succeeds):
        self._committed, self._then = committed, then
        self._reached, self._resumed = asyncio.Event(), asyncio.Event()

    async def __call__(self, apply):
        self.land = apply
        if self._committed:
            apply()
        self._reached.set()
        await self._resumed.wait()
        return await self._then(apply)

    async def reached(self):
        await self._reached.wait()

    def resume(self):
        self._resumed.set()
