"""The names by which a target opts in to each part of the language.

Builtins and operators are constructs too, under their names in `BUILTINS`.
"""

from enum import StrEnum


class Construct(StrEnum):
    """What the IR has a model of. A target maps those that it lists."""

    # Steps
    EFFECT = "effect"
    EMIT = "emit"
    ATTEMPT = "attempt"
    BEST_EFFORT = "best-effort"
    PIVOT = "pivot"
    UNDO = "undo"
    COMPENSATE = "compensate"
    FINALLY = "finally"
    COMMIT = "commit"
    FAIL = "fail"
    PARALLEL = "parallel"
    PARALLEL_FOR = "parallel-for"
    APPROVAL = "approval"
    SIGNAL = "signal"
    SLEEP = "sleep"

    # Statements, in a component or a function
    LET = "let"
    VAR = "var"
    IF = "if"
    MATCH = "match"
    FOR = "for"
    BREAK = "break"
    CONTINUE = "continue"
    RETURN = "return"
    TRY = "try"
    ASSERT = "assert"

    # Expressions
    LITERAL = "literal"
    NAME = "name"
    FIELD = "field"
    OPTIONAL_FIELD = "?."
    TEMPLATE = "template"
    LIST_LITERAL = "list-literal"
    RECORD_LITERAL = "record-literal"
    RECORD_UPDATE = "record-update"
    CASE = "case"
    SOME = "Some"
    NONE = "None"
    AND = "&&"
    OR = "||"
    COALESCE = "??"
    CONDITIONAL = "conditional"
    MATCH_EXPRESSION = "match-expression"
    BLOCK = "block"
    FUNCTION = "fn"
    READ = "read"

    # Types
    INT = "Int"
    FLOAT = "Float"
    STR = "Str"
    BOOL = "Bool"
    UNIT = "Unit"
    LIST = "List"
    MAP = "Map"
    OPT = "Opt"
    RESULT = "Result"
    RECORD = "record"
    VARIANT = "variant"
    OPAQUE = "opaque"

    # Declarations of crossings, and their modifiers
    METHOD = "method"
    EXTERN = "extern"
    HOST_BODY = "host-body"
    KEY = "idempotent-key"
    IDEMPOTENT = "idempotent"
    TIMEOUT = "timeout"
    VALIDATED = "validated"
    RETRY = "retry"
    REQUIRES_APPROVAL = "requires-approval"
    ASYNC = "async"
    COMMUTATIVE = "commutative"
    CAPABILITIES = "capabilities"

    # Declarations of components
    CONFIG_DEFAULT = "config-default"
    COMPONENT_RESULT = "component-result"
    VERSION = "version"
    DEADLINE = "deadline"
    ON_COMPENSATED = "on-compensated"
