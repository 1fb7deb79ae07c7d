"""A model of Grove, written from its documentation. It knows nothing of revl."""

from revl_grove.model.document import Document, GroveError, Versioned
from revl_grove.model.executor import Execution, Invocation, Services, execute
from revl_grove.model.reader import read

__all__ = [
    "Document",
    "Execution",
    "GroveError",
    "Invocation",
    "Services",
    "Versioned",
    "execute",
    "read",
]
