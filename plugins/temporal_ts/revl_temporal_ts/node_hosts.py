"""The hosts of `--host hosts.ts`, in a Node.js process that runs node_hosts.ts.

The two exchange JSON objects, one a line. Each question has an `id` and gets one answer
with the same `id`: a `reply`, an `error` or a `badReply`. Question 0 is the loading.
"""

import asyncio
import json
import os
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from itertools import count
from pathlib import Path

import attrs

from revl.bridge.child import EXIT_SECONDS
from revl.engine import Request
from revl.ir import Json
from revl.plugin import (
    BadReply,
    Diagnostic,
    ForeignHosts,
    HostError,
    RevlError,
    camel_case,
)

from .toolchain import prepare_scratch, program

RUNNER = Path(__file__).with_suffix(".ts")
GONE = {"error": {"type": "Error", "message": "the hosts' process has exited"}}


class NodeHosts(ForeignHosts):
    def __init__(self, path: Path, name: str, emit: Callable[[Path], object]) -> None:
        if not path.is_file():
            raise _error(f"there is no file `{path}`")
        self._node = _Node(emit)
        weakref.finalize(self, self._node.close)
        _, loading = self._node.ask(type="load", path=str(path.resolve()), name=name)
        try:
            found = _reply(loading.result())
        except HostError as error:
            place = f" ({error.place})" if error.place else ""
            why = f"{error.type}: {error}{place}"
            raise _error(f"loading `{path}` failed", why) from None
        for hook in ("reset_world", "check_world", "record_residue"):
            if camel_case(hook) in found:
                setattr(self, hook, _Hook(self._node, camel_case(hook)).call)

    def spelled(self, hook: str) -> str:
        return camel_case(hook)

    async def call(self, request: Request) -> Json:
        return await self._node.answer(type="call", request=_as_json(request))


@attrs.frozen
class _Hook:
    node: "_Node"
    name: str

    async def call(self, *args: object) -> Json:
        arguments = [_as_json(arg) for arg in args]
        return await self.node.answer(type="hook", name=self.name, args=arguments)


class _Node:
    """It uses threads, so that it can serve one event loop after another."""

    def __init__(self, emit: Callable[[Path], object]) -> None:
        # The generated codecs and bodies make a call what it would be in a worker.
        self._scratch = tempfile.TemporaryDirectory(prefix="revl-hosts-")
        folder = Path(self._scratch.name)
        emit(folder)
        prepare_scratch(folder)
        shutil.copy(RUNNER, folder)
        # It runs in the user's folder, from which Node would not find tsx.
        loader = folder / "loader.mjs"
        loader.write_text('import "tsx";\n')
        node = [program("node"), "--import", loader.as_uri()]
        answers, theirs = os.pipe()
        self._process = subprocess.Popen(
            [*node, folder / RUNNER.name, str(theirs)],
            stdin=subprocess.PIPE,
            stdout=2,  # What hosts print must not end up in a command's JSON.
            pass_fds=[theirs],
            start_new_session=True,  # After Ctrl-C, the rollback still needs them.
        )
        os.close(theirs)
        self._ids = count()
        self._waiting: dict[int, Future[Json]] = {}
        self._has_gone = False
        threading.Thread(target=self._listen, args=[answers], daemon=True).start()

    def ask(self, **question: Json) -> tuple[int, Future[Json]]:
        id = next(self._ids)
        answer = self._waiting[id] = Future()
        self._send({"id": id, **question})
        if self._has_gone:
            self._deliver({"id": id, **GONE})
        return id, answer

    async def answer(self, **question: Json) -> Json:
        id, answer = self.ask(**question)
        try:
            return _reply(await asyncio.wrap_future(answer))
        except asyncio.CancelledError:
            self._send({"id": id, "type": "abandon"})
            raise

    def close(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._scratch.cleanup()

    def _send(self, message: Json) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()

    def _listen(self, descriptor: int) -> None:
        with open(descriptor, "rb") as answers:
            for line in answers:
                if line.endswith(b"\n"):
                    self._deliver(json.loads(line))
        self._has_gone = True
        for id in list(self._waiting):
            self._deliver({"id": id, **GONE})

    def _deliver(self, answer: Json) -> None:
        if future := self._waiting.pop(answer["id"], None):
            with suppress(InvalidStateError):  # It has been abandoned.
                future.set_result(answer)


def _reply(answer: Json) -> Json:
    if "error" in answer:
        raise HostError(**answer["error"])
    if "badReply" in answer:
        raise BadReply(**answer["badReply"])
    return answer.get("reply")


def _as_json(value: object) -> Json:
    """The names in revl's own objects are respelled, and not those in values."""
    kind = type(value)
    if attrs.has(kind):
        names = attrs.fields_dict(kind)
        return {camel_case(name): _as_json(getattr(value, name)) for name in names}
    return [_as_json(item) for item in value] if isinstance(value, tuple) else value


def _error(message: str, *why: str) -> RevlError:
    return RevlError(Diagnostic(code="host", message=message, why=why))
