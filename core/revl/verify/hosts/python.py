"""The user's hosts, called as the generated worker would call them."""

import asyncio
import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from revl import ir
from revl.codegen.python import bodies
from revl.codegen.python.runtime import hosts as runtime
from revl.codegen.python.runtime.wire import (
    OPAQUE,
    TypeMismatch,
    convert_number,
    is_list,
    plain,
)
from revl.diagnostics import Diagnostic, RevlError
from revl.engine import Rejected, Request, Silence
from revl.foreign_hosts import BadReply, ForeignHosts
from revl.ir import Json
from revl.model import wire
from revl.verify.hosts.stand_ins import StandIns

Function = Callable[..., Any]


class PythonHosts:
    def __init__(self, holder: object, stand_ins: StandIns) -> None:
        """`holder` has an attribute for each key, and a function for each extern."""
        self.holder = holder
        self.payload = stand_ins.payload
        if not isinstance(holder, ForeignHosts):
            self._functions = _functions(holder, stand_ins.component.crossings)

    async def call(self, crossing: ir.Crossing, request: Request) -> Json:
        timeout = asyncio.timeout(crossing.timeout_ms / 1000)
        try:
            async with timeout:
                if isinstance(self.holder, ForeignHosts):
                    return await self.holder.call(request)
                reply = await self._call(crossing, request)
        except BadReply as error:
            raise wire.TypeMismatch(error.path, error.problem) from None
        except Exception as error:
            if timeout.expired():
                raise Silence("it did not answer in time") from None
            if runtime.is_rejection(error):
                raise Rejected(runtime.message_of(error)) from error
            raise
        if crossing.result == ir.UNIT:
            return None
        return wire.encode(crossing.result, _as_plain(crossing.result, reply))

    async def record_residue(self, report: Json) -> None:
        if sink := getattr(self.holder, "record_residue", None):
            await invoke(sink, report)

    async def _call(self, crossing: ir.Crossing, request: Request) -> object:
        pairs = zip(crossing.params, request.args, strict=True)
        args = [wire.decode(param.type, arg) for param, arg in pairs]
        step = runtime.Step(
            request.step_id,
            request.attempt,
            key=request.key,
            direction=runtime.DIRECTIONS.get(request.direction, "do"),
            run_id=request.run_id,
            workflow_id=request.workflow_id or request.run_id,
            call=crossing.name,
        )
        try:
            return await invoke(self._functions[crossing], *args, step)
        except asyncio.CancelledError:
            step.timed_out.set()
            raise


async def invoke(function: Function, *args: object) -> Any:
    """A sync function gets a thread, and a cancel does not wait for it."""
    if inspect.iscoroutinefunction(function):
        return await function(*args)
    task = asyncio.create_task(runtime.invoke("verify", function, *args))
    try:
        return await asyncio.shield(task)
    finally:
        task.cancel()


def _as_plain(type_: ir.Type | None, reply: Any) -> Any:
    """The reply with its models and standard types as a generated worker reads them."""
    parts: dict[str, ir.Type | None]
    match type_:
        case ir.OptType():
            return _as_plain(type_.item, reply)
        case ir.ListType() if is_list(reply):
            return [_as_plain(type_.item, item) for item in reply]
        case ir.MapType() if isinstance(reply, Mapping):
            return {plain(key): _as_plain(type_.item, v) for key, v in reply.items()}
        case ir.OpaqueType():
            with suppress(TypeMismatch):
                return OPAQUE.encode(reply)
            return reply
        case ir.RecordType():
            parts = dict(type_.fields)
        case ir.VariantType() | ir.ResultType() if isinstance(plain(reply), Mapping):
            tag = str(plain(plain(reply).get("tag")))
            parts = {"tag": ir.STR, "value": dict(type_.cases).get(tag)}
        case _ if type_ in (ir.INT, ir.FLOAT):
            return convert_number(reply, to_float=type_ == ir.FLOAT)
        case _:
            return plain(reply) if type_ == ir.STR else reply
    fields = plain(reply, parts)
    if not isinstance(fields, Mapping):
        return reply
    return {name: _as_plain(parts.get(name), value) for name, value in fields.items()}


def _functions(
    holder: object, crossings: Iterable[ir.Crossing]
) -> dict[ir.Crossing, Function]:
    functions, problems = {}, []
    for crossing in crossings:
        owner = _member(holder, crossing.key) if crossing.key else holder
        function = _member(owner, crossing.method) or _body(crossing)
        if problem := runtime.unfit(function, len(crossing.params) + 1):
            params = ", ".join([*(param.name for param in crossing.params), "step"])
            where = f" on the hosts' `{crossing.key}`" if crossing.key else ""
            problems.append(
                Diagnostic(
                    code="host",
                    message=f"the host for `{crossing.name}` {problem}",
                    span=crossing.span,
                    help=f"define `{crossing.method}({params})`{where}",
                )
            )
        functions[crossing] = function
    if problems:
        raise RevlError(*problems)
    return functions


def _member(owner: object, name: str) -> Any:
    """Generated hosts rename a name that Python cannot have as it is."""
    spellings = (f"x{name}",) if name.startswith("__") else (name, f"{name}_")
    found = (getattr(owner, spelling, None) for spelling in spellings)
    return next((member for member in found if member is not None), None)


def _body(crossing: ir.Crossing) -> Any:
    """An extern's `@py` body, which is its default host."""
    body = crossing.body("py")
    if not body:
        return None
    scope: dict[str, Any] = {}
    try:
        source = bodies.definition(crossing, body, "body")
        exec(compile(source, body.span.at, "exec"), scope)  # noqa: S102
    except SyntaxError as error:
        message = f"the `@py` body of `{crossing.name}` is not Python: {error.msg}"
        problem = Diagnostic(code="host", message=message, span=body.span)
        raise RevlError(problem) from None
    return scope["body"]
