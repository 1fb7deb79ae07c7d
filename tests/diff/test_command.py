import json
from pathlib import Path

import pytest

from revl.cli import main
from tests.support.cli import EXAMPLES

TRIP = (EXAMPLES / "trip.revl").read_text("utf-8")


@pytest.fixture
def run_diff(tmp_path, monkeypatch, capsys):
    def run(new, *flags):
        Path("old.revl").write_text(TRIP, "utf-8")
        Path("new.revl").write_text(new, "utf-8")
        return main(["diff", "old.revl", "new.revl", *flags]), capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


def test_a_safe_edit_exits_0(run_diff):
    status, output = run_diff("// A comment.\n" + TRIP)
    assert (status, output.out) == (0, "BookTrip: safe\n")


def test_an_unsafe_edit_exits_1_with_both_lines_and_the_remedy(run_diff):
    status, output = run_diff("\n" + TRIP.replace("send(config.trip)", 'send("x")'))
    assert status == 1
    assert output.out.splitlines() == [
        "BookTrip: silently changes",
        "  silently changes: the arguments of `notify.send` changed",
        "    old old.revl:23 | emit notify.send(config.trip)",
        '    new new.revl:24 | emit notify.send("x")',
        "    to deploy it anyway: --accept BookTrip:b886d9b6",
        (
            "  remedy: leave `BookTrip` and all that it uses as they were, "
            "and make the edit in a copy, `component BookTrip v2`"
        ),
    ]


def test_json_names_a_removed_component_and_a_new_one(run_diff):
    status, output = run_diff(TRIP.replace("BookTrip", "Trip"), "--format", "json")
    result = json.loads(output.out)
    gone, new = result["components"]
    [change] = gone["changes"]
    assert (status, result["verdict"]) == (1, "breaks-replay")
    assert (change["old"]["file"], change["old"]["line"]) == ("old.revl", 17)
    assert change["new"] is None
    assert change["remedy"] == "keep `BookTrip` until its last run has ended"
    assert (new["name"], new["verdict"], new["new"]) == ("Trip", "safe", True)


def test_component_leaves_the_others_out_even_those_that_no_target_maps(run_diff):
    new = TRIP + "component Tick { every 5s { } } component Nap { sleep 1s }"
    assert run_diff(new)[0] == 1
    status, output = run_diff(new, "--component", "BookTrip", "--component", "Nap")
    assert (status, output.out.splitlines()) == (
        0,
        [
            "BookTrip: safe",
            "Nap: safe (new, so it has no runs yet)",
            "  deploy the workers first: an old worker cannot run this component",
        ],
    )


def test_a_selected_component_that_is_gone_breaks_replay(run_diff):
    status, output = run_diff("component Nap { sleep 1s }", "--component", "BookTrip")
    assert (status, output.out.splitlines()[0]) == (1, "BookTrip: breaks replay")


@pytest.mark.parametrize(
    ("new", "flags", "status", "error"),
    [
        ("component {", [], 1, "new.revl:1"),
        (TRIP.replace("emit settle", "await settle"), [], 1, "new.revl:22"),
        (TRIP, ["--option", "dispatch=fast"], 2, "give auto or queue or local"),
        (TRIP, ["--component", "BookTrap"], 2, "`BookTrip`"),
    ],
    ids=["syntax", "meaning", "option", "component"],
)
def test_bad_input_gets_an_error_and_no_verdict(run_diff, new, flags, status, error):
    code, output = run_diff(new, *flags)
    assert (code, output.out) == (status, "")
    assert error in output.err
