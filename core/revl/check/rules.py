"""The rules that share the original language's code `G4`, by their stable names.

Each has an entry in docs/diagnostics.md.
"""

from enum import StrEnum


class G4(StrEnum):
    MISSING_EMIT = "missing-emit"
    NOT_AN_EMISSION = "not-an-emission"
    MISSING_EFFECT = "missing-effect"
    MISPLACED_STEP = "misplaced-step"
    NOT_A_VALUE = "not-a-value"
    BLOCK_WITHOUT_CALL = "block-without-call"
    MISSING_UNDO = "missing-undo"
    WRONG_INVERSE = "wrong-inverse"
    DECLARED_INVERSE = "declared-inverse"
    SCREEN_VERB = "screen-verb"
    UNSAFE_READ = "unsafe-read"
    BAD_MODIFIER = "bad-modifier"
    BAD_KEY = "bad-key"
    UNSAFE_RETRY = "unsafe-retry"
    UNFENCED_FORWARD = "unfenced-forward"
    BAD_LOOKUP = "bad-lookup"
    SHARED_KEY = "shared-key"
    MISSING_APPROVAL = "missing-approval"
    REPEATED_APPROVAL = "repeated-approval"
    NOT_DATA = "not-data"
