"""The keys that a run has used. A provider drops a second request with the same one."""

from typing import TYPE_CHECKING, NamedTuple

from revl.ir import Json
from revl.model.builtins import Fault

if TYPE_CHECKING:
    from revl.model.calls import Call


class _Claim(NamedTuple):
    call: "Call"
    has_inverse: bool


class Keys:
    def __init__(self) -> None:
        self._claims: dict[tuple[str, Json], list[_Claim]] = {}

    def claim(self, call: "Call", *, has_inverse: bool) -> None:
        """Faults, unless dropping the call as a repeat would lose nothing."""
        for claim in self._sharing(call)[:1]:
            if has_inverse or claim.has_inverse or claim.call.args != call.args:
                name, step = call.crossing.name, claim.call.step
                raise Fault(f"revl: step {step} has already used this key for `{name}`")
        self._sharing(call).append(_Claim(call, has_inverse))

    def free(self, *calls: "Call | None") -> None:
        for call in filter(None, calls):
            claims = self._sharing(call)
            claims[:] = [claim for claim in claims if claim.call is not call]

    def _sharing(self, call: "Call") -> list[_Claim]:
        index = call.crossing.key_index
        if index is None:
            return []
        return self._claims.setdefault((call.crossing.name, call.args[index]), [])
