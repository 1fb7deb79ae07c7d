"""Temporal's own replayers, given recorded histories and freshly emitted code."""

import asyncio
import json
import re
import subprocess
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from shutil import copy, rmtree
from typing import NamedTuple
from uuid import uuid4

from temporalio import workflow
from temporalio.client import WorkflowHistory
from temporalio.exceptions import ApplicationError
from temporalio.worker import (
    Interceptor,
    Replayer,
    WorkflowInboundInterceptor,
    WorkflowOutboundInterceptor,
)

import revl
from revl_temporal_ts.toolchain import link_packages
from tests.replay.histories import FOLDER, SOURCE, events_of
from tests.support.node import NODE

STARTED = "workflowExecutionStartedEventAttributes"
PATIENCE_SECONDS = 240
"""A replayer hangs on a history that it cannot read."""


class Trial(NamedTuple):
    """Code to emit, and the histories to replay against it."""

    source: str
    options: dict[str, str]
    names: list[str]


class Replay(NamedTuple):
    failure: str | None
    deeds: list[str]
    """What the code asked of hosts and how it ended. A replayer checks little of it."""


def _emit(trial, target, folder):
    program = revl.compile_source(trial.source, SOURCE.name)
    revl.emit(program, target, folder, trial.options)
    return program


def import_emitted(folder, module):
    """Under a name of its own, since one process loads many packages."""
    spec = spec_from_file_location(f"emitted_{uuid4().hex}", folder / "__init__.py")
    sys.modules[spec.name] = module_from_spec(spec)
    return import_module(f"{spec.name}.{module}")


class _Witness(Interceptor):
    def __init__(self):
        self.deeds = {}

    def note(self, *facts):
        deed = re.sub(r"\.revl:\d+", "", json.dumps(facts, default=str, sort_keys=True))
        self.deeds.setdefault(workflow.info().workflow_id, []).append(deed)

    def note_call(self, call):
        policy = call.start_to_close_timeout, call.retry_policy
        self.note(call.activity, call.activity_id, call.args, *policy)

    def workflow_interceptor_class(self, input):
        witness = self

        class Outbound(WorkflowOutboundInterceptor):
            def start_activity(self, input):
                witness.note_call(input)
                return super().start_activity(input)

            def start_local_activity(self, input):
                witness.note_call(input)
                return super().start_local_activity(input)

        class Inbound(WorkflowInboundInterceptor):
            def init(self, outbound):
                super().init(Outbound(outbound))

            async def execute_workflow(self, input):
                try:
                    result = await super().execute_workflow(input)
                except ApplicationError as error:
                    witness.note(error.type, error.details)
                    raise
                witness.note(result)
                return result

        return Inbound


async def replay_python(trial, folder, recorded=None):
    """A `Replay` for each name. Its events are on record, or in `recorded`."""
    _emit(trial, "temporal-py", folder)

    async def histories():
        for name in trial.names:
            events = recorded[name] if recorded else events_of("temporal-py", name)
            events[0][STARTED]["workflowId"] = name
            yield WorkflowHistory.from_json(name, {"events": events})

    witness = _Witness()
    workflows = import_emitted(folder, "workflows").WORKFLOWS
    replayer = Replayer(workflows=workflows, interceptors=[witness])
    replays = {}
    async with (
        asyncio.timeout(PATIENCE_SECONDS),
        replayer.workflow_replay_iterator(histories()) as results,
    ):
        async for result in results:
            name, failure = result.history.workflow_id, result.replay_failure
            replays[name] = Replay(
                failure and str(failure), witness.deeds.get(name, [])
            )
    return replays


def replay_typescript(trials, folder):
    """For each trial, each name's failure or None. One bundle serves them all."""
    exports, histories, runtimes = [], {}, {}
    for number, trial in enumerate(trials):
        package = folder / f"trial{number}"
        program = _emit(trial, "temporal-ts", package)
        runtime = package / "runtime"
        files = frozenset((path.name, path.read_bytes()) for path in runtime.iterdir())
        if runtimes.setdefault(files, runtime) != runtime:
            rmtree(runtime)  # It is most of what is bundled.
            runtime.symlink_to(runtimes[files])
        exports += (
            f'export {{ {name} as {name}${number} }} from "./{package.name}/workflows";'
            for name in (component.full_name for component in program.components)
        )
        for name in trial.names:
            events = events_of("temporal-ts", name)
            events[0][STARTED]["workflowType"]["name"] += f"${number}"
            histories[f"{number}/{name}"] = {"events": events}
    (folder / "workflows.ts").write_text("\n".join(exports))
    (folder / "histories.json").write_text(json.dumps(histories))
    link_packages(folder)
    script = Path(copy(FOLDER / "replay.ts", folder))
    run = subprocess.run(
        [*NODE, script.name],
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
        timeout=PATIENCE_SECONDS,
    )
    assert run.returncode == 0, run.stderr
    failures = json.loads((folder / "failures.json").read_bytes())
    return [
        {name: failures[f"{number}/{name}"] for name in trial.names}
        for number, trial in enumerate(trials)
    ]


def failed(replays):
    return {name for name, replay in replays.items() if replay.failure}
