"""Facts about how a checked component runs, each derived once. This is public API."""

from revl.flow.aborts import Abort, Doubt, doubt, registered_first
from revl.flow.analysis import Flow, of
from revl.flow.calls import CallPolicy, Role, calls_of
from revl.flow.groups import MAX_LOCAL_TIMEOUT_MS, Group
from revl.flow.liveness import Liveness
from revl.flow.policy import DISPATCH, PAYLOAD_LIMIT, POLICY_OPTIONS, Dispatch, Policy
from revl.flow.stack import Listing, Mention
from revl.flow.stranding import Stranded
from revl.flow.structure import Branch, Position, commits
from revl.flow.triggers import Trigger, evaluated_first, reads_in

__all__ = [
    "DISPATCH",
    "MAX_LOCAL_TIMEOUT_MS",
    "PAYLOAD_LIMIT",
    "POLICY_OPTIONS",
    "Abort",
    "Branch",
    "CallPolicy",
    "Dispatch",
    "Doubt",
    "Flow",
    "Group",
    "Listing",
    "Liveness",
    "Mention",
    "Policy",
    "Position",
    "Role",
    "Stranded",
    "Trigger",
    "calls_of",
    "commits",
    "doubt",
    "evaluated_first",
    "of",
    "reads_in",
    "registered_first",
]
