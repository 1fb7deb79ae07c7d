"""revl.toml, and the commands that use it when they get no file."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.cli import EXAMPLES, revl, tree

TWO = """
[[source]]
file = "sagas/trip.revl"
target = "temporal-py"
folder = "app/trip_saga"
options = { task-queue = "trips", history-limit = 2000 }

[[source]]
file = "sagas/tenant.revl"
target = "temporal-ts"
folder = "web/tenant"
"""
ONE = '[[source]]\nfile = "a.revl"\ntarget = "temporal-py"\n'


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def project():
    Path("sagas").mkdir()
    for name in ("trip.revl", "tenant.revl"):
        shutil.copy(EXAMPLES / name, "sagas")
    Path("revl.toml").write_bytes(TWO.replace("\n", "\r\n").encode("utf-8-sig"))


def edit(path, old, new):
    text = Path(path).read_text("utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), "utf-8")


def test_emit_and_check_take_every_source_from_any_folder(project, monkeypatch):
    assert revl("emit", "--check").status == 1
    monkeypatch.chdir("sagas")

    assert revl("emit").status == 0

    assert '"trips"' in Path("../app/trip_saga/worker.py").read_text()
    assert revl("emit", "--check").out.splitlines() == [
        "../app/trip_saga is up to date",
        "../web/tenant is up to date",
    ]
    assert [line.split(":")[0] for line in revl("check").out.splitlines()] == [
        "trip.revl",
        "tenant.revl",
    ]


@pytest.mark.parametrize("words", ["sagas/tenant.revl", "--target temporal-ts"])
def test_a_file_or_a_target_picks_out_its_sources(project, words):
    assert revl("emit", *words.split()).status == 0
    assert (Path("web/tenant").exists(), Path("app").exists()) == (True, False)


def test_a_problem_in_the_last_source_leaves_the_first_unwritten(project, tmp_path):
    Path("web/tenant").mkdir(parents=True)
    Path("web/tenant/client.ts").write_text("mine")
    before = tree(tmp_path)

    assert "will not overwrite" in revl("emit").err
    assert tree(tmp_path) == before


def test_check_gives_the_errors_of_all_sources_in_one_list(project):
    for name in ("trip", "tenant"):
        Path(f"sagas/{name}.revl").write_text("component A { emit nowhere() }")

    found = json.loads(revl("check", "--format", "json").out)

    assert {each["file"] for each in found} == {"sagas/trip.revl", "sagas/tenant.revl"}


def test_verify_sweeps_every_source(project):
    result = json.loads(revl("verify", "--format", "json").out)

    assert (result["ok"], len(result["sagas"])) == (True, 2)


def test_verify_keeps_the_payload_limit_of_a_source():
    Path("a.revl").write_text(f'component A -> Str {{ return "{"x" * 5000}" }}')
    Path("revl.toml").write_text(ONE + "options.payload-limit = 2000\n")

    listed = revl("verify")

    assert listed.out == revl("verify", "a.revl", "--option", "payload-limit=2000").out
    assert listed.out != revl("verify", "a.revl").out


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (ONE + 'foldr = "x"', "`foldr` of source 1: unknown key\nhelp: did you mean"),
        (ONE + "folder = 3", "`folder` of source 1: it must be text"),
        (ONE + "options = 3", "`options` of source 1: it must be a table"),
        (ONE + 'options.residu = "hold"', "`options.residu` of source 1: unknown"),
        (ONE + 'options.residue = "keep"', "`options.residue` of source 1: `residue`"),
        (ONE + "options.residue = true", "`options.residue` of source 1: it must be"),
        (ONE + 'components = "A"', "`components` of source 1: it must be a list"),
        (ONE + ONE, "`folder` of source 2: a.revl is emitted to build/temporal-py"),
        (ONE.replace("-py", "-pie"), "`target` of source 1: unknown target"),
        ('[[source]]\ntarget = "grove"', "`file` of source 1: it is missing"),
        (ONE.replace("source", "sources"), "unknown key `sources`"),
        (ONE, "`file` of source 1: there is no a.revl"),
        ("", "`source` must be a list of tables"),
        (ONE + "folder = x", "is not valid TOML: Invalid value (at line 4"),
    ],
)
def test_a_mistake_in_the_file_is_named_by_its_key(text, said):
    Path("revl.toml").write_text(text + "\n")

    call = revl("check")

    assert call.status == 1
    assert said in call.err


@pytest.mark.parametrize(
    "words",
    ["check", "emit", "emit sagas/tenant.revl", "verify", "diff --against deployed"],
)
def test_a_wrong_name_in_components_is_named_by_its_key(project, words):
    deploy()
    edit("revl.toml", '"web/tenant"', '"web/tenant"\ncomponents = ["Zzz"]')

    call = revl(*words.split())

    assert call.status == 1
    assert "revl.toml: `components` of source 2: unknown component `Zzz`" in call.err
    assert "help: tenant.revl has `" in call.err


def test_a_wrong_name_in_the_flag_is_not_blamed_on_the_project():
    Path("a.revl").write_text("component Order {}")
    Path("revl.toml").write_text(ONE + 'components = ["Ordr"]\n')

    listed, flagged = revl("check"), revl("check", "--component", "Ordr")

    assert "source 1: unknown component `Ordr`\nhelp: did you mean" in listed.err
    assert (flagged.status, "revl.toml" in flagged.err) == (2, False)


def test_with_no_file_and_no_project_the_error_says_how_to_start():
    call = revl("emit")
    assert (call.status, "`revl init`" in call.err) == (2, True)


@pytest.mark.parametrize(
    ("there", "made"), [("app.py", "client.py"), ("package.json", "client.ts")]
)
def test_init_writes_a_project_that_passes_at_once(there, made):
    Path(there).touch()

    assert revl("init").status == 0

    assert revl("check").err == ""
    assert [revl(*w.split()).status for w in ("verify", "emit")] == [0, 0]
    assert Path("order_saga", made).exists()


def test_init_writes_over_nothing(tmp_path):
    Path("revl.toml").write_text("mine")

    assert revl("init").status == 1
    assert tree(tmp_path) == {"revl.toml": b"mine"}


def deploy():
    """Tag the working tree. A tree needs no author, as a commit would."""
    script = 'git init --quiet && git add . && git tag deployed "$(git write-tree)"'
    subprocess.run(["sh", "-c", script], check=True, capture_output=True)


def against(*words):
    call = revl("diff", "--against", "deployed", "--format", "json", *words)
    sources = json.loads(call.out)["sources"]
    return call.status, {each["file"]: each for each in sources}


def test_diff_against_a_ref_judges_each_source(project):
    deploy()
    assert against()[0] == 0

    edit("sagas/trip.revl", "  emit settle(config.trip, config.cents)\n", "")

    status, sources = against()
    assert status == 1
    assert [each["verdict"] for each in sources.values()] == ["breaks-replay", "safe"]
    assert against("sagas/tenant.revl")[0] == 0


def test_diff_against_a_ref_sees_changed_options(project):
    deploy()
    edit("revl.toml", 'task-queue = "trips"', 'dispatch = "local"')

    status, sources = against()

    options = sources["sagas/trip.revl"]["options"]
    assert status == 1
    assert {o["name"]: (o["old"], o["new"], o["verdict"]) for o in options} == {
        "dispatch": (None, "local", "safe"),
        "task-queue": ("trips", "trip", "silently-changes"),
    }
    assert "from `trips` to `trip`" in revl("diff", "--against", "deployed").out


def test_before_there_was_a_project_the_options_are_the_folders(project):
    Path("revl.toml").unlink()
    revl("emit", "-t", "temporal-py", "sagas/trip.revl", "-o", "app/trip_saga")
    deploy()
    Path("revl.toml").write_text(TWO)

    options = against()[1]["sagas/trip.revl"]["options"]

    assert {each["name"] for each in options} == {"task-queue", "history-limit"}


def test_a_removed_source_is_unsafe_and_an_added_one_is_safe(project):
    deploy()
    Path("new.revl").write_text("component New {}")
    Path("revl.toml").write_text(ONE.replace("a.revl", "new.revl"))

    verdicts = {file: each["verdict"] for file, each in against()[1].items()}

    assert verdicts == {
        "new.revl": "safe",
        "sagas/trip.revl": "breaks-replay",
        "sagas/tenant.revl": "breaks-replay",
    }


def test_a_file_with_no_project_is_compared_with_its_old_imports(monkeypatch):
    Path("lib.revl").write_text("pub fn cents() -> Int { return 1 }")
    Path("sagas").mkdir()
    Path("sagas/a.revl").write_text(
        'use "../lib.revl" { cents }\nservice S { emission fn pay(cents: Int) }\n'
        "component A requires s: S { emit s.pay(cents()) }"
    )
    deploy()
    edit("lib.revl", "return 1", "return 2")
    monkeypatch.chdir("sagas")

    assert against("a.revl")[1]["a.revl"]["verdict"] == "silently-changes"


def test_an_unknown_ref_is_one_clear_error(project):
    deploy()

    call = revl("diff", "--against", "released")

    assert (call.status, "may need to fetch `released`" in call.err) == (1, True)
    assert "has no commit `released`" in call.err
