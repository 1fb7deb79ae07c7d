"""Whether two runs of a component could send a provider the same key."""

from revl import ir
from revl.check.keys.values import ANY_INPUT, Value, Values


class SharedKeys:
    def __init__(self, component: ir.Component, values: Values) -> None:
        self.component = component
        self._id = values.of(component.id) if component.id else None

    def can_share(self, key: Value) -> bool:
        """Two runs have different ids, so a key with all the id's fields differs."""
        is_untraced = key.inputs == ANY_INPUT and not key.config_paths
        if key.is_run_specific or is_untraced:
            return False
        return self._id is None or bool(self._id.config_paths & ~key.config_paths)
