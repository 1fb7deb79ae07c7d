"""Stand-in hosts for one run, which behave as the source declares."""

from revl import ir
from revl.engine import Rejected, Request
from revl.ir import Json
from revl.verify.hosts.stand_ins import StandIns


class StandInHosts:
    def __init__(self, values: StandIns) -> None:
        self._values = values
        self.payload = values.payload
        self._replies: dict[tuple[str, Json], Json] = {}
        """By method and key. A provider keeps these after the inverse too."""
        self._applied: dict[str, tuple[ir.Crossing, Json]] = {}
        self._fenced_off: set[str] = set()

    async def call(self, crossing: ir.Crossing, request: Request) -> Json:
        if request.direction == "read":
            return self.reply(crossing, request)
        if request.direction == "lookup":
            return self._look_up(crossing, request)
        if crossing.evidence.fenced and request.direction == "undo":
            self._fenced_off.add(request.step_id)
        elif crossing.evidence.fenced and request.step_id in self._fenced_off:
            raise Rejected("the fence turned it away, since its inverse has run")

        key = provider_key(crossing, request)
        reply = (
            self._replies[key]
            if key in self._replies
            else self.reply(crossing, request)
        )
        if key:
            self._replies[key] = reply
        if request.direction == "do":
            self._applied[request.step_id] = crossing, reply
        return reply

    def reply(self, crossing: ir.Crossing, request: Request) -> Json:
        return self._values.reply(crossing, request)

    async def record_residue(self, report: Json) -> None:
        """The report reaches the user in the run's outcome."""

    def _look_up(self, crossing: ir.Crossing, request: Request) -> Json:
        if request.step_id not in self._applied:
            return False if crossing.result == ir.BOOL else None
        forward, reply = self._applied[request.step_id]
        return True if forward.result == ir.UNIT else reply


def provider_key(crossing: ir.Crossing, request: Request) -> tuple[str, Json] | None:
    """Of two requests that are equal in this, a provider drops the second."""
    if crossing.key_index is not None:
        return crossing.name, request.args[crossing.key_index]
    evidence = crossing.evidence
    return (
        (crossing.name, request.key) if evidence.step_key or evidence.fenced else None
    )
