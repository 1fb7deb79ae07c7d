"""The parser goes on after an error, and reports each mistake once."""

import pytest

from revl.source import Source
from revl.syntax.parser import MAX_ERRORS, parse_leniently

SOURCE = """\
service S {
  fn first()
  §1
  fn last()
}
component C requires s: S {
  let before = 1
  if (before > 0) {
    §2
    let inner = 2
  }
  §3
  let later = 3
}
fn next() {}
"""


def parsed(method="", inner="", outer=""):
    text = SOURCE.replace("§1", method).replace("§2", inner).replace("§3", outer)
    return parse_leniently(Source(name="a.revl", path="a.revl", text=text))


def assert_the_rest_is_read(file):
    (service, _), (function, _) = file.declarations
    before, if_, *_, after = file.components[0].body.statements
    assert [service.methods[n].name.text for n in (0, -1)] == ["first", "last"]
    assert [let.target.text for let in (before, if_.then.statements[-1], after)] == [
        "before",
        "inner",
        "later",
    ]
    assert function.name.text == "next"


BROKEN_STEPS = [
    "let = 1",
    "emit s.first(1 +) compensate s.last()",
    "emit s.first(1,",
    "emit s.first([1, 2)",
    "emit s.first())",
    'emit s.first("open)',
    "let a = `open",
    "let a = `${1 +}`",
    "# a note (",
    "let é = 1",
    "if (true) {",
    "if true { } else { }",
    "let a = { b: 1",
    "sleep 5 minutes",
    "sleep config.n",
    "let a: (Int, Int) = 1",
]


@pytest.mark.parametrize("step", BROKEN_STEPS)
@pytest.mark.parametrize(("place", "line"), [("inner", 9), ("outer", 12)])
def test_a_broken_step_costs_one_error_and_only_itself(step, place, line):
    found = parsed(**{place: step})

    assert [error.span.line for error in found.errors] == [line]
    assert_the_rest_is_read(found.file)


def test_one_declaration_reports_each_of_its_errors():
    found = parsed(
        "fn broken(a) -> Int", "let = 1", "emit s.first(,)\n    undo s.last()"
    )

    assert [error.span.line for error in found.errors] == [3, 9, 12]
    assert_the_rest_is_read(found.file)


def test_an_unclosed_body_ends_at_the_next_declaration():
    text = "component C {\n  let a = 1\n\nfn next() {}"

    found = parse_leniently(Source(name="a.revl", path="a.revl", text=text))

    assert [error.span.line for error in found.errors] == [1]
    assert len(found.file.components) == len(found.file.declarations) == 1


@pytest.mark.parametrize("line", ["let = 1", "é", ")", "let a = ["])
def test_a_flood_of_errors_is_cut_short(line):
    assert 0 < len(parsed(outer=f"{line}\n" * 5000).errors) <= MAX_ERRORS
