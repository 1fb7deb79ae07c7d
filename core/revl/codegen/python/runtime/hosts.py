"""Finding and calling host functions, on any engine."""

import asyncio
import inspect
import logging
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Literal, Self

from .calls import (
    BAD_REPLY,
    REJECTED,
    RESIDUE_SINK,
    TOO_LARGE,
    Crossing,
    step_id,
    step_key,
)
from .threads import in_thread
from .wire import MAX_PAYLOAD_BYTES, Json, TypeMismatch, size_of

Host = Callable[..., Any]
Direction = Literal["do", "undo", "read"]

DIRECTIONS: Mapping[str, Direction] = {"undo": "undo", "read": "read", "lookup": "read"}

logger = logging.getLogger("revl")


class Rejected(Exception):
    """Raise this to say "I applied nothing". The step's inverse is then not called."""

    def __init__(self, message: str = "rejected") -> None:
        super().__init__(message)
        self.message = message


class UnusableReply(Exception):
    """The host answered, so the call may have applied, but its reply is of no use."""

    def __init__(self, message: str, type: str) -> None:
        super().__init__(message)
        self.type = type


@dataclass(frozen=True)
class Step:
    """The last argument of every host function."""

    id: str
    """Equal in all attempts of a forward, its lookup and its inverse, and no others."""
    attempt: int = 1
    timed_out: threading.Event = field(default_factory=threading.Event)
    """Set when the saga has stopped waiting. Apply nothing after that."""
    key: str = ""
    """An idempotency key for a provider. A forward and its inverse have their own."""
    direction: Direction = "do"
    run_id: str = ""
    workflow_id: str = ""
    call: str = ""
    """The name of the method or extern, such as `stock.reserve`."""
    namespace: str = ""
    """Where the engine keeps the run: a Temporal namespace, or a DBOS database."""
    crossing: Crossing[..., Any] | None = field(default=None, repr=False, compare=False)
    """For the fence, which stores the reply by its declared type."""

    def __post_init__(self) -> None:
        if not self.key:
            object.__setattr__(self, "key", f"{self.id}:{self.direction}")

    @classmethod
    def of(
        cls,
        run_id: str,
        step: str,
        purpose: str,
        *,
        workflow_id: str,
        attempt: int,
        namespace: str = "",
    ) -> Self:
        return cls(
            step_id(run_id, step),
            attempt,
            key=step_key(run_id, step, purpose),
            direction=DIRECTIONS.get(purpose, "do"),
            run_id=run_id,
            workflow_id=workflow_id,
            namespace=namespace,
        )


def find_hosts(
    crossings: Iterable[Crossing[..., Any]], hosts: object, bodies: Mapping[str, Host]
) -> dict[str, Host]:
    """The function for each crossing's name, and for `RESIDUE_SINK`.

    Raises `TypeError` now for every one that could not be called later.
    """
    found: dict[str, Any] = {}
    problems = []
    for crossing in crossings:
        host = reduce(lambda on, name: getattr(on, name, None), crossing.host, hosts)
        found[crossing.name] = host or bodies.get(crossing.name)
        if problem := unfit(found[crossing.name], len(crossing.params) + 1):
            problems.append(f"`{'.'.join(crossing.host)}` {problem}")
    found[RESIDUE_SINK] = getattr(hosts, "record_residue", log_residue)
    if problem := unfit(found[RESIDUE_SINK], 1):
        problems.append(f"`record_residue` {problem}")
    if problems:
        raise TypeError(f"the hosts do not fit interfaces.py: {'; '.join(problems)}")
    return found


def unfit(host: Any, arity: int) -> str | None:
    """Why `host` cannot be called with that many arguments, if it cannot."""
    if not callable(host):
        return "is missing"
    try:
        inspect.signature(host).bind(*range(arity))
    except TypeError:
        return f"must take {arity} arguments"
    except ValueError:
        pass  # A function written in C may have no signature to check.
    return None


async def invoke(name: str, host: Host, *args: Any) -> Any:
    """Call a sync or an async host. A sync one gets a thread from the pool for `name`.

    A thread cannot be stopped, so a cancel takes effect only when it has returned.
    """
    if inspect.iscoroutinefunction(host):
        return await host(*args)
    reply = await in_thread(name, host, *args)
    return await reply if inspect.isawaitable(reply) else reply


class HostCall:
    """One attempt, in a task of its own so that its caller can stop waiting for it."""

    def __init__(
        self, crossing: Crossing[..., Any], host: Host, args: Iterable[Json], step: Step
    ) -> None:
        self.crossing = crossing
        self.step = step = replace(step, call=crossing.name, crossing=crossing)
        pairs = zip(crossing.params, args, strict=True)
        values = [codec.decode(arg) for codec, arg in pairs]
        self.task = asyncio.create_task(invoke(crossing.name, host, *values, step))

    def give_up(self) -> None:
        """Tell the host that nobody waits for it. `task` is done once it has ended."""
        if not self.step.timed_out.is_set():
            self.step.timed_out.set()
            self.task.cancel()
            # Whatever the host makes of being cancelled is of no more use.
            self.task.add_done_callback(lambda t: t.cancelled() or t.exception())

    def reply(self) -> Json:
        """Once `task` is done: the reply in the wire format, or the host's error."""
        if self.task.cancelled():
            raise RuntimeError("the host was cancelled")
        return encode_reply(self.crossing, self.task.result())


def encode_reply(crossing: Crossing[..., Any], reply: object) -> Json:
    try:
        encoded = crossing.reply.encode(reply)
    except TypeMismatch as mismatch:
        message = f"the reply does not fit its type: {mismatch}"
        raise UnusableReply(message, BAD_REPLY) from None
    if size_of(encoded) > MAX_PAYLOAD_BYTES:
        raise UnusableReply(f"the reply is over {MAX_PAYLOAD_BYTES} bytes", TOO_LARGE)
    return encoded


def is_rejection(error: BaseException) -> bool:
    """A host may have a `Rejected` of its own, so that it need not import ours."""
    names = [each.__name__ for each in type(error).__mro__]
    return REJECTED in (*names, getattr(error, "type", None))


def message_of(error: BaseException) -> str:
    try:
        return str(getattr(error, "message", None) or error) or type(error).__name__
    except Exception:  # noqa: BLE001
        return type(error).__name__


async def log_residue(report: Json) -> None:
    """The default sink. Arguments and messages may hold secrets, so it omits both."""
    entries = report["outstanding"]
    left = [_entry_text(entry) for entry in entries]
    if report.get("phase") == "holding":
        state = "is holding"
    elif report.get("phase") == "completed":
        state = "completed"
    elif any(entry["reason"] == "unfinished" for entry in entries):
        state = "stopped after its commit"
    else:
        state = "aborted" if entries else "rolled back"
    logger.log(
        logging.ERROR if left else logging.INFO,
        "%s %s %s%s; outstanding: %s",
        report["saga"],
        report.get("id", ""),
        state,
        f" ({report['cause']['kind']})" if report.get("cause") else "",
        ", ".join(left) or "nothing",
    )


def _entry_text(entry: Json) -> str:
    place = " at ".join(filter(None, (entry["call"], entry["at"])))
    return f"{place} ({entry['reason']})".lstrip()
