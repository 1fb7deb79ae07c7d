"""The options of both Temporal targets."""

from typing import NamedTuple

from revl import flow, ir
from revl.codegen.language import Fields, Language
from revl.codegen.options import TASK_QUEUE, TEST_CLOCK
from revl.flow import PAYLOAD_LIMIT
from revl.plugin import (
    POLICY_OPTIONS,
    Option,
    Options,
    Policy,
    whole_number,
)


def _event_count(text: str) -> int:
    if not whole_number(text):
        raise ValueError("give a number of events, such as 51200")
    return int(text)


HISTORY_LIMIT = Option[int](
    name="history-limit",
    values="EVENTS",
    help="the server's limit on one run's history, which a workflow cannot read "
    "(default: 51200)",
    default=51_200,
    parse=_event_count,
)
OPTIONS = (*POLICY_OPTIONS, TASK_QUEUE, HISTORY_LIMIT, PAYLOAD_LIMIT, TEST_CLOCK)


class Settings(NamedTuple):
    """The options, as a renderer needs them."""

    policy: Policy
    history_limit: int
    test_clock_ms: int | None
    task_queue: str

    @classmethod
    def of(cls, options: Options) -> "Settings":
        return cls(
            Policy.of(options),
            options[HISTORY_LIMIT],
            options[TEST_CLOCK],
            options[TASK_QUEUE],
        )

    def has_local_calls(self, program: ir.Program) -> bool:
        flows = (flow.of(saga, self.policy.dispatch) for saga in program.components)
        return any(each.group(step) for f in flows for each, step in f.all_steps())

    def limits(self, language: Language) -> Fields:
        """Temporal's part of the runtime's `Settings`."""
        return {
            "history_limit": f"{self.history_limit:_}",
            "payload_limit": f"{self.policy.payload_limit:_}",
            "test_clock": language.optional_duration(self.test_clock_ms),
        }
