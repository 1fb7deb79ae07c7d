"""What the chaos run needs of an engine, and the part that all engines share."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any
from uuid import uuid4

import revl
from benchmarks.processes import Process

from .judging import Ending

HERE = Path(__file__).parent
CLOSED = ("completed", "aborted", "cancelled")


class Engine(ABC):
    """An order's id is `<variant>-<number>`. A method may fail in an outage."""

    workers: Sequence[Process]
    sagas: Any
    """The generated client module."""
    client: Any
    has_server = True

    @abstractmethod
    async def restart_server(self) -> None: ...

    @abstractmethod
    async def start_by_hand(self, order: str) -> None: ...

    @abstractmethod
    async def cancel_by_hand(self, order: str) -> None: ...

    @abstractmethod
    async def ending_by_hand(self, order: str) -> Ending | None: ...

    async def start(self, order: str) -> None:
        if not (saga := self._saga(order)):
            return await self.start_by_hand(order)
        config = {"order": order}
        try:
            await saga.start(self.client, config, id=order)
        except self.sagas.AlreadyStarted:
            return  # The reply to an earlier try was lost.

    async def cancel(self, order: str) -> None:
        if not (saga := self._saga(order)):
            await self.cancel_by_hand(order)
        else:
            await saga.find(self.client, order).cancel()

    async def ending(self, order: str) -> Ending | None:
        """None while the run can still move by itself."""
        if not (saga := self._saga(order)):
            return await self.ending_by_hand(order)
        status = await saga.find(self.client, order).status()
        held, phase = status["held"], status["phase"]
        is_retrying = status["retrying"] or any(each["retryingUntil"] for each in held)
        if phase in CLOSED or phase == "holding" and held and not is_retrying:
            is_committed = status["committed"] or phase == "completed"
            return Ending(phase, is_committed, status["report"])
        return None

    def _saga(self, order: str) -> Any:
        variant = order.partition("-")[0]
        return None if variant == "hand" else getattr(self.sagas, variant.title())


def emit(target: str, folder: Path) -> None:
    program = revl.compile_file(HERE / "orders.revl")
    revl.emit(program, target, folder)


def client_module(target: str, folder: Path) -> Any:
    """Under a name of its own, since one process may drive several engines."""
    name = f"orders_{uuid4().hex}"
    emit(target, folder / name)
    sys.path.append(str(folder))
    try:
        return import_module(f"{name}.client")
    finally:
        sys.path.remove(str(folder))
