import pytest

import revl
from revl.diff import Verdict, diff, judge_option
from tests.diff import rental
from tests.diff.edits import EDITS, ORIGINAL
from tests.properties import batches

HOST = """
service Host {
  fn look(n: Int) -> Int
  emission fn send(n: Int) -> Int
  emission fn recall(n: Int)
}
"""


def compare(old, new, **options):
    return diff(revl.compile_source(old), revl.compile_source(new), options)


def edited(source, old, new, **options):
    assert old in source
    return compare(source, source.replace(old, new), **options)


def saga(body, *declarations):
    config = "config { a: Int, b: Int, xs: List[Int] }"
    component = f"component S requires host: Host {{ {config}\n{body}\n}}"
    return "\n".join([HOST, *declarations, component])


@pytest.mark.parametrize("edit", EDITS + rental.EDITS, ids=lambda edit: edit.name)
def test_each_kind_of_edit_gets_its_verdict(edit):
    old, new = revl.compile_source(edit.original), revl.compile_source(edit.source)
    only = ["Rental"] if edit in rental.EDITS else []
    assert diff(old, new, components=only).verdict is edit.verdict


def test_generated_programs_are_safe_under_renaming_and_unsafe_when_exchanged():
    cases = batches.saga_cases(15) + batches.expression_cases(0)
    cases = list({case.source: case for case in cases}.values())
    source = batches.source_of(cases)
    renamed = source.replace("lambda", "other").replace("\n", " // moved\n\n")
    assert compare(source, renamed).verdict is Verdict.SAFE

    exchanged = compare(source, batches.source_of([*cases[1:], cases[0]]))
    assert Verdict.SAFE not in {each.verdict for each in exchanged.components}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param(
            "let t = config.xs[0]; emit host.send(1)",
            "emit host.send(1); let t = config.xs[0]",
            id="a fault moves past a call",
        ),
        pytest.param(
            "emit host.send(config.a > 0 ? config.xs[0] : 1)",
            "let t = config.xs[0]; emit host.send(config.a > 0 ? t : 1)",
            id="a fault leaves its condition",
        ),
        pytest.param(
            "emit host.send(config.a > 0 ? host.look(1) : 1)",
            "emit host.send(config.b > 0 ? host.look(1) : 1)",
            id="an argument decides whether a read is made",
        ),
        pytest.param(
            "let t = config.a > 0 && host.look(1) > 0",
            "let t = config.a > 0 || host.look(1) > 0",
            id="an operator decides whether a read is made",
        ),
        pytest.param(
            'let p = host.look(1); let q = host.look(1); if (p > 0) fail "no"',
            'let q = host.look(1); let p = host.look(1); if (p > 0) fail "no"',
            id="a condition tests another reply of the same call",
        ),
        pytest.param(
            'for (i of config.xs) { for (j of config.xs) { if (i > 0) fail "no" } }',
            'for (j of config.xs) { for (i of config.xs) { if (i > 0) fail "no" } }',
            id="a condition tests another loop's item",
        ),
        pytest.param(
            "for (i of config.xs) { emit host.send(1) } emit host.send(1)",
            "for (i of config.xs) { emit host.send(1); emit host.send(1) }",
            id="a step moves into a loop",
        ),
        pytest.param(
            "let z = for (i of config.xs) { yield [i] } for (y of z[0]) { sleep 1s }",
            "let z = for (i of config.xs) { yield [i,i] } for (y of z[0]) { sleep 1s }",
            id="a yield feeds a loop",
        ),
    ],
)
def test_pure_code_that_can_change_which_calls_are_made_breaks_replay(old, new):
    assert compare(saga(old), saga(new)).verdict is Verdict.BREAKS


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a: Int, b: Int", "b: Int, a: Int"),
        ("low = low + x", "high = low + x"),
        ("break", "continue"),
        ("if (x > b) { break } low = low + x", "low = low + x; if (x > b) { break }"),
        ("return low", "return high"),
    ],
)
def test_any_change_to_a_function_behind_a_condition_breaks_replay(old, new):
    function = """fn f(a: Int, b: Int, xs: List[Int]) -> Int {
      var low = a; var high = a
      for (x of xs) { if (x > b) { break } low = low + x }
      return low
    }"""
    source = saga('if (f(config.a, config.b, config.xs) > 0) fail "no"', function)
    assert edited(source, old, new).verdict is Verdict.BREAKS


def test_unused_arithmetic_is_not_safe_because_it_can_overflow():
    result = edited(saga("sleep 1s"), "sleep", "let t = config.a * config.b; sleep")
    [change] = result.components[0].changes
    assert change.message == "arithmetic before `sleep` overflows on other values"


def test_an_unused_call_of_a_function_that_cannot_fault_is_safe():
    source = saga("sleep 1s", "fn same(n: Int) -> Int { return n }")
    result = edited(source, "sleep", "let t = same(config.a); sleep")
    assert result.verdict is Verdict.SAFE


def test_moving_a_binding_that_on_compensated_sees_is_not_safe():
    handler = "on compensated -> Int? { return t }"
    old = saga(f"let t = 1; emit host.send(1); {handler}")
    new = saga(f"emit host.send(1); let t = 1; {handler}")
    assert compare(old, new).verdict is Verdict.SILENT


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("return a", "return b", Verdict.SILENT),
        ("a: Int, b: Int", "b: Int, a: Int", Verdict.SILENT),
        ("= @py", "= @ts { return a } = @py", Verdict.SILENT),
        ("{ return a }", "{\n    return a\n  }", Verdict.SAFE),
        ("validated", "validated retry 2", Verdict.BREAKS),
    ],
)
def test_an_extern_is_judged_by_its_bodies_and_its_reasks(old, new, verdict):
    extern = (
        "extern emission validated fn bill(a: Int, b: Int) -> Int = @py { return a }"
    )
    assert edited(saga("emit bill(1, 2)", extern), old, new).verdict is verdict


@pytest.mark.parametrize(
    ("old", "new", "as_input", "as_reply"),
    [
        ("A | B", "B | A", Verdict.SAFE, Verdict.SAFE),
        ("A | B", "A | B | C", Verdict.SILENT, Verdict.SILENT),
        ("A | B | C", "A | B", Verdict.BREAKS, Verdict.BREAKS),
        ("A | B", "A | B(Int)", Verdict.BREAKS, Verdict.BREAKS),
        ("{ x: Int, y: Int }", "{ x: Int }", Verdict.BREAKS, Verdict.SILENT),
        ("List[Int]", "List[Int?]", Verdict.SILENT, Verdict.SILENT),
        ("List[Int?]", "List[Int]", Verdict.BREAKS, Verdict.BREAKS),
        ("List[Int]", "List[Float]", Verdict.BREAKS, Verdict.BREAKS),
        ("List[Int]", "Map[Str, Int]", Verdict.BREAKS, Verdict.BREAKS),
    ],
)
def test_a_type_is_judged_by_whether_recorded_values_fit(old, new, as_input, as_reply):
    source = f"""type T = {old}
      service Host {{ emission fn get() -> T }}
      component Input {{ config {{ value: T }} sleep 1s }}
      component Reply requires host: Host {{ emit host.get() }}"""
    result = edited(source, old, new)
    assert [each.verdict for each in result.components] == [as_input, as_reply]


def test_a_changed_local_group_matters_unless_dispatch_is_known_to_be_queue():
    second = "effect stock.reserve(config.second)"
    edit = (ORIGINAL, second, f"let unused = 1; {second}")
    assert edited(*edit).verdict is Verdict.BREAKS
    assert edited(*edit, dispatch="local").verdict is Verdict.BREAKS
    assert edited(*edit, dispatch="queue").verdict is Verdict.SAFE


def test_a_silent_change_that_would_break_a_local_group_says_so():
    edit = (ORIGINAL, "idempotent(key: sku) fn release", "fn release")
    unknown, queue, local = (
        edited(*edit, **options).components[1]
        for options in ({}, {"dispatch": "queue"}, {"dispatch": "local"})
    )
    assert (unknown.verdict, local.verdict) == (Verdict.SILENT, Verdict.BREAKS)
    assert "with `dispatch=local`" in unknown.note
    assert (queue.verdict, queue.note) == (Verdict.SILENT, None)


def test_an_arm_that_is_never_reached_renumbers_no_step():
    body = "match Some(config.a) { _ => { } } emit host.send(1)"
    result = edited(saga(body), "{ } }", "{ } None => { emit host.send(2) } }")
    assert result.verdict is Verdict.SAFE


def test_a_version_may_take_over_from_a_component_with_its_full_name():
    old, new = "component S_v2 { sleep 1s }", "component S v2 { sleep 2s }"
    assert "`component S v3`" in compare(old, new).components[0].remedy


def test_an_edit_to_a_function_is_shown_at_the_function():
    result = edited(ORIGINAL, "score > 0.8", "score > 0.9")
    [change] = result.components[0].changes
    assert "0.8" in change.old.text and "0.9" in change.new.text
    assert "the `if` (saga.revl:49)" in change.message


def test_an_added_step_is_the_only_change_reported():
    source = saga("let n = emit host.send(1)\nemit host.send(n)")
    result = edited(source, "let n", "emit host.recall(0)\nlet n")
    assert [c.message for c in result.components[0].changes] == ["`host.recall` is new"]


def test_a_change_in_a_callee_shows_its_line_and_the_run():
    result = edited(rental.SOURCE, "sleep 1ms", "sleep 2ms")

    [change] = result.components[1].changes
    assert change.message.startswith("`sleep` in `Prepare`, run at saga.revl:34 waits")
    assert change.new.line == 24


def test_a_policy_is_compared_whole_and_only_where_it_is_used():
    result = edited(rental.SOURCE, " retry for 2h", "")

    assert [len(each.changes) for each in result.components] == [0, 1]
    assert "from a window of 2h to a window of 20m" in result.as_text()


def test_the_message_of_a_fail_decides_what_follows_an_attempt_run():
    caller = """let tried = attempt run Inner {}
      match tried { Err(why) => { if (why == "full") emit host.send(1) } _ => { } }"""
    inner = 'component Inner { fail "full" }'

    def verdict(body):
        return edited(saga(body, inner), 'fail "full"', 'fail "no"').verdict

    assert (verdict(caller), verdict("run Inner {}")) == (
        Verdict.BREAKS,
        Verdict.SILENT,
    )


def test_on_compensated_sees_each_assignment_of_a_var():
    body = """var stage = 0  emit host.send(1)  stage = 1  emit host.send(2)
      on compensated -> Int? { return stage }"""

    assert edited(saga(body), "stage = 1", "stage = 2").verdict is Verdict.SILENT
    moved = edited(
        saga(body), "emit host.send(1)  stage = 1", "stage = 1 emit host.send(1)"
    )
    assert moved.verdict is Verdict.SILENT


def test_a_scope_is_part_of_a_history():
    source = """extern pure fn unsave(n: Int) = @py { pass }
      extern witnessed fn save() -> Result[Int, Str] undo unsave(result) = @py { pass }
      component S { effect save() }"""

    assert edited(source, "witnessed", "witnessed[fs]").verdict is Verdict.BREAKS


@pytest.mark.parametrize(
    ("source", "dispatch", "verdict"),
    [
        (ORIGINAL, "queue", Verdict.SAFE),
        (ORIGINAL, "local", Verdict.BREAKS),
        (rental.SOURCE, "queue", Verdict.BREAKS),
    ],
    ids=["nothing fenced", "keyed steps", "fenced steps"],
)
def test_another_dispatch_breaks_replay_if_it_moves_a_call(source, dispatch, verdict):
    options = revl.load_target("temporal-py").options
    old, new = options({}), options({"dispatch": dispatch})

    assert judge_option("dispatch", old, new, revl.compile_source(source)) is verdict


@pytest.mark.parametrize("step", ["on abort s.a({})", "emit s.a({}) compensate none"])
def test_of_several_like_steps_the_one_that_was_removed_is_named(step):
    steps = "".join(f"{step.format(n)} sleep 1s\n" for n in (1, 2, 3))
    head = "service S { emission fn a(n: Int) }\ncomponent C requires s: S {\n"
    old = head + steps + "}"
    new = old.replace(step.format(1), "").replace(step.format(3), "")

    (judged,) = compare(old, new).components

    assert [change.old.line for change in judged.changes] == [3, 5]
