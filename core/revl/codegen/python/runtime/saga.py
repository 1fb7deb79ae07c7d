"""All the steps that generated code is written in."""

from .groups import Groups
from .recorded import Recorded
from .subsagas import SubSagas
from .waits import Waits


class Saga(Groups, Recorded, SubSagas, Waits):
    pass
