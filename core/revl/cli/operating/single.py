"""The commands that look at one run, or steer it."""

import asyncio
from contextlib import suppress

from revl.cli.operating.session import Session
from revl.cli.operating.status_text import status_lines, timeline_lines
from revl.codegen.python.runtime.handle import Handle
from revl.diagnostics import RevlError
from revl.ir import Json

GLANCE_SECONDS = 5


async def status(session: Session) -> int:
    link = (await session.find()).link
    answer = await link.status()
    lines = list(status_lines(link.id, answer, session.command))
    if recovery := answer.get("recovery"):
        later = await (await session.runs.find(recovery, None)).link.status()
        lines += ["", *status_lines(recovery, later, session.command)]
    if session.args.timeline:
        entries = await session.runs.timeline(link)
        lines += timeline_lines(entries)
        answer["timeline"] = [
            each._asdict() | {"time": each.time.isoformat()} for each in entries
        ]
    session.say(*lines)
    session.give(answer)
    return 0


async def approve(session: Session) -> int:
    link, _ = await session.answering_run()
    await Handle(link).approve(session.args.gate, **session.signature)
    session.say(f"approved {session.args.gate}")
    return 0


async def deny(session: Session) -> int:
    link, _ = await session.answering_run()
    await Handle(link).deny(session.args.gate, **session.signature)
    session.say(f"denied {session.args.gate}; the run rolls back")
    return 0


async def signal(session: Session) -> int:
    await (await session.open_run()).signal(session.args.name, session.args.payload)
    session.say(f"sent {session.args.name}")
    return 0


async def cancel(session: Session) -> int:
    link = await session.open_run()
    answer: Json = {}
    # A cancel needs no worker and no codec, so it goes ahead without the status.
    with suppress(RevlError, TimeoutError), session.explaining(link.id):
        answer = await asyncio.wait_for(link.status(), GLANCE_SECONDS)
    if _holds_past_cancelling(answer):
        look = session.command("status", link.id)
        session.say(
            f"a cancel changes nothing: the run is held; `{look}` says for what"
        )
    elif answer.get("committed"):
        session.say("a cancel changes nothing: the run is past its `commit`")
    elif answer.get("phase") == "draining":
        session.say("a cancel changes nothing: the run is already ending")
    else:
        await link.cancel()
        session.say(
            "cancel requested; the run rolls back unless it is past its `commit`"
        )
    return 0


def _holds_past_cancelling(status: Json) -> bool:
    """One that holds for a lookup, or a sub-saga's `finally`, can still be stopped."""
    if status.get("phase") != "holding":
        return False
    # A run of the first release has no `drained`, and holds only after its drain.
    is_decided = status.get("drained", True) or status["committed"]
    return is_decided or any(item["kind"] == "pivot" for item in status["held"])


async def recover(session: Session) -> int:
    recovery = await (await session.find()).link.recover()
    session.say(f"recovering as {recovery.id}")
    await recovery.status()  # Fails if no worker is up, where `outcome` would wait.
    await Handle(recovery).outcome()
    answer = await recovery.status()
    session.say(*status_lines(recovery.id, answer, session.command))
    session.give(answer)
    return 1 if answer["phase"] == "holding" else 0
