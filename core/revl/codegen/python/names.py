"""The names that generated Python keeps for itself."""

import keyword

# What annotations are made of. A member of that name would hide it from its class.
_ANNOTATIONS = "bool dict float int list property str pure records Reply Step"
HOST_RESERVED = frozenset({*keyword.kwlist, *_ANNOTATIONS.split(), "_"})
RESERVED = HOST_RESERVED | {"wire"}

_SCAFFOLDING = """
    Component Kept SETTINGS Saga Settings WORKFLOWS crossings run_component work
    workflow len object ord sorted timedelta type config kept saga
"""
LOCAL_RESERVED = RESERVED | frozenset(_SCAFFOLDING.split())
