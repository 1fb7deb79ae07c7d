"""Damaged sources get a diagnostic, and whatever is accepted emits code that loads.

REVL_FUZZ_ROUNDS sets how many sources are tried, and REVL_PROPERTY_SEED which ones.
"""

import json
import os
import random
import re
import subprocess
from itertools import chain

import pytest

import revl
from revl.plugin import Starter
from revl.syntax.keywords import RESERVED
from revl_grove.companion import GROVE_FILE
from revl_grove.model import GroveError, read
from revl_temporal_ts.toolchain import link_packages
from tests.language import test_refusals, test_rules
from tests.language.support import saga
from tests.properties.sampling import SEED
from tests.support.cli import ROOT
from tests.support.targets import TARGETS
from tests.targets.cases import CASES, PRELUDE

ROUNDS = int(os.environ.get("REVL_FUZZ_ROUNDS", "1500"))

WORD = re.compile(r'\s*(?:\w+|"[^"\n]*"|[-=!<>&|?.:]+|\S)')
NOISE = [*"\"'`\\@$#{}()[]\n\t\0é😀\u2028", "${", '"""', "-1", "1e400", " None", " []"]

PARSE_TYPESCRIPT = """
const { transformSync } = require("esbuild");
for (const [source, code] of JSON.parse(require("fs").readFileSync(0, "utf8"))) {
  try { transformSync(code, { loader: "ts" }); } catch (e) { console.log(source, e); }
}
"""


def revl_sources():
    """Each is some text to leave alone, and some to damage."""
    yield from (("", path.read_text("utf-8")) for path in ROOT.glob("goldens/*/*.revl"))
    yield from ((PRELUDE, case.source("C")) for case in CASES.values())
    shared, _ = saga("", "§").split("§")
    steps = chain(test_refusals.STEPS, *test_rules.BAD_STEPS.values())
    yield from ((shared, saga(each).removeprefix(shared)) for each in steps)
    for declaration, (step, _) in test_refusals.DECLARATIONS.items():
        yield shared, saga(step, declaration).removeprefix(shared)


def kind(word):
    word = word.strip()
    if word in RESERVED:
        return "keyword"
    if word[:1].isalnum() or word[:1] == '"':
        return "operand"
    return word if word in "{}()[].,:" else "operator"


def damaged(sources, rounds):
    chance = random.Random(SEED)
    sources = [(kept, WORD.findall(text)) for kept, text in sorted(sources)]
    for _ in range(rounds):
        kept, words = chance.choice(sources)
        words, other = list(words), chance.choice(sources)[1]
        for _ in range(chance.choice([1, 1, 1, 2, 4])):
            at, start = chance.randrange(len(words)), chance.randrange(len(other))
            spliced = other[start : start + chance.choice([1, 2, 5, 12])]
            if chance.random() < 0.6:
                # A word for one of its own kind gets past the parser, to the checker.
                alike = [w for w in words + other if kind(w) == kind(words[at])]
                words[at] = " " + chance.choice(alike)
            else:
                new = chance.choice([[""], spliced, [chance.choice(NOISE)]])
                words[at : at + chance.choice([0, 1, 2])] = new
        yield kept + "".join(words)


def rendered(source):
    """Every file of every target that accepts `source`."""
    program = None
    for target in TARGETS:
        try:
            program = program or revl.compile_source(source)
            files = revl.render(program, target)
        except revl.RevlError as error:
            assert "error[" in str(error)
            assert "plugin" not in [each.code for each in error.diagnostics], error
            if not program:
                return
        else:
            for path, file in files.items():
                if not path.startswith("runtime/"):
                    yield path, file.text if isinstance(file, Starter) else file


@pytest.mark.slow
def test_damaged_revl_is_diagnosed_or_emits_code_that_loads(tmp_path):
    typescript, accepted = {}, 0
    for source in damaged(revl_sources(), ROUNDS):
        try:
            for path, text in rendered(source):
                accepted += path == "workflows.py"
                if path.endswith(".py"):
                    compile(text, path, "exec")
                elif path == GROVE_FILE:
                    read(text)
                elif path.endswith(".ts"):
                    typescript[text] = source
        except Exception as error:
            error.add_note(source)
            raise

    link_packages(tmp_path)
    complaints = subprocess.check_output(
        ["node", "--eval", PARSE_TYPESCRIPT],
        input=json.dumps([(source, text) for text, source in typescript.items()]),
        cwd=tmp_path,
        encoding="utf-8",
    )
    assert complaints == ""
    assert 0 < accepted < ROUNDS


def test_damaged_grove_is_read_or_diagnosed():
    sources = [
        ("", path.read_text("utf-8")) for path in ROOT.glob("goldens/**/*.grove")
    ]
    refused = 0
    for text in damaged(sources, ROUNDS // 4):
        try:
            read(text)
        except GroveError:
            refused += 1
        except Exception as error:
            error.add_note(text)
            raise

    assert 0 < refused < ROUNDS // 4
