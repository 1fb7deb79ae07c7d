"""The keys that a run has used. A provider silently drops a second call with one."""

from typing import Any, NamedTuple

from .calls import Call
from .stack import Entry
from .wire import Json


class _Use(NamedTuple):
    call: Call[Any]
    entry: Entry
    has_inverse: bool


class Keys:
    def __init__(self) -> None:
        self._uses: dict[tuple[str, Json], _Use] = {}

    def claim(self, call: Call[Any], entry: Entry) -> str | None:
        """Gives what is wrong, if the provider would take `call` for another."""
        if call.crossing.key is None:
            return None
        use = _Use(call, entry, entry.inverse_crossing is not None)
        first = self._uses.setdefault((call.name, call.args[call.crossing.key]), use)
        is_repeat = first.call.args == call.args
        if (
            first.call is call
            or is_repeat
            and not (first.has_inverse or use.has_inverse)
        ):
            return None
        return f"`{call.name}` would get a key that it gets at {first.entry.at}"

    def free(self, call: Call[Any]) -> None:
        """`call` has applied nothing, and will not be made again."""
        if call.crossing.key is not None:
            key = (call.name, call.args[call.crossing.key])
            if key in self._uses and self._uses[key].call is call:
                del self._uses[key]
