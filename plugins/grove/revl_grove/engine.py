"""The model of Grove as an engine for `revl run` and `revl verify`.

It does what a caller of Grove and the services behind it would have to, going by the
companion file alone.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn
from uuid import uuid4

from revl.engine import Direction, Outcome, Request, World
from revl.ir import Component, Json
from revl_grove.companion import COMPANION_FILE, GROVE_FILE
from revl_grove.model import Execution, Invocation, Versioned, execute, read


class ModelEngine:
    def __init__(self, folder: Path) -> None:
        self._document = read((folder / GROVE_FILE).read_text(encoding="utf-8"))
        self._companion = json.loads((folder / COMPANION_FILE).read_bytes())

    async def run(self, component: Component, config: Json, world: World) -> Outcome:
        saga = self._companion["components"][component.full_name]
        if problem := next(_input_problems(saga, config), None):
            return Outcome(status="invalid-input", message=problem)
        constants = {name: entry["value"] for name, entry in saga["constants"].items()}
        run_id = uuid4()

        async def serve(invocation: Invocation) -> Json:
            operation = saga["operations"][invocation.operation]
            node = saga["nodes"][invocation.node]
            step, is_one_sided = str(node["step"]), node["role"] == "on-abort"
            reversal: Direction = "abort" if is_one_sided else "undo"
            request = Request(
                call=operation["call"],
                args=[invocation.args[param] for param in operation["params"]],
                step=step,
                direction=reversal if invocation.compensating else "do",
                attempt=1,
                step_id=f"{run_id}:{step}",
            )
            return await world.answer(request, _OutOfReach())

        execution = await execute(
            self._document,
            Versioned(saga["workflow"], saga["version"]),
            saga["defaults"] | config | constants,
            serve,
        )
        return _outcome(execution)


def _input_problems(saga: Json, config: Json) -> Iterator[str]:
    if not isinstance(config, dict):
        yield "the input must be a JSON object"
        return
    for name in config:
        if name not in saga["input"]:
            yield f"the input has an unknown field `{name}`"
    for name in saga["input"]:
        if name not in config and name not in saga["defaults"]:
            yield f"the input lacks the field `{name}`"


def _outcome(execution: Execution) -> Outcome:
    if not execution.failure:
        return Outcome(status="completed")
    node, error = execution.failure
    events = [f"node `{node}` failed: {error}"] + [
        f"the compensation of `{node}` failed: {error}"
        for node, error in execution.failed_compensations
    ]
    return Outcome(status="aborted", result=execution.result, message="; ".join(events))


class _OutOfReach:
    """Grove documents nothing that can be done to a run from outside."""

    async def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise RuntimeError("a Grove run cannot be cancelled, signalled or hurried")

    cancel = pass_deadline = expire = decide = signal = _refuse
