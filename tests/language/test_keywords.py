"""Words that are both keywords and names, and what a slip near one is told."""

import pytest

import revl
from revl.source import Source
from revl.syntax import tree
from revl.syntax.keywords import RESERVED
from revl.syntax.parser import parse
from tests.language.support import errors, saga


def steps(body, declarations=""):
    text = f"{declarations}\ncomponent C {{\n{body}\n}}"
    file, _ = parse(Source(name="a.revl", path="a.revl", text=text))
    return file.components[0].body.statements


def kind(step):
    if isinstance(step, tree.Let):
        return f"let {kind(step.value)}"
    return getattr(step, "keyword", type(step).__name__)


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("run Disk { gib: 1 }", ["Run"]),
        ("let x = attempt run disks.Disk v2 {}", ["let Run"]),
        ("let x = run\nparallel { }", ["let Name", "parallel"]),
        ("let x = run\nyield { a: 1 }", ["let Name", "yield"]),
        ("let x = run\ns.count()", ["let Name", "Call"]),
        ("let x = attempt\nrun = 1", ["let Name", "Assign"]),
        ("progress { paid: 1 }", ["progress"]),
        ("progress [1, 2]", ["progress"]),
        ("progress (a + 1) * 2", ["progress"]),
        ("let r = { progress: 1 }\nprogress -r.progress", ["let RecordOf", "progress"]),
        ("let progress = 1\nprogress - v", ["let Literal", "Operation"]),
        ("let { progress a } = r\nprogress[0]", ["let Name", "Operation"]),
        ("var progress = 1\nprogress progress", ["let Literal", "progress"]),
        ("emit s.a()\nlookup.find()", ["emit", "Call"]),
        ("emit s.a()\nlookup = 1", ["emit", "Assign"]),
        ("emit s.a()\nlookup lookup.find()", ["emit"]),
        ("sleep(1)", ["Call"]),
        ("sleep(1)\nsleep n * 1s", ["Call", "sleep"]),
        ("sleep (n + 1) * 1s", ["sleep"]),
        ("sleep 2 * 1s", ["sleep"]),
        ("let ok = await approval[a]\nwithin(1)", ["let Approval", "Call"]),
        ("let x = on\nabort(1)", ["let Name", "Call"]),
        ("on abort s.a()", ["on abort"]),
    ],
)
def test_a_word_is_a_keyword_only_where_a_name_makes_no_sense(body, kinds):
    assert [kind(step) for step in steps(body)] == kinds


def test_a_function_named_progress_is_still_called():
    (step,) = steps("progress(1)", "extern pure fn progress(n: Int) = @py { pass }")

    assert isinstance(step, tree.Call)


def test_none_is_no_inverse_unless_it_is_called():
    bare, called = steps("effect s.a() undo none\neffect s.a() undo none.b()")

    assert bare.inverse.operand is None
    assert called.inverse.operand.span.text == "none.b()"


@pytest.mark.parametrize("word", sorted(RESERVED))
def test_a_reserved_word_may_name_a_method_or_a_field(word):
    source = """
        type T = { @: Int, n: Int }
        service S { emission idempotent(key: @) fn @(@: Str) -> T }
        component C requires s: S -> Int {
          config { @: Int }
          let t = emit s.@("a")
          let u: T? = { t | @ = t.@, n = 1 }
          let v = { t | n = 1, @ = config.@ }
          return { @: u?.@ ?? v.@ }.@
        }
    """

    (crossing,) = revl.compile_source(source.replace("@", word)).crossings

    assert crossing.name == f"s.{word}"


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("sleep config.n", "write `sleep config.n * 1s`"),
        ("deadline config.n\nemit s.send(1)", "write `deadline config.n * 1s`"),
        ("let x = await signal a: Int within config.n", "`within config.n * 1s`"),
        ("sleep config.n + 1 * 1s", "`sleep (n + 1) * 1s`"),
        ("sleep config.n * 2 * 1s", "`(n + 1) * 1s`"),
        ("sleep config.n * config.n", "`(n + 1) * 1s`"),
        ("sleep (config.n)", "`(n + 1) * 1s`"),
        ("sleep(5s)", "write `sleep 10s`"),
        ("sleep 5", "`90s`"),
        ("sleep 1s * config.n", "`n * 1s`"),
        ("sleep 1h + 30m", "`90m`"),
        ("let wait = 5s", "follows `sleep`"),
        ("run D", "run Name { field: value }"),
        ("run D(1)", "run Name { field: value }"),
        ("let d = run D(1)", "run Name { field: value }"),
        ("run D {} undo s.count()", "its own inverses"),
        ("attempt s.send(1)", "before `emit` or `run`"),
        ("on abort { s.count() }", "takes one call"),
        ("on abort s.count() undo s.count()", "no inverse"),
        ("effect s.count() undo None", "write `none`"),
        ("effect s.count() finally none", "`undo none`"),
        (
            "emit s.send(1) lookup s.count() compensate s.count()",
            "in front of `lookup`",
        ),
        ("emit s.send(1) lookup s.count() lookup s.count()", "only one `lookup`"),
        ("let x = await signal a: Int within 1h where a > 1", "in that order"),
        ("progress = 1", "`progress value`"),
        ("emit s.send(1) attempts 3", "before `fn`"),
        ("emit s.send(1) retry for 5m", "before `fn`"),
        ("emit s.send(1) settles 5s", "before its `fn`"),
    ],
)
def test_a_slip_in_a_step_is_told_what_to_write(step, said):
    assert any(said in f"{e.message} {e.help}" for e in errors(saga(step))[:2])


@pytest.mark.parametrize(
    "source",
    [
        saga("if (true and false) { }"),
        saga("let a = true or false"),
        saga("let a = True"),
        saga("for (x in config.xs) { }"),
        saga("sleep config.n"),
        saga("effect s.take('a') undo None"),
        saga("", "def f() { }"),
        saga("", "compnent D { }"),
        saga("", "service T { fensed fn a() }"),
    ],
    ids=range(9),
)
def test_the_edit_of_a_slip_removes_its_error(source):
    ((span, text),) = errors(source)[0].edits

    assert errors(source[: span.start] + text + source[span.end :]) == []


@pytest.mark.parametrize(
    ("declaration", "said"),
    [
        ("service T { retry 5m fn a() }", "`retry for 5m`"),
        ("service T { retry every 5m fn a() }", "`retry for 1h every 5m`"),
        ("service T { attempts 3 every 5m fn a() }", "`retry for 1h every 5m`"),
        ("service T { retry for 5 fn a() }", "`90s`"),
        ("service T { attempts fn a() }", "`attempts 3`"),
        ("service T { settles fn a() }", "`90s`"),
        ("service T { idempotent(step) fn a() }", "`idempotent(key: step)`"),
        ("service T { idempotent(key: step.key) fn a() }", "`idempotent(key: step)`"),
        ("service T { fn a() fenced\nfn b() }", "in front of `fn a`"),
        ("fn match() { }", "reserved"),
        ("extern pure fn type() = @py { pass }", "reserved"),
    ],
)
def test_a_slip_in_a_declaration_is_told_what_to_write(declaration, said):
    (error,) = errors(saga("", declaration))

    assert said in f"{error.message} {error.help}"
