"""The names that generated TypeScript keeps for itself."""

_KEYWORDS = """
    arguments async await break case catch class const continue debugger default delete
    do else enum eval export extends false finally for function if implements import in
    instanceof interface let new null package private protected public return static
    super switch this throw true try typeof var void while with yield
"""
KEYWORDS = frozenset(_KEYWORDS.split())

# What generated code, CommonJS and the compilers' own helpers refer to.
_GLOBALS = """
    BigInt Error Map Number Object Promise String exports globalThis module require
    undefined crossing pure records time wire _
"""
RESERVED = KEYWORDS | frozenset(_GLOBALS.split())

_SCAFFOLDING = "Kept SETTINGS Saga Settings config crossings kept saga work workflow"
LOCAL_RESERVED = RESERVED | frozenset(_SCAFFOLDING.split())

# Every object has these, so a host function of that name could never be found missing.
_INHERITED = """
    constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString
    toString valueOf
"""
INHERITED = frozenset(_INHERITED.split())
