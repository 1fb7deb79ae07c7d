"""The TextMate grammar, and the extension that carries it."""

import json
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from revl.syntax.keywords import RESERVED
from revl.syntax.parser import load_grammar
from revl.version import __version__
from tests.support.cli import ROOT

EXTENSION = ROOT / "editors/vscode"


def test_the_grammar_highlights_exactly_the_parsers_words():
    grammar = json.loads((EXTENSION / "revl.tmLanguage.json").read_text())
    patterns = (each["match"] for each in grammar["repository"]["keyword"]["patterns"])
    lists = (re.search(r"\\b\(([a-z|]+)\)\\b", each)[1] for each in patterns)
    terminals = {each.pattern.value for each in load_grammar("revl").terminals}
    read_as_names = {"commit", "none"}

    assert {word for each in lists for word in each.split("|")} == (
        set(filter(str.isalpha, terminals)) | RESERVED | read_as_names
    )


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension") / "vscode"
    shutil.copytree(
        EXTENSION, folder, ignore=shutil.ignore_patterns("node_modules", "dist")
    )
    subprocess.run(
        ["npm", "run", "vsix"], cwd=folder, check=True, stdin=subprocess.DEVNULL
    )
    return folder


@pytest.mark.slow
def test_one_command_builds_a_package_with_all_that_its_manifest_names(built):
    with zipfile.ZipFile(built / "dist/revl.vsix") as package:
        manifest = package.read("extension/package.json").decode()
        named = {f"extension/{path}" for path in re.findall(r'"\./([^"]+)"', manifest)}

        assert len(named) == 3 and named <= set(package.namelist())
    assert json.loads(manifest)["version"] == __version__


@pytest.mark.slow
def test_text_gets_its_scopes_and_host_bodies_their_language(built):
    text = """
        extern pure fn match() = @py { return {"a": "}"} } = @ts { return {} }
          = @py { # todo }
        service After { fenced settles 30s fn subscribe(type: Str) }
        component C { let a = `x ${ { b: 1 }.b } y` // note
          let sum = lookup.run + progress
          effect s.take() undo none
          on abort s.drop() }
    """
    script = shutil.copy(Path(__file__).with_name("scopes.cjs"), built)

    output = subprocess.check_output(["node", script], input=text, cwd=built, text=True)

    pieces = [(piece, " ".join(scopes)) for piece, scopes in json.loads(output)]
    assert [scopes for piece, scopes in pieces if piece == "return"] == [
        "meta.embedded.block.python keyword.source.python",
        "meta.embedded.block.typescript keyword.source.ts",
    ]
    expected = {
        "service": "storage.type.revl",
        "fenced": "storage.modifier.revl",
        "30s": "constant.numeric.revl",
        "subscribe": "entity.name.function.revl",
        "(type:": "",
        "y": "string.template.revl",
        "// note": "comment.line.double-slash.revl",
        "lookup.run": "",
        "progress": "",
        "none": "constant.language.revl",
        "abort": "keyword.control.revl",
    }
    assert {piece: dict(pieces).get(piece) for piece in expected} == expected
