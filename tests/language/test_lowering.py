"""What the checker derives: inferred types, and the order that write-ahead needs."""

import pytest

import revl
from revl import ir
from tests.language.support import diagnostics, saga


def body(steps, declarations=""):
    return revl.compile_source(saga(steps, declarations)).components[0].body


@pytest.mark.parametrize(
    ("statements", "type_"),
    [
        ("var a = [] a = a.push(1)", "List[Int]"),
        ('var a = Map.empty() a = a.set("k", [2.5])', "Map[Str, List[Float]]"),
        ("var a = None a = 1", "Opt[Int]"),
        ("var a = None a = Some(true)", "Opt[Bool]"),
        ("var a = Ok(1) a = Err(false)", "Result[Int, Bool]"),
        ("var a = { xs: [] } a = { xs: [Dot] }", "{ xs: List[Shape] }"),
        ("var a = [] for (x of a) { let y = x + 1 } a = [1]", "List[Int]"),
        (
            "var a = [] var b = [] for (x of b) { a = a.push(x + 1) } b = [1]",
            "List[Int]",
        ),
        (
            "var a = [] var b = [] for (p of b) { a = [p.x] } b = [{ x: true }]",
            "List[Bool]",
        ),
        (
            "var a = [] for (r of a) { for (x of r) { let y = !x } } a = [[true]]",
            "List[List[Bool]]",
        ),
        ("let a = [1, 2.5]", "List[Float]"),
        ("let a = [None, 1]", "List[Opt[Int]]"),
        ("let a = [[], [1]]", "List[List[Int]]"),
        ("let a = true ? Ok(1) : Err(true)", "Result[Int, Bool]"),
        ("let a = Some(1) ?? 2.5", "Float"),
        ("let a = Some(1) ?? None", "Opt[Int]"),
        ('let a = Some("x")?.to_int()', "Opt[Int]"),
        ("let a = 4 / 2", "Float"),
    ],
)
def test_a_type_is_taken_from_use(statements, type_):
    (call,) = body("let unit = f()", f"fn f() {{ {statements} }}")

    assert ir.type_name(call.value.function.body[0].binding.type) == type_


def test_an_inverse_that_needs_the_result_has_its_other_arguments_evaluated_first():
    read, total, step = body(
        "let n = emit pay(s.count()) compensate refund(n, config.n * 2, config.s)",
        "extern emission fn pay(cents: Int) -> Int = @py { pass } "
        "extern emission fn refund(id: Int, cents: Int, why: Str) = @py { pass }",
    )

    assert (read.value.span.text, total.value.span.text) == (
        "s.count()",
        "config.n * 2",
    )
    assert ir.names_used(step.forward) == {read.binding}
    assert step.inverse.result is step.binding
    assert not ir.can_fault(step.inverse)


def test_ordinals_follow_evaluation_and_skip_pure_code():
    steps = body('let a = 1 effect s.take("a") undo s.put("a", s.count()) sleep 1s')

    numbered = sorted(
        (node.ordinal, node.construct)
        for node in ir.walk(*steps)
        if hasattr(node, "ordinal")
    )
    assert numbered == [(1, "read"), (2, "effect"), (3, "sleep")]


def test_a_declared_compensation_applies_unless_the_step_gives_its_own():
    declared, replaced, pivot = body(
        'emit pay() emit pay() compensate s.back("own") pivot emit pay()',
        "extern emission fn refund() = @py { pass } "
        "extern emission fn pay() compensate refund() = @py { pass }",
    )

    assert declared.inverse.call.crossing.name == "refund"
    assert replaced.inverse.call.crossing.name == "s.back"
    assert pivot.inverse is None


def test_a_step_that_is_never_reached_is_left_out_with_a_warning():
    steps = 'fail "no"\nemit s.send(1)'

    assert [step.construct for step in body(steps)] == ["fail"]
    assert [(w.code, w.span.line) for w in diagnostics(saga(steps))] == [
        ("unreachable", 22)
    ]
