"""Which words are keywords, and when."""

RESERVED = frozenset(
    """
    service component requires provides let var effect undo emit emission compensate
    provide fn return true false null handoff spawn every after subscribe type use pub
    while for of if else match test assert async await as fail break continue hole
    extern acquire pure verified commutative idempotent
    """.split()  # noqa: SIM905  (a list of 50 strings reads worse)
)

STARTS_VALUE = {
    *("NAME", "INT", "FLOAT", "STRING", "TEMPLATE_OPEN", "(", "[", "{", "-", "!"),
    *("true", "false", "match", "if", "emit"),
}
CONTINUES_VALUE = {"(", "[", "-"}
"""These start a value, and also go on from a name."""

KEYWORD_BEFORE = {
    "attempt": {"emit"},
    "pivot": {"emit"},
    "parallel": {"for", "{"},
    "branch": {"{"},
    "config": {"{"},
    "sleep": {"INT", "FLOAT", "NAME"},
    "deadline": {"INT", "FLOAT", "NAME"},
    "within": {"INT", "FLOAT", "NAME"},
    "limit": {"INT"},
    "on": {"compensated", "abort"},
    "approval": {"["},
    "signal": {"NAME"},
    "finally": {"NAME"},
    "with": {"NAME"},
    "lookup": {"NAME"},
    "where": STARTS_VALUE,
    "progress": STARTS_VALUE - CONTINUES_VALUE | {"~"},
    "id": STARTS_VALUE - CONTINUES_VALUE - {"{", "emit"},
    "try": {"NAME", "(", "INT", "match", "if"},
    "yield": STARTS_VALUE,
}
"""Where a name could stand too, these are keywords only before such a token."""

CONTINUES_STATEMENT = frozenset(
    [
        "else",
        "undo",
        "compensate",
        "finally",
        "lookup",
        "with",
        "where",
        "within",
        "limit",
    ]
)

STARTS_DECLARATION = frozenset(
    ["use", "pub", "type", "fn", "service", "extern", "component"]
)
