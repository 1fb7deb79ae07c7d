"""Which steps run inside the workflow's worker."""

import pytest

from tests.flow.sagas import flow_of

F = "emit s.put(1) compensate s.drop(1)\n"
K = "emit s.add(1) compensate s.cut(1)\n"
EACH = "emit s.put(x) compensate s.drop({})\n"


def groups(body, dispatch="auto"):
    """Each as its steps, after `^` if it opens the run and `*` if it is a loop."""
    return [
        "^" * group.opens_run
        + "*" * bool(group.loop)
        + ",".join(str(action.ordinal) for action in group.actions)
        for group in flow_of(body, dispatch).groups
    ]


@pytest.mark.parametrize(
    ("dispatch", "expected"),
    [("queue", []), ("auto", ["^1,2"]), ("local", ["^1,2,3,4"])],
)
def test_fenced_steps_are_local_by_default_and_keyed_ones_on_request(
    dispatch, expected
):
    assert groups(F + F + K + K, dispatch) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"let a = uuid() on abort s.drop(0) {F}", ["^2"]),
        (f"let a = now() {F}", []),
        (f"let a = now() {F}{F}", ["1,2"]),
        (f"emit s.put(now()) compensate s.drop(1) {F}", ["1,2"]),
        (f"{F} emit s.put(now()) compensate s.drop(1) {F}", ["^1", "2,3"]),
        (f"sleep 1s {F}{F}", ["2,3"]),
        (f"if (config.n > 0) {{ {F}{F} }}", ["1,2"]),
        (
            (
                "let a = emit s.put(1) compensate s.drop(1) "
                "emit s.put(2) compensate s.drop(a)"
            ),
            ["^1"],
        ),
        ("commit emit s.put(1) emit s.put(2)", ["1,2"]),
        (F * 52, ["^" + ",".join(map(str, range(1, 51))), "51,52"]),
    ],
)
def test_a_group_starts_where_a_rerun_could_differ(body, expected):
    assert groups(body) == expected


@pytest.mark.parametrize(
    ("step", "because"),
    [
        ("emit s.put(1)", "it has no inverse"),
        ("pivot emit s.put(1)", "depends on how it ends"),
        ("let a = emit s.put(1) compensate s.drop(a)", "needs its result"),
        ("emit s.put(s.look(1)) compensate s.drop(1)", "hold a read"),
        (f"{F} lookup s.find(1)", "it has a lookup"),
        ("emit s.slow(1) compensate s.drop(1)", "over 30 minutes"),
        ("emit s.put(1) compensate s.recall(1)", "may not be repeated"),
        (K, "is not fenced"),
    ],
)
def test_a_step_that_is_not_local_has_a_reason(step, because):
    facts = flow_of(step)

    assert not facts.groups
    assert because in facts.not_local_because(facts.component.actions[0])


@pytest.mark.parametrize("loop", ["for", "parallel for"])
@pytest.mark.parametrize(
    ("body", "is_grouped"),
    [
        (EACH.format("x"), True),
        (EACH.format("x + config.n"), True),
        (f"let y = same(x) {EACH.format('y')}", True),
        (f"let y = x + 1 {EACH.format('x')}", True),
        (f"let y = x + 1 {EACH.format('y')}", False),
        (f"var y = x y = 2 {EACH.format('y')}", False),
        (f"let y = {EACH.format('x')} {EACH.format('y')}", False),
        (f"let y = now() {EACH.format('x')}", False),
        (f"let y = s.look(x) {EACH.format('x')}", False),
        (f"if (x > 0) continue\n{EACH.format('x')}", False),
        (f"if (x > 0) {{ {EACH.format('x')} }}", False),
        (f"{EACH.format('x')} sleep 1s", False),
        (K, False),
    ],
)
def test_a_loop_is_grouped_if_its_inverses_are_known_ahead(loop, body, is_grouped):
    found = groups(f"{loop} (x of config.xs) {{ {body} }}", "local")

    assert found == ["^*1"] * is_grouped


def test_a_grouped_loop_lists_the_lets_that_its_inverses_need():
    body = f"let a = x let unused = x let b = same(a) {EACH.format('b')}"

    [group] = flow_of(f"for (x of config.xs) {{ {body} }}").groups

    assert [each.binding.name for each in group.lets] == ["a", "b"]


def test_a_loop_whose_inverse_needs_a_var_that_it_changes_is_not_grouped():
    loop = f"for (x of config.xs) {{ {EACH.format('last')} last = x }}"

    assert groups(f"var last = 0 {loop}") == []
