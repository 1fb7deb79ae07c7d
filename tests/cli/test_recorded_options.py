"""`emit` never changes an option of a folder unless the command names it."""

import json
import re
from pathlib import Path

import pytest

from tests.support.cli import revl, tree

FIRST_RELEASE = Path(__file__).parent / "first_release"
"""The manifest, workflows and client that the first release wrote for tiny.revl."""

NAMED = {
    "compensation-budget": "90s",
    "dispatch": "local",
    "history-limit": "2000",
    "residue": "hold",
    "test-clock": "2s",
}


@pytest.fixture(params=["temporal-py", "temporal-ts"])
def target(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.revl").write_text("component Tiny {}\n")
    return request.param


def emit(target, options=None, source="tiny.revl"):
    flags = [f"--option={name}={value}" for name, value in (options or {}).items()]
    return revl("emit", "-t", target, source, "-o", "out", *flags)


def kept_by_the_help(call):
    return dict(re.findall(r"keep it with `--option ([\w-]+)=([^`]+)`", call.err))


def queues():
    files = [*Path("out").glob("client.*"), *Path("out").glob("worker.*")]
    pattern = r'(?i)task_?queue(?: =|:) "(.*)"'
    return [re.findall(pattern, file.read_text()) for file in files]


def test_the_client_and_worker_share_a_queue_named_after_the_source(target):
    emit(target)
    assert queues() == [["tiny"], ["tiny"]]

    emit(target, {"task-queue": "payments"})
    assert queues() == [["payments"], ["payments"]]


def test_leaving_options_out_stops_emit_and_names_each(target, tmp_path):
    named = NAMED | {"task-queue": "payments", "payload-limit": "5000"}
    emit(target, named)
    before = tree(tmp_path)

    call = emit(target)

    assert (call.status, kept_by_the_help(call)) == (1, named)
    assert tree(tmp_path) == before
    assert emit(target, named).status == 0


def test_an_option_that_is_named_may_change(target):
    emit(target, {"history-limit": "2000", "compensation-budget": "5s"})

    defaults = {"history-limit": "51200", "compensation-budget": "0s"}
    assert emit(target, defaults).status == 0
    assert emit(target).status == 0


def test_renaming_the_source_does_not_move_the_queue_unseen(target):
    emit(target)
    Path("tiny.revl").rename("small.revl")

    call = emit(target, source="small.revl")

    assert "`task-queue` in out from `tiny` to `small`" in call.err


@pytest.mark.parametrize(("kind", "named"), [("plain", {}), ("named", NAMED)])
def test_a_folder_of_the_first_release_keeps_its_options(target, kind, named):
    Path("out").mkdir()
    files = json.loads((FIRST_RELEASE / f"{target}-{kind}.json").read_text())
    for name, text in files.items():
        Path("out", name).write_text(text)

    stopped = emit(target)

    kept = named | {"task-queue": "revl"}
    assert (stopped.status, kept_by_the_help(stopped)) == (1, kept)
    assert emit(target, kept).status == 0
    assert queues() == [["revl"], ["revl"]]
    assert kept_by_the_help(emit(target)) == kept


@pytest.mark.parametrize(
    "option",
    ["task-queue=", "task-queue= a", "payload-limit=2000001", "payload-limit=1MB"],
)
def test_a_value_that_temporal_cannot_take_is_a_wrong_call(target, option):
    call = revl("emit", "-t", target, "tiny.revl", "--option", option)

    assert call.status == 2
    assert "help: give a" in call.err
