"""Each rule of the checker: one mistake gives one error, with its code and a fix."""

import pytest

from tests.language.support import BODY, diagnostics, errors, saga

OK = "let ok = await approval[bank.wire] "

BAD_STEPS = {
    "G1": [
        "emit s.send(missing)",
        "emit s.send(1) retry 3",
        'parallel { branch { fail "no" let a = 1 } } emit s.send(a)',
        "emit nobody.send(1)",
        "if (true) { let a = 1 } emit s.send(a)",
        "for (x of config.xs) { } emit s.send(x)",
        "parallel { let a = s.count()  emit s.send(a) }",
        "emit s.send(1) on compensated -> Str? { return compensation.nothing }",
    ],
    "G4": [
        'let a = s.send(1) + ""',
        "let a = s.send(1)",
        'emit s.take("a")',
        "emit s.back(emit s.send(1))",
        "emit s.back(s.send(1))",
        'effect s.take("a")',
        'effect s.send(1) undo s.give("a")',
        'emit s.send(1) undo s.give("a")',
        'effect s.take("a") compensate s.back("a")',
        'pivot emit s.send(1) compensate s.back("a")',
        'emit s.send(1) compensate emit s.back("a")',
        "emit 1 + 1",
        "let a = s",
        "effect { let a = 1 } undo none",
        "let f = open()",
        'let f = effect open() undo s.give("a")',
        'effect { let n = s.take("b") s.take("a") } undo s.give("a")',
        "effect s.put(config.s, 1) undo s.put(`${config.s}`, 0)",
        'effect s.put("k", 1) undo s.put("k", 0)',
        "let k = config.s effect s.put(k, 1) undo s.put(config.s, 0)",
        "effect s.put(`k${config.n}`, 1) undo s.put(`k${ config.n }`, 0)",
        'let n = s.take("a") effect s.take("b") undo s.give("b")',
        "emit wire()",
        "emit s.scoped()",
        "emit s.send(1) compensate wire()",
        "let ok = await approval[other] emit wire() with ok",
        'let ok = { by: "me", note: "" } emit wire() with ok',
        OK + "let again = await approval[bank.wire]",
        f"if (true) {{ {OK} }} {OK}",
    ],
    "G5": [
        'effect s.take("a") undo s.back("a")',
        'effect s.take("a") finally s.back("a")',
        'effect s.take("a") undo s.give(s.send(1))',
    ],
    "G6": [
        "s.count()",
        'effect { s.count() s.take("a") } undo s.give("a")',
        "let a = 1 a = 2",
        "let a = 1 let a = 2",
        "let s = 1",
        "parallel { let a = 1  let a = 2 }",
        "parallel { return }",
        "parallel for (x of config.xs) { return }",
        "if (true) { commit }",
        "if (true) { pivot emit s.send(1) }",
        "parallel for (x of config.xs) { break }",
        "yield 1",
        "assert true",
        "branch { }",
        "deadline 1h deadline 2h",
        "if (true) { deadline 1h }",
        "config { again: Int }",
        "let a = try 1.checked_add(1)",
        "on compensated -> Int { return s.count() }",
    ],
    "G7": [
        "let f = effect open() undo close(f) let done = close(f)",
        "let f = effect open() undo close(f) let g = f let done = close(g)",
    ],
    "A1": [
        "emit s.later()",
        "await emit s.send(1)",
        'effect s.slow() undo s.give("a")',
        "emit s.send(s.slow())",
        "emit s.send(1) compensate s.later()",
    ],
    "A6": ["emit s.sned(1)"],
    "A8": ['let a = match config.o { Some(n) => { fail "no" n }, None => 0 }'],
    "T1": [
        'emit s.send("1")',
        "emit s.send()",
        "emit s.send(1, 2)",
        "emit s.send(4 / 2)",
        "emit s.send(config.o)",
        "emit s.send(config.nope)",
        "emit s.send(config.n % 0)",
        "emit s.send(config.n.div_floor(0))",
        "emit s.send([1][1])",
        "emit s.send(config.xs[-1])",
        "emit s.send(config.n ?? 1)",
        "emit s.send(config.p?.x ?? 1)",
        "emit s.send(config.n & 1)",
        "emit s.send(config.n.widen())",
        'let a = "a" + 1',
        'let a = 1 == "1"',
        'let a = [1, "1"]',
        'let a = true ? 1 : "1"',
        "let a = true < false",
        "let a = `${config.p}`",
        "let a: Point = { x: 1 }",
        "let a: Point = { x: 1, y: 2, z: 3 }",
        "let a = { x: 1, x: 2 }",
        "let a = { config.p | z = 1 }",
        "let a = Square",
        "let a = Dot(1)",
        "let a: List = []",
        "let a = match config.shape { Dot => 1 }",
        "let a = match config.n { _ => 1 }",
        "match config.o { Some(n) => { } }",
        "if (1) { }",
        "for (x of config.s) { }",
        "let all = for (x of config.xs) { }",
        "parallel for (x of config.xs) limit 0 { }",
        "return 1",
        "sleep 0s",
        "let a = await signal x: Int within 1h let b = await signal x: Str within 1h",
    ],
    "T2": ["let a: Int? = null"],
    "T-UNRESOLVED": ["emit s.store({ id: 1 })"],
    "HOST-METHOD": ["let row = emit s.row() let a = row.size()"],
    "SYNTAX": [
        "let a = await signal paid: Int",
        "await approval[x]",
        "let a: Str = emit s.send(1) emit s.back(a)",
        "let a = [0b102]",
        "let x = 1 let a = [2x]",
        "emit s.send(1) timeout 3s",
        "for (x of config.xs) limit 2 { }",
    ],
}

LOCK = (
    f"extern pure fn free(file: File?, hard: Bool) {BODY} "
    f"extern acquire fn lock() -> File undo free(result, true) {BODY} "
)
BAD_DECLARATIONS = {
    "G1": [
        "component D requires x: Missing { }",
        "component D requires Int: S { }",
    ],
    "G4": [
        f"extern emission fn e(id: Str) compensate close(id) {BODY}",
        "service T { idempotent(key: nope) fn m(id: Str) }",
        "service T { idempotent(key: id) fn m(id: Float) }",
        "service T { idempotent fn m() }",
        "service T { validated fn m() -> Int }",
        "service T { emission validated fn m() }",
        "service T { emission retry 2 fn m() -> Int }",
        "service T { emission validated retry 0 fn m() -> Int }",
        "service T { emission[] fn m() }",
        "service T { timeout 0s fn m() }",
        f"extern acquire fn e() -> File {BODY}",
        f"extern emission[ui.text] fn e() {BODY}",
        f"extern pure fn e() -> File undo close(result) {BODY}",
        "component D { config { row: List[Row] } }",
        f"extern pure[bank.wire] fn e() {BODY} component D {{ let a = e() }}",
        LOCK + "component D { let f = effect lock() undo free(None, true) }",
        "fn f() { let file = open() }",
        "fn f() { wire() } component D { let a = f() }",
        "fn f() { emit wire() }",
    ],
    "G5": [f"extern acquire fn e() undo wire() {BODY}"],
    "G6": [
        "type Point = Int",
        "type Int = Str",
        "fn close() { }",
        "component C { }",
        "component C v1 { }",
        "type T = A | A",
        "service T { fn m() fn m() }",
        "fn f(a: Int, a: Int) { }",
        "fn f(a: Int) { a = 1 }",
        "fn f() { break }",
    ],
    "G7": [
        (
            f"extern emission fn e(f: File) {BODY} component D requires s: S {{"
            " let f = effect open() undo close(f) emit s.send(1) compensate e(f) }"
        )
    ],
    "G8": [f"extern fn e() {BODY}"],
    "A8": ['fn f() { fail "no" }'],
    "T1": [
        "fn f() -> Int { }",
        "fn f(b: Bool) -> Int { if (b) { return 1 } }",
        "fn f() -> Int { return }",
        "fn f(a: Int = 1, b: Int) { }",
        "fn f() { var xs = [] xs = xs.push(1) xs = xs.push(true) }",
        "fn f() { var xs = [] xs = xs.push(xs) }",
        "fn f() -> Int { let a = try 1.checked_add(1) return a }",
        "fn f() -> Result[Int, Int] { let a = try 1.checked_add(1) return Ok(a) }",
        "component D -> Int { }",
        'component D { config { n: Int = "1" } }',
        "component D { config { n: Int = None } }",
        "type T = Dot | Line fn f() { let a = Dot }",
    ],
    "SYNTAX": [
        "component D version2 { }",
        "component D { config { n: Int = 1 + 1 } }",
        "service T { deferred fn m() }",
        "extern pure fn e()",
    ],
}


def _cases(table):
    return [(code, text) for code, texts in table.items() for text in texts]


@pytest.mark.parametrize(("code", "steps"), _cases(BAD_STEPS))
def test_a_bad_step_gives_one_error_on_its_line(code, steps):
    (error,) = errors(saga(steps))

    assert (error.code, error.span.line) == (code, 21)
    assert error.help


@pytest.mark.parametrize(("code", "declaration"), _cases(BAD_DECLARATIONS))
def test_a_bad_declaration_gives_one_error_even_if_unused(code, declaration):
    (error,) = errors(saga("", declaration))

    assert error.code == code
    assert error.help


@pytest.mark.parametrize(
    "steps",
    [
        'effect s.put("k", s.take("a")) undo s.put("k/undo", 0)',
        'effect s.take("a") undo s.put("k", s.take("a"))',
        "let id = effect emit s.send(1) undo s.give(id)",
        'effect { var a = "" if (true) { a += "b" } s.take(a) } undo s.give("")',
        'verified effect await s.slow() undo s.give("a") await emit s.later()',
        'emit s.send(1) compensate s.give("a")',
        'let r = attempt emit s.send(1) compensate s.back(r) let e = r == Err("no")',
        OK + "emit wire() with ok emit s.scoped() compensate wire() with ok",
        'let ok = await approval["bank.*"] emit wire() with ok',
        f"if (true) {{ {OK} }} else {{ {OK} }}",
        f"if (true) {{ {OK} return }} {OK}",
        "parallel { let a = s.count() branch { let b = 2 } } emit s.send(a + b)",
        "if (true) { let a = 1 } let a = 2",
        "fail config.n",
        "let _ = s.count() let _ = s.count()",
    ],
)
def test_a_legal_saga_has_no_errors(steps):
    assert errors(saga(steps)) == []


def test_all_errors_come_in_one_run_in_source_order():
    found = errors(saga('emit s.send("1")\nemit s.sned(nope)', "fn f() -> Int { }"))

    assert [(each.span.line, each.code) for each in found] == [
        (19, "T1"),
        (21, "T1"),
        (22, "A6"),
        (22, "G1"),
    ]


@pytest.mark.parametrize(
    ("steps", "hint"),
    [
        ("let total = 1 emit s.send(totl)", "`total`"),
        ("emit s.sned(1)", "`send`"),
        ("emit s.send(config.shap)", "`shape`"),
        ("emit s.send(n)", "`config.n`"),
        ("let a = config.s.startswith(config.s)", "`startsWith`"),
    ],
)
def test_a_near_miss_names_what_was_meant(steps, hint):
    (error,) = errors(saga(steps))

    assert error.help == f"did you mean {hint}?"


@pytest.mark.parametrize(
    ("steps", "lines"),
    [
        ("emit s.send(1)\nemit s.send(2)", [21]),
        ('emit s.send(1)\nif (config.n > 0) fail "no"', [21]),
        ("emit s.send(1)\npivot emit s.send(2)", [21]),
        ("for (x of config.xs) {\nemit s.send(x) }", [22]),
        ("parallel { emit s.send(1)\nemit s.send(2) }", [21, 22]),
        ("emit s.send(1)\ncommit emit s.send(2) emit s.send(3)", []),
        ("emit s.send(1)\nattempt emit s.send(2)", []),
        ("if (true) { emit s.send(1) return }\nemit s.send(2)", []),
        ('emit s.send(1) compensate s.back("a")\nemit s.send(2)', []),
    ],
)
def test_an_emission_that_an_abort_could_strand_is_warned_of(steps, lines):
    found = diagnostics(saga(steps))

    assert [(each.code, each.span.line) for each in found] == [
        ("irreversible", line) for line in lines
    ]


@pytest.mark.parametrize(
    "declaration",
    [
        LOCK + "component D { let f = effect lock() undo free(f, false) }",
        "type Maybe[T] = No | Just(T) fn f() -> Maybe[Int] { return Just(1) }",
        (
            "service K { emission idempotent(key: n) fn put(n: Int) fn id() -> Int } "
            "component D requires k: K { emit k.put(k.id()) compensate k.put(k.id()) }"
        ),
    ],
)
def test_a_legal_declaration_has_no_errors(declaration):
    assert errors(saga("", declaration)) == []


def test_a_value_that_a_function_drops_is_warned_of():
    (warning,) = diagnostics(saga("", "fn f() { var xs = [1] xs.push(2) }"))

    assert (warning.code, warning.span.text) == ("unused", "xs.push(2)")
