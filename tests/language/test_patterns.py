"""Nested patterns: what they match, exhaustiveness, and misspelled cases."""

import pytest

import revl
from revl import testing
from tests.language.support import diagnostics, errors, saga

SOURCE = """
type Command = Pause | Terminate | Resize(Int?)
service Mirror { emission fn record(text: Str) }
fn describe(command: Command?) -> Str {
  return match command {
    Some(Resize(Some(size))) => `resize ${size}`,
    Some(Resize(_)) => "resize",
    Some(Terminate) => "terminate",
    Some(other) => other == Pause ? "pause" : "unreachable",
    None => "none",
  }
}
component Handle requires mirror: Mirror -> Str {
  config { command: Command? }
  match config.command { Some(Terminate) => { return "dropped" }, _ => { } }
  return describe(config.command)
}
"""


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ({"tag": "Pause"}, "pause"),
        ({"tag": "Terminate"}, "dropped"),
        ({"tag": "Resize", "value": 3}, "resize 3"),
        ({"tag": "Resize", "value": None}, "resize"),
        (None, "none"),
    ],
)
def test_a_case_inside_a_pattern_matches_only_that_case(command, expected):
    program = revl.compile_source(SOURCE)

    assert testing.run(program, input={"command": command}).result == expected


def create_match(arms):
    return saga(f"let n = match Some(config.shape) {{ {arms} }}")


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        ("Some(Dot) => 0, None => 1", "does not cover `Some(Square)`"),
        ("Some(Dot) => 0, Some(Square(n)) => n", "does not cover `None`"),
        ("Some(Dott) => 0, _ => 1", "`Shape` has no case `Dott`"),
        ("Some(None) => 0, _ => 1", "`Shape` has no case `None`"),
        ("Some(Dot(n)) => 0, _ => 1", "`Dot` holds no value"),
        ("Some(Square(Dot)) => 0, _ => 1", "`Int` has no case `Dot`"),
    ],
)
def test_a_wrong_or_missing_case_is_one_error(arms, message):
    [error] = errors(create_match(arms))

    assert message in error.message


def test_an_arm_after_all_nested_cases_is_unreachable():
    arms = "Some(Dot) => 0, Some(Square(_)) => 1, Some(shape) => 2, None => 3"

    [warning] = diagnostics(create_match(arms))

    assert (warning.code, warning.span.text) == ("unreachable", "Some")


def test_a_capitalized_name_that_the_arm_uses_is_a_binding():
    assert diagnostics(create_match("Some(Square(N)) => N, _ => 0")) == ()


@pytest.mark.parametrize("next_line", ["sleep 5s", "emit s.scoped()", "s.count()"])
def test_a_bare_return_before_another_line_asks_for_braces(next_line):
    [error] = errors(saga(f"if (config.n > 0) return\n{next_line}"))

    assert "`return` takes" in error.message
    assert "write `{ return }`" in error.help
