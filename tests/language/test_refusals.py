"""What no target can map compiles, and is then refused by name and line."""

import pytest

from tests.language.support import BODY, errors, refusals, saga

STEPS = {
    'let w = effect spawn C with { n: 1 } as "w" undo w.dispose()': "spawn",
    'let l = effect lease net.out(host="a") ttl 10m uses 3 undo l.revoke()': "lease",
    'let h = effect shared s.take("a") undo s.give("a")': "shared",
    "provide k { fn m(a) = a  async fn n(a) { return a } }": "provide",
    'isolate s in realms("a", "b") strategy(first)': "isolate",
    "intercept s with { retries: 3 }": "intercept",
    "handoff s: Map[Str, Int]": "handoff",
    "route model on action { origin -> role }": "route model",
    "every 30s { emit s.send(1) }": "every",
    "every x in feed { emit s.send(x) }": "every",
    "after 5m { emit s.send(1) }": "after",
    "on Paid as e in feed { emit s.send(1) }": "on",
    "let f = subscribe merge(a, b).map(x => x) buffer 3 undo f.close()": "subscribe",
    'emit s.send(1) acting { verb: "x" }': "acting",
    'await Job.run("x")': "await",
    "let m = effect Map.new() undo m.drop()": "host object",
    'emit s.send(hole[Int] "later")': "hole",
    'emit s.back(asset "logo.txt")': "asset",
    'emit s.back(endorse[web](config.s, reason = "ok"))': "endorse",
    "let f = x => x": "lambda",
    "let f = (x: Int, y: Int): Int => x + y": "lambda",
    "let ys = config.xs.map(x => x)": "lambda",
    "let a = config.n.to_int32()": "Int32",
    "let a: Any = 1": "Any",
    "let a = Some(config.o)": "nested Opt",
    "let row = emit s.row() let id = row.id": "field of an opaque value",
    'effect s.take("a") undo 0': "step without a crossing",
    "for (x of [1]) { let ok = await approval[x] }": "approval in a loop or parallel",
    "parallel { let ok = await approval[x] }": "approval in a loop or parallel",
}

DECLARATIONS = {
    f"extern witnessed[a, b] fn f() -> Result[File, Str] undo close(result) {BODY}": (
        "effect f()",
        "witnessed with several scopes",
    ),
    f"extern local fn f() {BODY}": ("effect f()", "local"),
    f"extern emission deferred fn f() {BODY}": ("emit f()", "deferred"),
    f"extern emission fn|async f() {BODY}": ("emit f()", "fn|async"),
    f"extern pure fn f() -> Int cache external ttl 5m {BODY}": ("let a = f()", "cache"),
    f"extern emission fn f(key: Secret[Str]) {BODY}": ('emit f("k")', "Secret"),
    f"extern emission[a.b] fn f() {BODY} secret token for a.b": ("emit f()", "secret"),
    f"extern pure fn f() -> Bytes {BODY}": ("let a = f()", "Bytes"),
    f"extern pure fn f(x: T) -> T {BODY}": ("let a = f(1)", "generics"),
    'extern pure fn f() = @py file "f.py"': (
        "let a = f()",
        "host body in another file",
    ),
    'extern pure fn f() = @ts ref f from "f.ts"': (
        "let a = f()",
        "host body in another file",
    ),
    f"extern pure fn f() config {{ url: Str }} {BODY}": (
        "let a = f()",
        "extern config without a default",
    ),
    "fn f[T](x: T) -> T { return x }": ("let a = f(1)", "generics"),
    "fn f() -> Int cache pure { return 1 }": ("let a = f()", "cache"),
    "fn f() -> Int { while (true) { return 1 } }": ("let a = f()", "while"),
    "fn f() -> Int { return g() } fn g() -> Int { return f() }": (
        "let a = g()",
        "recursion",
    ),
    "fn f(file: File) { close(file) }": (
        "let file = effect open() undo close(file) let a = f(file)",
        "fn that reaches an extern",
    ),
    "fn f() { g() } fn g() { wire() }": (
        "let ok = await approval[bank.wire] emit f() with ok",
        "fn that reaches an extern",
    ),
    "fn f(o: Int?) -> Int { return match o { None => { return 0 }, Some(n) => n } }": (
        "let a = f(1)",
        "jump or assignment out of an arm",
    ),
    "fn f(o: Int?) -> Int { var n = 0 return match o { _ => { n = 1 n } } }": (
        "let a = f(1)",
        "jump or assignment out of an arm",
    ),
    "type Tree = Leaf | Node(Tree)": ("let a = Leaf", "recursive type"),
}


@pytest.mark.parametrize(("steps", "construct"), STEPS.items())
def test_a_step_is_refused_by_name_and_line(steps, construct):
    found = refusals(saga(steps))

    assert [(each.construct, each.span.line) for each in found] == [(construct, 21)]


@pytest.mark.parametrize(("declaration", "use"), DECLARATIONS.items())
def test_a_declaration_is_refused_only_when_reached(declaration, use):
    steps, construct = use

    assert refusals(saga("", declaration)) == ()
    assert {each.construct for each in refusals(saga(steps, declaration))} == {
        construct
    }


@pytest.mark.parametrize(
    ("component", "construct"),
    [
        ("component D provides k: S { }", "provides"),
        ("component D requires k: S carrying(net.out) { }", "carrying"),
        ("component D requires k: Stream[Int] { }", "Stream"),
        ("component D liveness 30s { }", "liveness"),
        ("boot component D { }", "boot"),
        ('component D { config { dir: Str under "./d" } }', "under"),
        ('component D { config { mode: Str in ["a", "b"] = "a" } }', "in"),
    ],
)
def test_a_header_is_refused_only_in_a_selected_component(component, construct):
    source = saga("", component)

    assert [each.construct for each in refusals(source)] == [construct]
    assert refusals(source, "C") == ()


def test_a_file_may_hold_declarations_that_no_saga_uses():
    others = """
        test "adds" { assert 1 + 1 == 2 }
        lifecycle test "loads" { load C }
        prop test "any" (x: Int) { assert x == x }
        fault test "fails" for C with { n: 1 } { fail at step 1 }
        event Paid(key: id, window: 3) { id: Str }
        capability net.out(host: Str)
        retention Short { days: 3 }
        model role small on_device device gpu memory 4 quant q4 reaches [net.out]
        model council Both { small }
        composition All { C }
        site layer Local for All { }
    """

    assert refusals(saga("emit s.send(1)", others)) == ()


def test_a_refusal_traces_the_way_from_the_component():
    functions = "fn f() -> Int { return g() }\nfn g() -> Int { while (true) { } }"

    (refusal,) = refusals(saga("emit s.send(f())", functions))

    assert refusal.why[:3] == (
        "component `C` (saga.revl:21) reaches it",
        "through the call of `f` (saga.revl:22)",
        "through the call of `g` (saga.revl:19)",
    )


def test_an_error_wins_over_a_refusal():
    assert [each.code for each in errors(saga("every 1s { } emit s.send()"))] == ["T1"]
