"""Calls the generated client as the lines on standard input say. See clients.py."""

import asyncio
import dataclasses
import json
import re
import sys
from datetime import timedelta
from importlib import import_module


def snake(name):
    return re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", name)


def plain(value):
    if not dataclasses.is_dataclass(value):
        return value.isoformat()
    camel = lambda name: re.sub("_(.)", lambda m: m[1].upper(), name)  # noqa: E731
    return {camel(name): field for name, field in vars(value).items()}


async def call(generated, client, saga, method, id, args, options, **_):
    saga, options = getattr(generated, saga), {snake(k): v for k, v in options.items()}
    if "start_delay" in options:
        options["start_delay"] = timedelta(milliseconds=options["start_delay"])
    if method == "start":
        return (await saga.start(client, args[0], id=id, **options)).id
    if method == "list":
        return [run async for run in saga.list(client, *args)]
    value = await getattr(saga.find(client, id), snake(method))(*args, **options)
    return value.id if method == "recover" else value


async def answer(generated, client, request):
    try:
        reply = {"value": await call(generated, client, **request)}
    except Exception as error:  # noqa: BLE001
        run = getattr(error, "run", None)
        reply = {
            "error": type(error).__name__.lstrip("_"),
            "message": str(error),
            "run": run and (await run.workflow.describe()).run_id,
        }
    print(json.dumps({"n": request["n"], **reply}, default=plain), flush=True)


async def main(parent, package):
    sys.path.insert(0, parent)
    generated = import_module(f"{package}.client")
    client, tasks = await generated.connect(), []
    while line := await asyncio.to_thread(sys.stdin.readline):
        tasks.append(asyncio.create_task(answer(generated, client, json.loads(line))))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
