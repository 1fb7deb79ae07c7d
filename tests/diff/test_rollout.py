"""What `revl diff` says about the deploy order, and `--accept`."""

import json
import re

import pytest

from tests.support.cli import revl

SOURCE = """
type Kind = Small | Large
type Receipt = { id: Str }
service S { emission idempotent(key: step) retry for 1h fn send() }
component Order requires s: S -> Int {
  config { order: Str, kind: Kind }
  emit s.send() compensate none
  let paid = await signal paid: Int within 1h
  return 1
}
"""


@pytest.fixture
def run_diff(tmp_path):
    def run(new, *flags):
        (tmp_path / "old.revl").write_text(SOURCE)
        (tmp_path / "new.revl").write_text(new)
        return revl("diff", tmp_path / "old.revl", tmp_path / "new.revl", *flags)

    return run


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("kind: Kind }", "kind: Kind, note: Str? }", ["workers"]),
        ("order: Str,", 'order: Str = "x",', ["workers"]),
        ("Small | Large", "Small | Large | Huge", ["workers"]),
        ("paid: Int", "paid: Str", ["workers"]),
        ("-> Int", "-> Int?", ["callers"]),
        ("  emit", "  id config.order\n  emit", ["callers"]),
        ("{ id: Str }", "{ id: Int }", []),
    ],
)
def test_the_side_to_deploy_first_is_named(run_diff, old, new, expected):
    edited = SOURCE.replace(old, new)

    [component] = json.loads(run_diff(edited, "--format", "json").out)["components"]

    assert [order["first"] for order in component["deployOrder"]] == expected
    assert re.findall(r"deploy the (\w+) first", run_diff(edited).out) == expected


def test_an_accepted_change_passes_and_no_other_does(run_diff):
    hotfix = SOURCE.replace("for 1h", "for 6h")
    refused = run_diff(hotfix)
    [name] = re.findall(r"--accept (\S+)", refused.out)

    accepted = run_diff("// A new line moves all others.\n" + hotfix, "--accept", name)

    assert (refused.status, accepted.status) == (1, 0)
    assert accepted.out.startswith("Order: accepted\n")
    for other in (hotfix.replace("6h", "7h"), hotfix.replace("return 1", "return 2")):
        assert run_diff(other, "--accept", name).status == 1


def test_an_accepted_name_does_not_cover_an_edit_on_another_line(run_diff):
    edited = SOURCE.replace("return 1", "let n =\n2\nreturn n")
    [name] = re.findall(r"--accept (\S+)", run_diff(edited).out)

    assert run_diff(edited, "--accept", name).status == 0
    assert run_diff(edited.replace("\n2\n", "\n3\n"), "--accept", name).status == 1


def test_a_new_id_is_unsafe_for_runs_that_have_not_begun(run_diff):
    call = run_diff(SOURCE.replace("  emit", "  id config.order\n  emit"))

    assert call.status == 1
    assert "delayed or queued" in call.out
