"""A key or approval that two requests share is caught; a correct saga is left alone."""
# ruff: noqa: E501  (each saga reads best on one line)

from itertools import count

import pytest

import revl
from revl import testing
from revl.compiler import compile_deployed
from tests.language.support import diagnostics, errors
from tests.support.cli import revl as cli

PRELUDE = """\
type Line = { id: Str, ok: Bool, parts: List[Str] }
type Way = Card | Cash | Points(Int)
service Bank {
  emission idempotent(key: ref) fn pay(ref: Str, cents: Int)
  emission idempotent(key: ref) fn refund(ref: Str)
  emission idempotent(key: id) fn void(id: Str)
  emission idempotent(key: step) fn wire_out(cents: Int) -> Str
  emission idempotent(key: step) fn wire_back(what: Str)
  idempotent(key: id) fn fresh(id: Str) -> Str
  fn is_member() -> Bool
}
extern emission[vault] fn withdraw(cents: Int) requires approval = @py { pass }
fn key_of(order: Str, part: Str) -> Str { let prefix = order + "/" return `${prefix}${part}` }
fn forgets(order: Str, part: Str) -> Str { if (order == "") { return "none" } return order }
fn both(line: Line, order: Str) -> Pair { return { own: line.id, shared: order } }
type Pair = { own: Str, shared: Str }
component Pay requires b: Bank -> Str {
  config { ref: Str, cents: Int = 1, skip: Bool = false }
  if (config.skip) return ""
  emit b.pay(config.ref, config.cents) compensate b.refund(config.ref)
  return config.ref
}
component Fresh requires b: Bank { let id = uuid() emit b.pay(id, 1) compensate b.refund(id) }
component Void requires b: Bank {
  config { ref: Str }
  emit b.pay(config.ref, 1) compensate b.void("v")
  commit
}
"""
CONFIG = "config { o: Str, p: Str, a: Bool, c: Bool, n: Int, way: Way, lines: List[Line], xs: List[Str] }"


def source(steps):
    return (
        f"{PRELUDE}component C requires b: Bank, other: Bank {{ {CONFIG}\n{steps}\n}}"
    )


def found(steps):
    ignored = ("irreversible", "key-shared-by-runs")
    every = diagnostics(source(steps))
    return [each.rule or each.code for each in every if each.code not in ignored]


def pay(key, cents=1):
    return f"emit b.pay({key}, {cents}) compensate none "


FIRST, SECOND = pay("config.o"), pay("config.o", 2)
TRY = "let r = attempt emit b.pay(config.o, 1) compensate b.refund(config.o) "

ERRORS = [
    FIRST + SECOND,
    "let k = config.o let j = `${k}` " + FIRST + pay("j", 2),
    pay("`${config.o}/a`") + pay('key_of(config.o, "a")', 2),
    pay("`${config.o}/1`") + pay("`${config.o}/${1}`", 2),
    "let r = { k: config.o } let { k } = r " + FIRST + pay("k", 2),
    "var k = config.p k = config.o " + FIRST + pay("k", 2),
    "let id = uuid() " + pay("id") + pay("id", 2),
    'let id = b.fresh("x") ' + pay("id") + pay("id", 2),
    "emit b.pay(config.o, 1) compensate b.wire_back(config.o) " + FIRST,
    'emit b.pay("1", 1) compensate b.void("v") emit b.pay("2", 1) compensate b.void("v")',
    'emit b.pay("1", 1) compensate b.void("v") emit b.void("v") compensate none',
    'on abort b.void("v") emit b.pay("1", 1) compensate b.void("v")',
    FIRST + "commit " + SECOND,
    f"if (config.a) {{ {FIRST} }} {SECOND}",
    f"{FIRST} if (config.a) {{ if (config.c) {{ {SECOND} }} }}",
    f"if (config.a) {{ {FIRST} }} if (config.c) {{ {SECOND} }}",
    f"if (config.a) {{ {FIRST} }} if (config.a) {{ {SECOND} }}",
    f'if (config.n < 0) fail "no" if (config.n > 5) {{ {FIRST} }} {SECOND}',
    f"match config.way {{ Card => {{ {FIRST} }}, _ => {{ }} }} {SECOND}",
    f"parallel {{ {FIRST} {SECOND} }}",
    TRY + SECOND,
    f"for (x of config.xs) {{ {pay('config.o', 'x.length')} }}",
    f"parallel for (x of config.xs) {{ {pay('run_id()', 'x.length')} }}",
    f"for (x of config.xs) {{ {pay('forgets(config.o, x)', 'x.length')} }}",
    f"for (l of config.lines) {{ {pay('both(l, config.o).shared', 'l.id.length')} }}",
    "for (x of config.xs) { emit b.pay(x, 1) compensate b.refund(config.o) }",
    f"for (x of config.xs) {{ {TRY} }}",
    f"for (x of config.xs) {{ if (config.a) {{ {pay('config.o', 'x.length')} }} }}",
    f'for (x of config.xs) {{ if (x == "") break {pay("config.o", "x.length")} }}',
    f"for (l of config.lines) {{ for (x of l.parts) {{ {pay('l.id', 'x.length')} }} }}",
    f"for (l of config.lines) {{ for (x of config.xs) {{ {pay('x', 'l.id.length')} }} }}",
    f"for (x of config.xs) {{ {pay('x')} }} for (y of config.xs) {{ {pay('y', 2)} }}",
    f"for (x of config.xs) {{ {FIRST} break }} {SECOND}",
    "run Pay { ref: config.o } " + SECOND,
    "run Pay { ref: config.o } run Pay { ref: config.o }",
    "for (x of config.xs) { run Pay { ref: config.o } }",
    "let k = config.o emit b.pay(k, 1) compensate b.pay(config.o, 0)",
]

CORRECT = [
    FIRST + pay("config.p"),
    FIRST + "emit other.pay(config.o, 2) compensate none",
    pay('key_of(config.o, "a")') + pay('key_of(config.o, "b")'),
    pay("uuid()") + pay("uuid()"),
    pay('b.fresh("x")') + pay('b.fresh("x")'),
    'var k = config.o let j = k k += "2" ' + pay("j") + pay("k"),
    'var k = config.o if (config.a) { k = "2" } ' + FIRST + pay("k"),
    'emit b.pay("1", 1) compensate b.void("v") commit emit b.void("v")',
    'run Void { ref: "1" } run Void { ref: "2" }',
    f"if (config.a) {{ {FIRST} }} else {{ {SECOND} }}",
    f"if (config.a) {{ {FIRST} return }} {SECOND}",
    f'if (config.a) {{ {FIRST} fail "no" }} {SECOND}',
    f"if (config.a) {{ if (config.c) {{ {FIRST} return }} }} {SECOND}",
    f"if (config.a) {{ {FIRST} }} if (config.a) {{ return }} {SECOND}",
    f"if (config.a && config.c) {{ {FIRST} }} if (!config.a) {{ {SECOND} }}",
    f"if (config.n > 9) {{ {FIRST} }} if (config.n <= 9) {{ {SECOND} }}",
    f'if (config.p == "a") {{ {FIRST} }} if ("b" == config.p) {{ {SECOND} }}',
    f"if (config.way == Cash) {{ {FIRST} }} match config.way {{ Cash => {{ }}, _ => {{ {SECOND} }} }}",
    TRY + f"match r {{ Ok(v) => {{ }}, Err(e) => {{ {SECOND} }} }}",
    f"if (config.a) {{ {TRY} match r {{ Ok(v) => {{ return }}, Err(e) => {{ }} }} }} {SECOND}",
    f"for (x of config.xs) {{ {TRY} match r {{ Ok(v) => {{ break }}, Err(e) => {{ }} }} }}",
    f"for (x of config.xs) {{ {TRY} match r {{ Ok(v) => {{ }}, Err(e) => {{ continue }} }} break }}",
    "let r = attempt run Pay { ref: config.o } match r { Ok(v) => { }, Err(e) => { run Pay { ref: config.o } } }",
    "run Pay { ref: config.o, skip: true } " + SECOND,
    "for (x of config.xs) { run Pay { ref: x } run Fresh { } }",
    f"for (x of config.xs) {{ {pay('key_of(config.o, x)')} }}",
    f"for (l of config.lines) {{ {pay('both(l, config.o).own')} }}",
    f"for (l of config.lines) {{ for (x of l.parts) {{ {pay('x')} }} }}",
    f"var n = 0 for (x of config.xs) {{ {pay('`${n}`')} n += 1 }}",
    f"for (l of config.lines) {{ if (l.ok) {{ {FIRST} break }} }}",
    f"for (l of config.lines) {{ if (l.ok) {{ {FIRST} return }} }} {SECOND}",
    f"for (l of config.lines) {{ if (l.ok) {{ {pay('l.id')} continue }} {pay('l.id', 2)} }}",
    f"for (l of config.lines) {{ if (l.ok) {pay('l.id')} }} for (l of config.lines) {{ if (!l.ok) {pay('l.id', 2)} }}",
    f"for (x of [1]) {{ {FIRST} }} for (x of range(1)) {{ {pay('config.p')} }}",
    "for (x of config.xs) { let id = emit b.wire_out(x.length) compensate b.wire_back(id) }",
    "for (x of config.xs) { let v = b.fresh(config.o) }",
    "emit b.pay(config.o, 1) compensate b.pay(`${config.o}/undo`, -1)",
    "let ok = await approval[vault] { cents: config.n } let c = config.n emit withdraw(c) with ok",
    "let ok = await approval[vault] if (config.a) emit withdraw(1) with ok else emit withdraw(2) with ok",
]

OK = "let ok = await approval[vault] { cents: 100 } "
WARNINGS = {
    FIRST + FIRST: "repeated-key",
    f"for (x of config.xs) {{ {FIRST} }}": "repeated-key",
    f"for (l of config.lines) {{ if (l.ok) {{ {pay('config.o', 'l.id.length')} }} }}": "repeated-key",
    f"if (config.n > 9) {{ {FIRST} }} if (config.n < 5) {{ {SECOND} }}": "repeated-key",
    f"if (b.is_member()) {{ {FIRST} }} if (!b.is_member()) {{ {SECOND} }}": "repeated-key",
    f'if (config.a && config.c) fail "pick one" if (config.a) {{ {FIRST} }} if (config.c) {{ {SECOND} }}': "repeated-key",
    f"var paid = false if (config.a) {{ {FIRST} paid = true }} if (!paid) {{ {SECOND} }}": "repeated-key",
    "emit b.pay(config.o, 1) compensate b.refund(config.p)": "inverse-key",
    'emit b.pay(config.o, 1) compensate b.refund(key_of(config.o, "x"))': "inverse-key",
    "for (x of config.xs) { emit b.wire_out(x.length) compensate b.wire_back(config.o) }": "fixed-inverse",
    OK + "for (x of config.xs) { emit withdraw(100) with ok }": "approval-reused",
    OK + "emit withdraw(100) with ok emit withdraw(100) with ok": "approval-reused",
    OK + "emit withdraw(101) with ok": "approval-differs",
    "var c = 1 let ok = await approval[vault] { cents: c } c = config.n emit withdraw(c) with ok": "approval-differs",
}  # fmt: skip


@pytest.mark.parametrize("steps", ERRORS)
def test_a_key_that_two_requests_share_is_an_error(steps):
    assert set(found(steps)) == {"shared-key"}


@pytest.mark.parametrize("steps", CORRECT)
def test_a_correct_saga_is_left_alone(steps):
    assert found(steps) == []


@pytest.mark.parametrize(("steps", "code"), WARNINGS.items())
def test_what_may_be_a_mistake_is_a_warning(steps, code):
    assert found(steps) == [code]


def clashes_when_run(steps, folder):
    """Whether the run's own check of keys aborts it, for some input."""
    (folder / "a.revl").write_text(source(steps))
    program = compile_deployed(folder / "a.revl", ["C"])
    lines = [
        {"id": "l", "ok": True, "parts": ["p", "pp"]},
        {"id": "ll", "ok": False, "parts": ["q"]},
    ]
    shared = {"o": "o", "p": "p", "way": {"tag": "Card"}, "xs": ["x", "xx"]}
    inputs = (
        shared | {"a": a, "c": c, "n": n, "lines": lines}
        for a, c, n in [(True, True, 10), (True, False, 1), (False, True, 10)]
    )
    fresh = {"b.fresh": lambda id: next(numbers)}
    for config in inputs:
        numbers = map(str, count())
        replies = fresh if "b.fresh" in steps else {}
        report = testing.run(program, input=config, replies=replies).report
        if report and report["cause"]["kind"] == "fault":
            return True
    return False


def test_a_run_agrees_with_the_checker(tmp_path):
    assert [steps for steps in ERRORS if not clashes_when_run(steps, tmp_path)] == []
    assert [steps for steps in CORRECT if clashes_when_run(steps, tmp_path)] == []


def test_the_error_shows_both_steps():
    (error,) = errors(source(f"{FIRST}\nrun Pay {{ ref: config.o }}"))

    assert error.span.text == "run Pay { ref: config.o }"
    assert [label.span.text for label in error.labels] == [
        "b.pay(config.o, 1)",
        "b.pay(config.ref, config.cents)",
    ]


def test_a_callee_s_own_mistake_is_reported_once():
    twice = f"component D requires b: Bank {{ {pay('run_id()')} {pay('run_id()', 2)} }}"

    (error,) = errors(source("run D { }") + twice)

    assert error.span.text == "b.pay(run_id(), 2)"


def test_a_deployed_source_with_a_shared_key_can_be_compared_with_its_fix(tmp_path):
    old, new = tmp_path / "old.revl", tmp_path / "new.revl"
    old.write_text(source(FIRST + SECOND))
    new.write_text(source(FIRST + pay("config.p", 2)))

    assert "C: " in cli("diff", old, new).out
    assert "shared-key" in cli("diff", new, old).err


def test_values_that_double_at_each_line_are_not_written_out():
    lines = "".join(f"let k{n + 1} = k{n} + k{n} " for n in range(300))
    functions = "".join(
        f'fn f{n + 1}(s: Str) -> Str {{ return f{n}(s + "a") + f{n}(s + "b") }} '
        for n in range(30)
    )
    steps = f'let k0 = "k" {lines}' + pay("f30(k300)") + pay("f30(k300)", 2)

    with pytest.raises(revl.RevlError, match="gets the same key"):
        revl.compile_source(
            f"{source(steps)} fn f0(s: Str) -> Str {{ return s }} {functions}"
        )
