"""The fence's table, and what each state of a step's row means for a call.

The SQL is for PostgreSQL, and for SQLite 3.35 or later.
"""

import json
import time
from collections.abc import Container
from contextlib import suppress
from typing import Any, NamedTuple

from .hosts import Rejected, Step, message_of
from .wire import Codec, TypeMismatch, plain

TABLE = """
CREATE TABLE IF NOT EXISTS revl_fence (
    step TEXT PRIMARY KEY,
    run TEXT NOT NULL,
    workflow TEXT NOT NULL,
    state TEXT NOT NULL,
    reply TEXT,
    repeats INTEGER NOT NULL DEFAULT 0,
    created BIGINT NOT NULL,
    forward TEXT,
    namespace TEXT,
    native_reply TEXT
)"""
INDEX = "CREATE INDEX IF NOT EXISTS revl_fence_run ON revl_fence (run)"
MIGRATION = """
ALTER TABLE revl_fence
    ADD COLUMN IF NOT EXISTS forward TEXT,
    ADD COLUMN IF NOT EXISTS namespace TEXT,
    ADD COLUMN IF NOT EXISTS native_reply TEXT"""
"""For a table that revl 0.2 created on PostgreSQL."""

_LIMIT_LOCK_WAIT = "set_config('lock_timeout', '3s', true)"
_INSERT = """
INSERT INTO revl_fence (step, run, workflow, state, reply, created, forward, namespace)
SELECT :step, :run, :workflow, :state, :reply, :created, :forward, :namespace"""
# One statement both makes the row and locks it, so calls of one step take turns.
_LOCK = """
ON CONFLICT (step) DO UPDATE SET repeats = revl_fence.repeats + 1
RETURNING state, reply, repeats, forward, native_reply"""
_SQLITE_CLAIM = f"{_INSERT} WHERE true {_LOCK}"
# It waits only briefly for a frozen worker, and restores the host's `lock_timeout`.
_POSTGRES_CLAIM = f"""
WITH saved AS MATERIALIZED (SELECT current_setting('lock_timeout') AS timeout)
{_INSERT} FROM (SELECT {_LIMIT_LOCK_WAIT} FROM saved) AS limited {_LOCK},
set_config('lock_timeout', (SELECT timeout FROM saved), true)"""
_RECORD = """
UPDATE revl_fence SET state = :state, reply = :reply, native_reply = :native_reply
WHERE step = :step AND repeats = :repeats RETURNING step"""
_OLD_RUNS = """
SELECT run, workflow FROM revl_fence WHERE run > :after GROUP BY run, workflow
HAVING max(created) <= :before AND coalesce(max(namespace), '') = :namespace
ORDER BY run LIMIT 500"""
_FORGET = "DELETE FROM revl_fence WHERE run = :run"
_POSTGRES_COLUMNS = """
SELECT CAST(attname AS TEXT) FROM pg_attribute
WHERE attrelid = to_regclass('revl_fence')"""
_SQLITE_COLUMNS = "SELECT name FROM pragma_table_info('revl_fence')"
_ADDED_COLUMNS = ("forward", "namespace", "native_reply")
_V8_PREFIX = "/"
"""How TypeScript's native replies start, in base64. No JSON text does."""


class FenceError(Exception):
    """The fence has failed the call, and nothing was applied."""


class Statement(NamedTuple):
    sql: str
    values: dict[str, Any]


class Row(NamedTuple):
    state: str
    """`applied`, `rejected` or `reversed`."""
    reply: str | None
    """In the wire format: the latest call's reply, or the message of the rejection."""
    repeats: int
    forward: str | None
    """The name of the step's forward, if it is known."""
    native_reply: str | None
    """The reply in its language's own format, if the declared type omits any of it."""


def list_columns(*, is_postgres: bool) -> Statement:
    return Statement(_POSTGRES_COLUMNS if is_postgres else _SQLITE_COLUMNS, {})


def plan_migration(columns: Container[str], *, is_postgres: bool) -> list[Statement]:
    """The statements that add what a table with `columns` lacks."""
    missing = [name for name in _ADDED_COLUMNS if name not in columns]
    if not missing or "step" not in columns:
        return []
    if is_postgres:
        return [Statement(f"SELECT {_LIMIT_LOCK_WAIT}", {}), Statement(MIGRATION, {})]
    return [Statement(f"ALTER TABLE revl_fence ADD {c} TEXT", {}) for c in missing]


def claim(
    step: Step, rejection: Exception | None = None, *, is_postgres: bool
) -> Statement:
    """An inverse leaves its mark even when it finds nothing to reverse."""
    is_inverse, state = step.direction == "undo", "rejected" if rejection else "applied"
    values = {
        "step": step.id,
        "run": step.run_id,
        "workflow": step.workflow_id,
        "state": "reversed" if is_inverse else state,
        "reply": json.dumps(message_of(rejection)) if rejection else None,
        "created": int(time.time()),
        "forward": None if is_inverse else step.call or None,
        "namespace": step.namespace or None,
    }
    return Statement(_POSTGRES_CLAIM if is_postgres else _SQLITE_CLAIM, values)


def must_write(step: Step, row: Row) -> bool:
    """Raises `FenceError` if the row is another call's."""
    if step.direction != "undo":
        _check_forward(step, row, [step.call] if step.call else [])
        return row.repeats == 0
    if row.state == "applied" and step.crossing:
        _check_forward(step, row, list(step.crossing.reverses))
    return row.state == "applied"


def _check_forward(step: Step, row: Row, expected: list[str]) -> None:
    if row.forward and expected and row.forward not in expected:
        raise FenceError(
            f"`{step.call}` did not run: the fence has step {step.id} as a call of "
            f"`{row.forward}`, so the saga was edited while this run was open"
        )


def answer(step: Step, row: Row, nothing: Any) -> Any:
    """The reply of a call that must not write."""
    if step.direction == "undo":
        has_reply = row.state == "reversed" and row.reply
        return _decode_reply(step, row) if has_reply else nothing
    if row.state == "applied":
        return _decode_reply(step, row)
    if row.state == "reversed":
        raise Rejected("the step has been reversed already")
    is_json = row.reply and not row.reply.startswith(_V8_PREFIX)
    raise Rejected(str(json.loads(row.reply or "")) if is_json else "rejected")


def record(step: Step, row: Row, reply: Any) -> Statement:
    """It returns no row if the transaction that claimed `row` was rolled back."""
    values = {
        "step": step.id,
        "repeats": row.repeats,
        "state": "reversed" if step.direction == "undo" else "applied",
        **_encode_reply(step, reply),
    }
    return Statement(_RECORD, values)


def _encode_reply(step: Step, reply: Any) -> dict[str, str | None]:
    """A host that wraps the fenced function may use more than the declared type has."""
    if step.crossing is None:
        return {"reply": json.dumps(reply, default=plain), "native_reply": None}
    codec, encoded, native = step.crossing.reply, None, None
    with suppress(Exception):
        encoded = codec.encode(reply)
    if reply is not None and not _is_fully_declared(codec, reply):
        with suppress(TypeError, ValueError, RecursionError):
            native = json.dumps(reply, default=plain)
    return {"reply": json.dumps(encoded), "native_reply": native}


def _is_fully_declared(codec: Codec[Any], reply: Any) -> bool:
    try:
        codec.encode(reply, strict=True)
    except TypeMismatch:
        return False
    return not codec.is_ignored


def _decode_reply(step: Step, row: Row) -> Any:
    if row.native_reply and not row.native_reply.startswith(_V8_PREFIX):
        return json.loads(row.native_reply)
    codec = step.crossing.reply if step.crossing else None
    if row.reply and row.reply.startswith(_V8_PREFIX):
        if codec and codec.is_ignored:
            return None
        why = "a TypeScript worker of revl 0.2 stored its reply"
        raise FenceError(f"only a TypeScript worker can repeat step {step.id}: {why}")
    reply = json.loads(row.reply or "null")
    if codec and not codec.is_ignored:
        with suppress(TypeMismatch):  # revl 0.2 stored the undeclared fields here.
            return codec.decode(reply, strict=True)
    return reply


def old_runs(age_seconds: float, after: str, namespace: str) -> Statement:
    before = int(time.time() - age_seconds)
    values = {"before": before, "after": after, "namespace": namespace}
    return Statement(_OLD_RUNS, values)


def forget(run: str) -> Statement:
    return Statement(_FORGET, {"run": run})
