"""Hints for what people type because another language taught them to."""

import unicodedata

_BY_HINT = {
    "write `let`, or `var` if it changes": "const val final mut",
    "write `&&`": "and",
    "write `||`": "or",
    "write `!`": "not",
    'write `fail "why"`': "throw raise abort",
    "write `fn`": "def function func fun",
    "write `else if`": "elif elsif",
    "write `true` or `false`": "True False",
    "write `None`": "nil undefined none",
    'write `use "./file.revl" { name }`': "import from require include",
    "write `pub`": "export public",
    "write `type Name = { field: Str }`": "class struct interface",
    "write `type Name = First | Second`": "enum",
    "write `component`": "saga workflow",
    "write `match`": "switch",
    "a failed step rolls back by itself; to go on instead, use `attempt emit`": (
        "catch except"
    ),
    "`try` follows `let x =` or `return` in a `fn`; a step has `attempt emit`": "try",
    "write `for (item of items)`": "in foreach",
    "a saga must end: write `for (i of range(n))`, and leave it with `break`": "loop",
    "`await` starts a step: bind its value with `let` first": "await",
    "comments start with `//`": "# /*",
    'write a straight quote, `"`': "“ ” „ ‘ ’ « »",
    "write a plain `-`": "– — −",
    "a template is written in backticks: `total ${n}`": "$",
    "a line needs no `\\` to go on": "\\",
    "a byte-order mark belongs only at the start of a file": "\ufeff",
}

HINTS = {word: hint for hint, words in _BY_HINT.items() for word in words.split(" ")}

IN_BODIES = {
    "and": "&&",
    "or": "||",
    "not": "!",
    "True": "true",
    "False": "false",
    **dict.fromkeys(["nil", "undefined", "none"], "None"),
    **dict.fromkeys(["throw", "raise"], "fail"),
    **dict.fromkeys(["const", "val", "final"], "let"),
}
REPLACEMENTS = IN_BODIES | {
    **dict.fromkeys(["def", "function", "func", "fun"], "fn"),
    **dict.fromkeys(["export", "public"], "pub"),
    **dict.fromkeys(["saga", "workflow"], "component"),
    "in": "of",
}
"""Words of other languages that one word of revl replaces."""

DURATION = "a duration is a whole number and a unit, written out, as in `90s`"
WAITING_TIME = "give a time such as `90s`, or an `Int` times one: `(n + 1) * 1s`"
BEFORE_FN = "it goes before `fn`, in the declaration"
RUN = "a sub-saga is a step of its own: `let result = run Name { field: value }`"

DURATION_IS_NO_VALUE = (
    "a duration is no value: it follows `sleep`, `within` or `deadline`, "
    "as `90s` or `(n + 1) * 1s`"
)
STRAY_DURATION = {
    "timeout": "a call's `timeout` goes before its `fn`",
    "settles": "a call's `settles` goes before its `fn`",
    "retry": "write `retry for 5m` before the call's `fn`",
    "sleep": "`sleep 10s` is a step of its own, with no `await`",
    "(": "a duration is no argument: write `sleep 10s`, or pass an `Int`",
    **dict.fromkeys(
        "+-", "a duration is no value: `now()` counts an hour as 3_600_000"
    ),
}
"""By the word before a duration that stands where none can."""

UNDECLARED = HINTS | {
    **dict.fromkeys(["sleep", "deadline", "within"], WAITING_TIME),
    **dict.fromkeys(["timeout", "retry", "attempts", "fenced", "settles"], BEFORE_FN),
    "run": RUN,
    "attempt": "`attempt` goes before `emit` or `run`",
    "pivot": "`pivot` goes before `emit`",
    "lookup": "`lookup key.method(…)` ends an `emit` or `effect` step",
    "where": "write `await signal name: Type where condition within 1h`, in that order",
    "progress": "`progress` is a step: `progress value`, with no `=`",
    "len": "write `value.length`",
    "onabort": "write `on abort`, as two words",
}
"""For words that parse as names, when nothing binds them."""

TYPE_HINTS = {
    **dict.fromkeys(["String", "string", "str"], "Str"),
    **dict.fromkeys(["Integer", "int", "number", "i64"], "Int"),
    **dict.fromkeys(["Boolean", "boolean", "bool"], "Bool"),
    **dict.fromkeys(["Double", "float", "f64"], "Float"),
    **dict.fromkeys(["Array", "list", "Vec"], "List"),
    **dict.fromkeys(["Dict", "dict"], "Map"),
    **dict.fromkeys(["Option", "Optional"], "Opt"),
    "void": "Unit",
}


def character_hint(character: str) -> str:
    if character in HINTS:
        return HINTS[character]
    if character.isalnum():
        return "names are ASCII; strings and comments may use any script"
    if character.isspace():
        return "replace it with a plain space"
    return "remove it, or put it in a string"


def character_name(character: str) -> str:
    if character.isascii() and character.isprintable():
        return f"`{character}`"
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()
