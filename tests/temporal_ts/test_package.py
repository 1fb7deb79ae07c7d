import re
import shutil

import pytest

import revl
from revl import ir
from revl_temporal_ts.driver import DRIVER
from revl_temporal_ts.node_hosts import RUNNER
from revl_temporal_ts.operations import SPELLINGS
from tests.support.cli import tree
from tests.support.goldens import GOLDENS
from tests.support.node import typescript_complaints

# Legal revl in which TypeScript, left to narrow, would see tests that cannot succeed.
NARROWING = """
type Shape = Dot | Square(Int)
type Box = { size: Int?, inner: Box2? }
type Box2 = { size: Int }
service S { emission fn go(n: Int)  emission fn flags(a: Bool, b: Bool) }

fn side(shape: Shape) -> Int {
  return match shape { Dot => match shape { Dot => 0, Square(n) => n }, Square(m) => m }
}
fn nested(shape: Shape?) -> Int {
  return match shape { Some(Dot) => 0, None => 2,
    Some(s) => match s { Dot => 1, Square(n) => n } }
}
fn last(shapes: List[Shape]) -> Int {
  var seen = Dot
  var total = 0
  for (shape of shapes) {
    total = total + match seen { Dot => 0, Square(n) => n }
    seen = shape
  }
  return total
}

component C requires s: S {
  config { name: Str, n: Int, opt: Int?, box: Box2?, flag: Bool? }
  let nothing: Box? = None
  let five: Int? = 5
  let dot = Dot
  emit s.go((nothing?.inner?.size ?? 0) + (five ?? 1) + side(dot) + last([dot]))
  emit s.go(nested(dot) + match dot { Square(n) => n, Dot => 0 })
  if (config.name == "a" && config.name == "b" || 1 == 2) { emit s.go(1) }
  if (config.box == None) { emit s.go(config.box?.size ?? 0) }
  if (false) { emit s.go(match dot { Square(n) => n, Dot => 0 }) }
  emit s.go((config.box ?? { size: config.box?.size ?? 0 }).size)
  emit s.flags(config.n < config.n, config.n > (config.opt ?? 0))
  emit s.flags(config.flag ?? (config.n > 0 || config.n < 0), true == false)
}
"""


def render(source):
    return revl.render(revl.compile_source(source), "temporal-ts")


def test_every_builtin_has_a_spelling():
    assert SPELLINGS.keys() == ir.BUILTINS.keys()


@pytest.mark.slow
def test_packages_pass_tsc_and_import_nothing_of_ours(tmp_path):
    programs = {
        name: revl.compile_file(GOLDENS / name / f"{name}.revl")
        for name in ("trip", "tenant", "order", "local", "tour")
    }
    programs["empty"] = revl.compile_source("component Empty {}")
    programs["narrowing"] = revl.compile_source(NARROWING)
    for name, program in programs.items():
        options = {"dispatch": "local"} if name == "local" else {}
        revl.emit(program, "temporal-ts", tmp_path / name, options)

    code = b"".join(tree(tmp_path).values()).decode()
    sources = re.findall(r'^(?:import|export|\}) .*?from "(.*)";$', code, re.MULTILINE)
    origins = {re.split("[/:]", source)[0] for source in sources}
    assert origins == {".", "@temporalio", "node"}
    shutil.copy(DRIVER, tmp_path / "tour")
    shutil.copy(RUNNER, tmp_path / "tour")
    assert typescript_complaints(*(tmp_path / name for name in programs)) == ""


@pytest.mark.slow
def test_tsc_finds_hosts_and_configs_of_the_wrong_type(tmp_path):
    package = tmp_path / "trip"
    revl.emit(revl.compile_file(GOLDENS / "trip" / "trip.revl"), "temporal-ts", package)
    hosts = package / "hosts.ts"
    hosts.write_text(hosts.read_text().replace("cents: bigint", "cents: number"))
    (package / "start.ts").write_text("""
        import { BookTrip, connect } from "./client";
        connect().then((client) => BookTrip.start(client, { trip: 7 }, { id: "x" }));
    """)

    complaints = typescript_complaints(package)

    assert set(re.findall(r"^trip/(\S+)\(", complaints, re.MULTILINE)) == {
        "hosts.ts",
        "start.ts",
    }


def test_emitting_needs_no_node(monkeypatch):
    monkeypatch.setenv("PATH", "")

    assert (
        "export const Empty = workflow(" in render("component Empty {}")["workflows.ts"]
    )


def test_a_host_body_never_enters_workflow_code():
    files = render("""
        extern emission fn go() = @ts { console.log("side effect") }
        component C { emit go() }
    """)

    assert [path for path in files if "side effect" in str(files[path])] == [
        "bodies.ts"
    ]
    assert [path for path in files if "./bodies." in str(files[path])] == ["worker.ts"]


def test_a_file_imports_only_what_it_uses():
    files = render("""
        service S { emission fn go(text: Str) }
        component C requires s: S { emit s.go("a") }
    """)

    assert re.findall(r"import \* as (\w+)", files["workflows.ts"]) == [
        "crossings",
        "records",
    ]
    assert "import type *" not in files["interfaces.ts"] + files["hosts.ts"].text


def test_only_the_builtins_that_a_component_reaches_are_emitted():
    library = render("""
        service S { emission fn go(n: Int) }
        fn half(n: Int) -> Int { return n.div_floor(2) }
        fn unused(text: Str) -> Str { return text.trim() }
        component C requires s: S { emit s.go(half(4)) }
    """)["runtime/pure.ts"]

    functions = set(re.findall(r"function (\w+)", library))
    assert {"divFloor", "divTrunc", "remainder", "divisor"} <= functions
    assert not {"trim", "divEuclid", "withEntry"} & functions


def test_a_worker_shuts_down_by_the_longest_timeout_of_any_version():
    files = render("""
        service Quick { emission timeout 2m fn go() }
        service Slow { emission timeout 9m fn go() }
        component C requires s: Quick { emit s.go() }
        component C v2 requires s: Slow { emit s.go() }
    """)

    (served,) = re.findall(r"CROSSINGS.* = \[(\w+)\]", files["crossings.ts"])
    timeout = re.search(
        rf"(?s)const {served} .*?timeout: (.*?),", files["crossings.ts"]
    )
    assert timeout[1] == "time.minutes(9)"
