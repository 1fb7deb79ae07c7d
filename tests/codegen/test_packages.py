"""A package holds only the runtime, imports and lint exemptions that its saga needs."""

import re
import subprocess
import sys

import pytest

import revl
from tests.support.goldens import GOLDENS

SUFFIXES = {"temporal-py": "py", "temporal-ts": "ts"}
PARTS = {"actions", "groups", "loops", "recorded", "subsagas", "waits"}

SERVICE = """
service S { emission fn go(text: Str)  fenced fn hold()  fenced fn free() }
"""


def render(steps, target, declarations=""):
    source = f"{SERVICE}{declarations} component C requires s: S {{ {steps} }}"
    return revl.render(revl.compile_source(source), target)


@pytest.mark.parametrize("target", SUFFIXES)
@pytest.mark.parametrize(
    ("steps", "parts"),
    [
        ("", ""),
        ('emit s.go("a")', "actions"),
        ("sleep 1s", "waits"),
        ("for (x of [1]) { emit s.go(uuid()) }", "actions loops recorded"),
        ("effect s.hold() undo s.free()", "actions groups loops"),
    ],
)
def test_only_the_kinds_of_step_that_are_used_are_copied(steps, parts, target):
    files = render(steps, target)

    copied = {part for part in PARTS if f"runtime/{part}.{SUFFIXES[target]}" in files}
    assert copied == set(parts.split())


@pytest.mark.parametrize("target", SUFFIXES)
def test_text_that_looks_like_code_brings_in_nothing(target):
    text = "pure.split(work.text) time.days(1) timedelta(1) Kept, saga.sleep # if used"
    plain, awkward = (render(f'emit s.go("{t}")', target) for t in ("plain", text))

    def heads(files):
        return {path: str(files[path]).partition("SETTINGS")[0] for path in files}

    assert heads(awkward) == heads(plain)


def exempted(text):
    lines = re.findall(r"^# (?:ruff: noqa:|mypy:) (.*)", text, re.MULTILINE)
    return {rule for line in lines for rule in line.split(", ")} - {"RUF100"}


def test_a_lint_rule_is_exempted_only_where_the_source_breaks_it():
    nested = "fn f(a: Bool, b: Bool) -> Int { if (a) { if (b) { return 1 } } return 0 }"

    def rules(steps):
        return exempted(render(steps, "temporal-py", nested)["workflows.py"])

    assert rules('emit s.go("a")') == set()
    assert rules("emit s.go(`${f(true, true)}`)") == {"SIM102"}


def test_the_goldens_break_each_rule_that_they_are_exempt_from(tmp_path):
    expected = set()
    for source in GOLDENS.glob("*/temporal-py/workflows.py"):
        text, name = source.read_text(), f"{source.parts[-3]}.py"
        expected |= {(name, rule) for rule in exempted(text)}
        (tmp_path / name).write_text(text)
    options = "--isolated --no-cache --ignore-noqa --target-version=py311 --exit-zero"
    ruff = [sys.executable, "-m", "ruff", "check", *options.split()]

    said = subprocess.check_output([*ruff, "--output-format=concise"], cwd=tmp_path)

    assert set(re.findall(r"(\w+\.py):\d+:\d+: (\w+)", said.decode())) == expected
