"""What an edit does to the runs that are already under way, judged from source."""

from revl.diff.compare import diff
from revl.diff.options import judge_option
from revl.diff.verdicts import Change, Diff, Judgement, Verdict

__all__ = [
    "Change",
    "Diff",
    "Judgement",
    "Verdict",
    "diff",
    "judge_option",
]
