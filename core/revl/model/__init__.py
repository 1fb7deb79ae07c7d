"""The reference interpreter: the contract in executable form."""

from revl.model.interpreter import Interpreter
from revl.model.state import ObservedSchedule

__all__ = ["Interpreter", "ObservedSchedule"]
