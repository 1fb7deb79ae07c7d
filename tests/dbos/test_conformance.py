"""DBOS passes the kit, and the kit catches a DBOS with a bug planted in it."""

import pytest

from revl.testing import assert_conforms
from tests.support.planted import planted

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_dbos_conforms_with_crashes_and_no_refusal(request, database):
    url = request.getfixturevalue("postgres_url") if database == "postgres" else None

    verified, refused = assert_conforms("dbos", address=url)

    assert refused == {}
    assert {case.verdict for each in verified.values() for case in each.cases} == {"ok"}


@pytest.mark.parametrize(
    ("file", "before", "after", "problem"),
    [
        (
            "attempts.py",
            "+= self.round.local",
            "+= 1",
            "bank.charge is not repeatable, and was called 2 times",
        ),
        ("crossings.py", "reasks=1", "reasks=0", "`validated retry` must ask again"),
        (
            "lifecycle.py",
            'run.phase = "invalid-input"',
            'run.phase = "completed"',
            "must end as invalid-input",
        ),
    ],
    ids=["charges-twice", "never-asks-again", "completes-invalid-input"],
)
def test_the_kit_catches_a_planted_bug(file, before, after, problem):
    with pytest.raises(AssertionError, match=problem):
        assert_conforms(planted("dbos", file, before, after))
