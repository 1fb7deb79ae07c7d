"""`--input`, as people type it and as editors save it."""

import json

import pytest

from tests.support.cli import EXAMPLES, revl

TRIP = EXAMPLES / "trip.revl"
GOOD = '{"trip": "t\u00a0é", "route": "r"}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_it_was_saved(encoding, tmp_path):
    path = tmp_path / "input.json"
    path.write_bytes(GOOD.replace(", ", ",\u00a0\r\n").encode(encoding))

    call = revl("run", TRIP, "--input", path, "--format", "json")

    assert json.loads(call.out)["input"] == json.loads(GOOD)


@pytest.mark.parametrize("command", ["run", "verify"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{“trip”: “t”}", "curly quotes"),
        ("{'trip': 't'}", "single quotes"),
        ("{trip: t}", "if the shell removed them"),
        ('{"trip": "t",}', "a comma after the last item"),
        ('{"trip": None}', "`null`"),
        ('{"trip": "t', "unterminated string"),
        ('{"trip": "t", "trip": "u"}', "gives `trip` twice"),
        ("[1]", "not a JSON object"),
        ("null", "neither a JSON object nor a file"),
        ("", "the input in --input is empty"),
        ("missing.json", "neither a JSON object nor a file"),
        ("[" * 100_000, "nests too deeply"),
        ('{"trip": "t"}', "`route` is missing"),
        ('{"trip": "t", "rout": "r"}', "did you mean `route`?"),
        ('{"trip": 1, "route": "r"}', "`trip` is not of type Str"),
        ('{"trip": "\\ud800", "route": "r"}', "`trip` is not of type Str"),
        ('{"trip": "t", "route": "r", "cents": 1.5}', "`cents` is not of type Int"),
        ('{"trip": "t", "route": "r", "cents": true}', "`cents` is not of type Int"),
        ('{"trip": "t", "route": "r", "cents": NaN}', "`cents` is not of type Int"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_input_says_what_is_wrong(command, text, message):
    call = revl(command, TRIP, "--input", text)

    assert (call.status, call.out) == (1, "")
    assert message in call.err


def test_a_value_cannot_steer_the_terminal():
    call = revl("run", TRIP, "--input", '{"trip": "\\u001b[2J\\u009b", "route": "r"}')

    assert call.status == 0
    assert all(line.isprintable() for line in call.out.split("\n"))
