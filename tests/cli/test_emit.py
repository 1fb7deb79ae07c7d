import json
import shutil
import subprocess
import sys

import pytest

from revl import __version__
from tests.support.cli import EXAMPLES, revl, tree
from tests.support.goldens import TARGETS

TRIP = EXAMPLES / "trip.revl"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("target", TARGETS)
def test_emit_writes_under_build_and_lists_every_file(target, tmp_path):
    status, out, _ = revl("emit", "--target", target, TRIP)

    assert status == 0
    written = set(tree(tmp_path)) - {f"build/{target}/.revl-manifest.json"}
    assert {line.split()[1] for line in out.splitlines()} == written


@pytest.mark.parametrize(
    ("flags", "workflows"),
    [
        ("--target temporal", "temporal-ts/workflows.ts"),
        ("--backend typescript --target temporal", "temporal-ts/workflows.ts"),
        ("--backend python --target temporal", "temporal-py/workflows.py"),
    ],
)
def test_the_original_flags_pick_a_temporal_target(flags, workflows, tmp_path):
    assert revl("emit", *flags.split(), TRIP).status == 0
    assert (tmp_path / "build" / workflows).exists()


@pytest.mark.parametrize("target", TARGETS)
def test_output_is_the_same_however_and_wherever_the_source_is_saved(target, tmp_path):
    odd = tmp_path / "mes projets" / "旅行" / "trip.revl"
    odd.parent.mkdir(parents=True)
    text = TRIP.read_text().replace("\n  emit", "\n\temit").replace("\n", "\r\n")
    odd.write_bytes(text.rstrip().encode("utf-8-sig"))

    revl("emit", "--target", target, TRIP, "-o", "clean")
    revl("emit", "--target", target, odd, "-o", "odd")

    assert tree(tmp_path / "odd") == tree(tmp_path / "clean") != {}


def test_check_notices_a_stale_folder_and_writes_nothing(tmp_path):
    source = tmp_path / shutil.copy(TRIP, "trip.revl")
    emit = ("emit", "--target", "temporal-py", source, "-o", "out")
    assert revl(*emit, "--check").status == 1
    assert not (tmp_path / "out").exists()
    revl(*emit)
    (tmp_path / "out" / "hosts.py").write_text("mine")
    assert revl(*emit, "--check").status == 0

    source.write_text(source.read_text().replace("12900", "1"))
    before = tree(tmp_path)
    status, _, err = revl(*emit, "--check")

    assert status == 1
    assert "records.py is missing or differs" in err
    assert tree(tmp_path) == before


def test_bad_source_gives_every_error_and_no_files(tmp_path):
    source = tmp_path / "bad.revl"
    text = TRIP.read_text()
    source.write_text(
        text.replace("flights.cancel", "flights.cancl").replace("config.route", "1")
    )

    status, out, err = revl("emit", "--target", "temporal-py", "bad.revl")

    assert (status, out) == (1, "")
    assert err.index("error[T1]") < err.index("error[A6]")
    assert "did you mean `cancel`?" in err
    assert "\x1b" not in err
    assert list(tree(tmp_path)) == ["bad.revl"]


def test_refusals_come_as_data_with_the_targets_that_map_them():
    call = revl(
        "check", EXAMPLES / "order.revl", "--target", "grove", "--format", "json"
    )

    refusals = json.loads(call.out)
    (deadline,) = [each for each in refusals if each["construct"] == "deadline"]
    assert call.status == 1
    assert (deadline["code"], deadline["line"], deadline["column"]) == (
        "refused",
        33,
        3,
    )
    assert "temporal-py or temporal-ts" in deadline["help"]
    assert [each["line"] for each in refusals] == sorted(
        each["line"] for each in refusals
    )


def test_only_what_the_chosen_component_reaches_is_refused(tmp_path):
    (tmp_path / "two.revl").write_text(
        TRIP.read_text() + "component Child {}\n"
        "component Parent { let w = effect spawn Child undo w.dispose() }\n"
    )
    emit = ("emit", "--target", "temporal-py", "two.revl")

    assert "cannot map `spawn`" in revl(*emit).err
    assert revl(*emit, "--component", "BookTrip").status == 0


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--target temporal-pie", "did you mean `temporal-py`?"),
        ("--target grove --backend python", "leave out `--backend`"),
        ("--target temporal-py --option dispatch", "K=V"),
        ("--target temporal-py --option dispach=local", "did you mean `dispatch`?"),
        ("--target temporal-py --option dispatch=fast", "or queue or local"),
        ("--target temporal-py --option compensation-budget=5", "such as 500ms"),
        ("--target temporal-py --option history-limit=-1", "a number of events"),
        ("--target temporal-py --component BookTrap", "did you mean `BookTrip`?"),
        ("", "--target"),
    ],
)
def test_a_wrong_call_exits_2_with_advice(flags, advice, tmp_path):
    status, _, err = revl("emit", TRIP, *flags.split())

    assert status == 2
    assert advice in err
    assert tree(tmp_path) == {}


def test_help_lists_the_commands_that_targets_add():
    assert "approve" in revl("--help").out
    assert revl("--version").out == f"revl {__version__}\n"
    assert "did you mean `verify`?" in revl("verfy").err


@pytest.mark.parametrize("target", TARGETS)
def test_emit_imports_only_the_chosen_plugin_and_nothing_slow(target):
    script = "import sys, revl.cli; revl.cli.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "emit", "--target", target, TRIP]

    done = subprocess.run(command, capture_output=True, text=True, check=True)

    modules = set(done.stdout.splitlines()[-1].split())
    plugins = {f"revl_{name.replace('-', '_')}" for name in TARGETS}
    assert modules & plugins == {f"revl_{target.replace('-', '_')}"}
    assert not modules & {"asyncio", "black", "pygls", "rich", "temporalio"}
    assert not modules & {"revl.editor", "revl.formatter", "revl.lsp"}


def test_an_empty_output_path_writes_nothing_into_the_current_folder(tmp_path):
    status, _, err = revl("emit", "--target", "temporal-py", TRIP, "-o", "")

    assert (status, list(tree(tmp_path))) == (2, [])
    assert "it is empty" in err
