"""Evidence, state, recorded values, sub-sagas and `witnessed`: rules and IR."""
# ruff: noqa: E501  (each saga reads best on one line)

import pytest

import revl
from revl import ir, limits
from tests.language.support import BODY, FORMS, diagnostics, errors, refusals, saga

BAD = {
    "service T { attempts 3 fn m() } component X requires t: T { effect t.m() undo none }": "unsafe-retry",
    "service T { retry for 1h fn m() } component X requires t: T { on abort t.m() }": "unsafe-retry",
    "service T { emission validated idempotent(key: step) attempts 2 fn m() -> Int } component X requires t: T { emit t.m() }": "unsafe-retry",
    "service T { attempts 0 fn m() }": "bad-modifier",
    "service T { settles 0s fn m() }": "bad-modifier",
    "service T { retry for 1s every 2s fn m() }": "bad-modifier",
    "service T { retry for 1s every 0s fn m() }": "bad-modifier",
    "service T { idempotent(key: step) fn m(step: Bool) }": "bad-key",
    "fenced fn f() { }": "SYNTAX",
    "component X requires f: F { effect f.loose() undo f.back() }": "unfenced-forward",
    "component X requires f: F, g: F { effect f.go() undo g.back() }": "unfenced-forward",
    "component X requires f: F { emit f.pay() lookup f.paid() }": "bad-lookup",
    "component X requires f: F { effect f.go() undo none lookup f.find(1) }": "bad-lookup",
    "component X requires f: F { let n = emit f.pay() lookup f.find(n) }": "bad-lookup",
    "component X requires f: F { emit f.pay() lookup f.pay() }": "bad-lookup",
    "component X requires f: F { emit f.pay() lookup range(1) }": "bad-lookup",
    "component X requires f: F { emit f.maybe() lookup f.find(1) }": "bad-lookup",
    "component X requires f: F { emit f.pay() lookup f.find(1) on abort f.find(2) }": "bad-lookup",
    "component X { effect open() undo none }": "wrong-inverse",
    "component X requires s: S { pivot emit s.send(1) compensate none }": "wrong-inverse",
    "component X { on abort wire() }": "missing-approval",
    "component X { let f = effect open() undo close(f) on abort mail(f) }": "G7",
    "component X { var n = 0 parallel { n = 1 } }": "G6",
    "component X { var n = 0 parallel for (x of [1]) { for (y of [1]) { n += y } } }": "G6",
    "component X { for (x of [1]) { parallel { continue } } }": "G6",
    "component X { let ys = parallel for (x of [1]) { if (x > 0) { continue } yield x } }": "G6",
    "component X { break }": "G6",
    "component X { for (x of 3) { } }": "T1",
    "component X { let xs = range(1_000_001) }": "T1",
    "component X { let xs = range(1, 2) }": "T1",
    "component X { let id = uuid(4) }": "T1",
    "fn f() -> Int { return now() }": "G6",
    "fn f(id: Str = uuid()) { }": "G6",
    "component X { on compensated -> Str { return run_id() } }": "G6",
    "component X { deadline now() * 1ms }": "G6",
    "component X requires s: S { deadline s.count() * 1s }": "G6",
    "component X { let days = 1 deadline days * 1d }": "G1",
    "component X { sleep 1.5 * 1d }": "T1",
    "component X { sleep 2 * 0s }": "T1",
    "component X { let a = await signal p: Int where p within 1h }": "T1",
    "component X { let a = await signal p: Int where p < now() within 1h }": "G6",
    "component X { let a = await signal p: Point where x == 1 within 1h }": "G1",
    "component X requires s: S { let a = await signal p: Int where p < s.count() within 1h }": "G6",
    "fn f() { progress 1 }": "G6",
    "fn f() { run Empty { } }": "G6",
    "component X { run Emty { } }": "G1",
    "component X { run Empty v3 { } }": "G1",
    "component X { run Disk { size: 1 } }": "G1",
    "component X requires s: F { run Disk { size: 1 } }": "G1",
    "component X requires s: S { run Disk { } }": "T1",
    "component X requires s: S { run Disk { sise: 1 } }": "T1",
    'component X requires s: S { run Disk { size: "1" } }': "T1",
    "component X { run X { } }": "G3",
    "component X { run Y { } } component Y { run X { } }": "G3",
    "component X { run Y { } } component Y { deadline 1h }": "G6",
    "component X { run Y { } } component Y { on compensated -> Int { return 1 } }": "G6",
    "component X { run Gated { } run Gated { } }": "repeated-approval",
    "component X { let a = await signal go: Str within 1h run Waiting { } }": "T1",
    'component X requires s: S { let n = s.take("a") run Disk { size: n } }': "unsafe-read",
    'component X { effect stage("a") undo none }': "wrong-inverse",
    'component X { let r = stage("a") }': "missing-effect",
    'component X { emit stage("a") }': "not-an-emission",
    f"extern witnessed fn w() -> Str undo unstage(result) {BODY} component X {{ effect w() }}": "declared-inverse",
    f'extern witnessed[gpu] fn w() -> Result[Str, Str] undo unstage(result) {BODY} component X {{ effect stage("a") effect w() }}': "wrong-inverse",
}  # fmt: skip


def compiled(steps, declarations=""):
    return revl.compile_source(saga(steps, FORMS + declarations)).components[-1]


@pytest.mark.parametrize(("declaration", "name"), BAD.items())
def test_a_mistake_gives_one_error_with_a_help(declaration, name):
    (error,) = errors(saga("", FORMS + declaration))

    assert (error.rule or error.code) == name
    assert error.help


@pytest.mark.parametrize(
    "steps",
    [
        "var n = 0 for (x of range(3)) { if (x == 1) { continue } n += x if (n > 1) { break } }",
        "var n = 1 parallel for (x of config.xs) { var m = n m += x if (m > 2) { continue } }",
        "parallel for (x of config.xs) { for (y of config.xs) { break } }",
        "parallel { branch { var n = 1 n += 1 } } n += 1",
        "var id: Str? = emit s.send(1) compensate s.back(id) id = None",
        "var [a, b] = config.xs a += b",
        "let paid = await signal paid: Int where paid > 0 within 1h let again = await signal paid: Int where paid > 1 within 1h",
        "let now = 1 let run = now let progress = run let a = if (true) { progress - 1 } else { 0 }",
        "let n = (config.n / 2).round() + 1.5.floor() + 1.5.ceil() sleep n * 1s",
        "let ok = await approval[a] within config.n * 1d deadline (config.n + 1) * 1d",
        'let r = attempt run Disk { size: 1 } let e = r == Err("no") run Empty v2 { }',
        "if (true) { run Gated { } } else { run Gated { } }",
    ],
)
def test_a_legal_saga_has_no_errors(steps):
    assert errors(saga(steps, FORMS)) == []


def test_modifiers_become_evidence():
    service = "service T { fenced idempotent(key: step) settles 2s attempts 7 retry for 1h every 1m fn m() }"
    user = "component X requires t: T { effect t.m() undo none }"

    (crossing,) = revl.compile_source(service + user).crossings

    assert crossing.evidence == ir.Evidence(
        step_key=True,
        claims_idempotent=True,
        fenced=True,
        settles_ms=2_000,
        attempts=7,
        window_ms=3_600_000,
        every_ms=60_000,
    )


def test_a_parameter_named_step_is_the_key():
    source = "service T { idempotent(key: step) fn m(step: Int) } component X requires t: T { let a = t.m(1) }"

    (crossing,) = revl.compile_source(source).crossings

    assert (crossing.evidence.key, crossing.evidence.step_key) == ("step", False)


def test_a_read_is_repeatable_unless_any_component_changes_things_with_it():
    other = 'component X requires t: S { if (true) { effect t.take("a") undo none } }'

    component = compiled('let a = s.take("a") + s.count()', other)

    assert {c.name: c.retry.attempts for c in component.crossings} == {
        "s.take": 1,
        "s.count": 5,
    }


def test_none_replaces_a_declared_compensate_and_is_not_warned_of():
    extern = f"extern emission fn e() compensate e() {BODY}"
    steps = 'emit e() compensate none fail "no"'

    (step,) = compiled(steps, extern).actions

    assert (step.inverse, step.no_inverse.span.text) == (None, "compensate none")
    assert diagnostics(saga(steps, extern)) == ()


def test_a_run_fills_in_the_callee_s_defaults():
    (step,) = compiled("run Disk { size: 3 }").body

    assert [(name, value.value) for name, value in step.config.fields] == [
        ("size", 3),
        ("kind", "ssd"),
        ("note", None),
    ]


def test_a_run_with_no_version_keeps_the_first():
    assert [
        s.component.version for s in compiled("run Empty { } run Empty v2 { }").body
    ] == [1, 2]


def test_recorded_values_take_sites_and_no_ordinals():
    component = compiled(
        "let a = uuid() emit s.send(now()) progress run_id() on abort s.back(a)"
    )

    assert [each.site for each in component.every(ir.Recorded)] == [1, 2, 3]
    assert [step.ordinal for step in component.body[1::2]] == [1, 2]


def test_a_declaration_wins_over_a_builtin():
    (step,) = compiled("let a = now()", 'fn now() -> Str { return "x" }').body

    assert isinstance(step.value, ir.Invoke)


def test_a_scope_ties_its_calls_and_their_inverses_to_one_machine():
    upload = f"extern emission[fs] fn upload() compensate recall() {BODY} extern emission fn recall() {BODY}"

    component = compiled(
        'let r = effect stage("a") emit upload() emit s.send(1)', upload
    )

    assert {c.name: c.scope for c in component.crossings} == {
        **dict.fromkeys(["stage", "unstage", "upload", "recall"], "fs"),
        "s.send": None,
    }
    step = component.actions[0]
    assert (step.binding.type.ok, step.inverse.result.type) == (ir.STR, ir.STR)


@pytest.mark.parametrize(
    "steps", ["for (x of [1]) { run Gated { } }", "parallel { run Gated { } }"]
)
def test_a_callee_s_gate_cannot_be_repeated_either(steps):
    (refusal,) = refusals(saga(steps, FORMS))

    assert refusal.construct == "approval in a loop or parallel"


@pytest.mark.parametrize(
    ("steps", "count"),
    [
        ("parallel for (x of config.xs) { let a = await signal go: Int within 1h }", 1),
        ("parallel { let a = await signal go: Int within 1h  run Waiting { } }", 2),
        ("parallel for (x of config.xs) { let a = await signal go: Int where go == x within 1h }", 0),
        ("parallel { let a = await signal go: Int within 1h  let b = await signal stop: Int within 1h }", 0),
        ("for (x of config.xs) { run Waiting { } }", 0),
    ],
)  # fmt: skip
def test_waits_that_could_take_each_other_s_signals_are_warned_of(steps, count):
    assert [each.code for each in diagnostics(saga(steps, FORMS))] == [
        "shared-signal"
    ] * count


@pytest.mark.parametrize(
    ("use", "name"),
    [('use "./lib.revl" { S, Disk }', "Disk"), ('use "./lib.revl" as lib', "lib.Disk")],
)
def test_an_imported_component_is_checked_only_if_it_is_run(tmp_path, use, name):
    library = "service S { fn count() -> Int } component Disk requires s: S -> Int { return s.count() }"
    (tmp_path / "lib.revl").write_text(library + " component Broken { let a = nope }")
    service = name.replace("Disk", "S")
    (tmp_path / "a.revl").write_text(
        f"{use} component A requires s: {service} {{ run {name} {{ }} }}"
    )

    (component,) = revl.compile_file(tmp_path / "a.revl").components

    assert [callee.span.at for callee in component.callees] == ["lib.revl:1"]


@pytest.mark.parametrize(
    ("depth", "runs", "words"),
    [(limits.RUN_DEPTH + 1, 1, "nested more than"), (8, 6, "written out")],
)
def test_runs_past_a_limit_are_refused(depth, runs, words):
    chain = "".join(
        f"component C{n + 1} {{ {f'run C{n} {{ }} ' * runs} }}\n" for n in range(depth)
    )

    (error,) = errors("component C0 { }\n" + chain)

    assert error.code == "too-large"
    assert words in error.message
