"""The options of every target that has a generated worker."""

from pathlib import PurePath

from revl.diagnostics import printable
from revl.durations import parse_duration
from revl.ir import Program
from revl.options import Option

MAX_QUEUE_BYTES = 200
"""Well under Temporal's 1,000, since a worker's own queues add to the name."""


def _queue_name(text: str) -> str:
    is_plain = text.isprintable() and text == text.strip()
    if not (is_plain and 0 < len(text.encode()) <= MAX_QUEUE_BYTES):
        raise ValueError(f"give a name of 1 to {MAX_QUEUE_BYTES} bytes, such as orders")
    if text.startswith("/_sys/"):
        raise ValueError("give another name: Temporal keeps `/_sys/` for itself")
    return text


def _queue_of(program: Program) -> str:
    stem = printable(PurePath(program.source.name).stem).encode()
    return stem[:MAX_QUEUE_BYTES].decode(errors="ignore").strip() or "saga"


TASK_QUEUE = Option[str](
    name="task-queue",
    values="NAME",
    help="the queue that the worker polls and the client starts runs on "
    "(default: the source's name, so `order` for order.revl)",
    default="saga",
    parse=_queue_name,
    derive=_queue_of,
)
TEST_CLOCK = Option[int | None](
    name="test-clock",
    values="DURATION",
    help="for tests only: cap every timeout at this, shorten retry delays, and let "
    "the signal `revl:skip` end a timer",
    default=None,
    parse=lambda text: parse_duration(text) or None,
)
