"""What a saga does, and what an abort at each step reverses and leaves behind."""

from revl.explain.as_text import step_facts
from revl.explain.explanation import Explanation, TargetNotes, explain
from revl.explain.people import Need
from revl.explain.steps import Arm, ExplainedSaga, ExplainedStep, explain_saga
from revl.flow import Abort, Listing, Mention, Trigger

__all__ = [
    "Abort",
    "Arm",
    "ExplainedSaga",
    "ExplainedStep",
    "Explanation",
    "Listing",
    "Mention",
    "Need",
    "TargetNotes",
    "Trigger",
    "explain",
    "explain_saga",
    "step_facts",
]
