import re

import pytest

import revl
from revl import ir
from revl.codegen.python.operations import SPELLINGS
from tests.support.cli import tree
from tests.support.goldens import GOLDENS
from tests.support.python import python_complaints

SERVICE = "service S { emission fn go(n: Int)  emission fn back(n: Int) }\n"

NAIVE = """
fn same(a: Bool, b: Bool) -> Bool { if (a) { if (b) { return true } } return false }
fn flag(a: Bool) -> Bool { if (a) { return true } else { return false } }
component Naive -> Bool {
  config { a: Bool, x: Float, n: Int? }
  let either = config.a || true
  let twice = !(!config.a) && !(config.x == -(-config.x))
  return same(either, twice ? true : false) && flag(config.n != None)
}
"""


def render(source, **options):
    options = {name.replace("_", "-"): value for name, value in options.items()}
    return revl.render(revl.compile_source(source), "temporal-py", options)


def test_every_builtin_is_deterministic_and_has_a_spelling():
    assert SPELLINGS.keys() == ir.BUILTINS.keys()
    assert all(builtin.deterministic is True for builtin in ir.BUILTINS.values())


@pytest.mark.slow
def test_packages_pass_mypy_ruff_and_black_and_import_nothing_of_ours(tmp_path):
    long = "a_name_that_goes_on_and_on_" * 3
    tour = (GOLDENS / "tour" / "tour.revl").read_text()
    programs = {
        name: revl.compile_file(GOLDENS / name / f"{name}.revl")
        for name in ("trip", "tenant", "order", "local", "tour")
    }
    programs["empty"] = revl.compile_source("component Empty {}")
    programs["naive"] = revl.compile_source(NAIVE)
    programs["long"] = revl.compile_source(
        re.sub(r"\b(parcel|Ship)", long + r"\1", tour)
    )
    for name, program in programs.items():
        options = {"dispatch": "local"} if name == "local" else {}
        revl.emit(program, "temporal-py", tmp_path / name, options)

    code = b"".join(
        text for path, text in tree(tmp_path).items() if path.endswith(".py")
    )
    assert not re.search(rb"^\s*(from|import) revl", code, re.MULTILINE)
    assert python_complaints(*(tmp_path / name for name in programs)) == ""


def test_only_the_functions_and_builtins_that_are_reached_are_emitted():
    files = render(f"""{SERVICE}
        fn half(n: Int) -> Int {{ return n.div_trunc(2) }}
        fn unused(text: Str) -> Str {{ return text.trim() }}
        component C requires s: S {{ emit s.go(half(4)) }}
    """)

    assert "def half" in files["workflows.py"]
    assert "unused" not in files["workflows.py"]
    assert {"div_trunc", "remainder"} <= set(
        re.findall(r"def (\w+)", files["runtime/pure.py"])
    )
    assert "trim" not in files["runtime/pure.py"]


def test_a_worker_shuts_down_by_the_longest_timeout_of_any_version():
    files = render("""
        service Quick { emission timeout 2m fn go() }
        service Slow { emission timeout 9m fn go() }
        component C requires s: Quick { emit s.go() }
        component C v2 requires s: Slow { emit s.go() }
    """)

    declared, _, listed = files["crossings.py"].partition("CROSSINGS")
    [served] = re.findall(r"^    (\w+),$", listed, re.MULTILINE)
    assert "minutes=9" in declared.partition(f"\n{served}:")[2].partition("\n\n")[0]


def test_a_host_body_never_enters_workflow_code():
    files = render("""
        extern emission fn go() = @py { print("side effect") }
        component C { emit go() }
    """)

    assert [path for path in files if "side effect" in str(files[path])] == [
        "bodies.py"
    ]


@pytest.mark.parametrize(
    ("source", "why"),
    [
        (
            "extern emission fn go() = @py { return ( }\ncomponent C { emit go() }",
            "is not Python",
        ),
        (
            SERVICE + "service T { emission fn go(text: Str) }\n"
            "component A requires s: S { emit s.go(1) }\n"
            'component B requires s: T { emit s.go("1") }',
            "a worker has one activity of each name",
        ),
        (
            SERVICE + "component C requires s: S {\n"
            "parallel for (n of [1]) limit 2001 { emit s.go(n) } }",
            "2000 activities pending",
        ),
    ],
)
def test_what_temporal_could_not_run_is_refused(source, why):
    with pytest.raises(revl.RevlError, match=why):
        render(source)


def test_a_straight_line_saga_that_could_never_fit_is_refused():
    def saga(steps):
        body = "emit s.go(1) compensate s.back(1)\n" * steps
        return f"{SERVICE}component C requires s: S {{\n{body}}}"

    assert render(saga(14), history_limit="200")
    with pytest.raises(revl.RevlError, match="saga.revl:17:1"):
        render(saga(15), history_limit="200")
