"""Live tests spend their time waiting, so those of one module run side by side.

Each is still a test of its own: it is selected, and passes or fails, alone.
"""

import asyncio
import functools
import inspect

import pytest

from tests.support.dbos_lab import DATABASES, DbosLab
from tests.support.lab import TARGETS, Lab

SCENARIO_SECONDS = 600
"""Only ends a test that hangs. It includes the wait for other tests' workers."""
AT_ONCE = 16
"""A server that is a second behind loses tasks, and their calls then time out."""

with_and_without_cache = pytest.mark.parametrize(
    "cache", [True, False], ids=["cached", "replayed"]
)


def scenario(test=None, *, targets=TARGETS, seconds=SCENARIO_SECONDS):
    """Run `test(lab, ...)` on each target. Its other parameters are parametrized."""
    if test is None:
        return functools.partial(scenario, targets=targets, seconds=seconds)

    @functools.wraps(test)
    async def await_result(request, scenarios, **_):
        await scenarios[request.node]

    _, *parametrized = inspect.signature(test).parameters
    await_result.__signature__ = inspect.Signature(
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY)
        for name in ("request", "scenarios", "target", *parametrized)
    )
    await_result.scenario = test, seconds
    return pytest.mark.parametrize("target", targets)(await_result)


on_every_engine = functools.partial(scenario, targets=(*TARGETS, *DATABASES))
on_dbos = functools.partial(scenario, targets=DATABASES)


def pytest_collection_modifyitems(items):
    """DBOS has no cache of workflows to turn off."""

    def is_repeat(item):
        params = item.callspec.params if hasattr(item, "callspec") else {}
        return params.get("target") in DATABASES and params.get("cache") is False

    items[:] = [item for item in items if not is_repeat(item)]


@pytest.fixture(scope="session")
async def dbos_labs(postgres, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("dbos")
    urls = f"sqlite:///{scratch}/runs.sqlite", postgres.new_database()
    labs = [DbosLab(url, scratch) for url in urls]
    yield dict(zip(DATABASES, labs, strict=True))
    for lab in labs:
        lab.client.close()


@pytest.fixture(scope="session")
async def labs(temporal_server, temporal_client, tmp_path_factory):
    labs = {
        target: Lab(
            target, temporal_server, temporal_client, tmp_path_factory.mktemp(target)
        )
        for target in TARGETS
    }
    for lab in labs.values():
        lab.peers = [other for other in labs.values() if other is not lab]
    return labs


@pytest.fixture(scope="module")
async def scenarios(request, labs, dbos_labs):
    labs = labs | dbos_labs
    room = asyncio.Semaphore(AT_ONCE)

    async def play(test, seconds, target, **params):
        async with room, asyncio.timeout(seconds):
            await test(labs[target], **params)

    tasks = {
        item: asyncio.create_task(play(*item.function.scenario, **item.callspec.params))
        for item in request.session.items
        if item.path == request.path and hasattr(item.function, "scenario")
    }
    yield tasks
    for task in tasks.values():
        task.cancel()
    await asyncio.gather(*tasks.values(), return_exceptions=True)
    await asyncio.gather(*(lab.stop_workers() for lab in labs.values()))
