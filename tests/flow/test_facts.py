"""Step ids, what is owed, and what a later abort would strand."""

import pytest

from revl import flow, ir
from tests.flow.sagas import flow_of

SEND = "emit s.send(1)"


def owed(facts):
    return {
        f"{owner.label(step)}:{role}": owner.policy(call).owed
        for owner, step in facts.all_steps()
        for role, call in flow.calls_of(step)
    }


def test_inverses_lookups_pivots_and_calls_after_a_commit_are_owed():
    facts = flow_of("""
        on abort s.recall(0)
        emit s.send(s.look(1)) compensate s.recall(1) lookup s.find(1)
        pivot emit s.send(2)
        emit s.send(s.look(3))
        attempt emit s.send(4)
    """)

    assert [call for call, is_owed in owed(facts).items() if not is_owed] == [
        "2:read",
        "3:do",
        "7:do",
    ]
    assert len(owed(facts)) == 9


def test_a_callers_commit_reaches_a_callee_through_a_plain_run_alone():
    body = "run Inner {} commit run Inner {} let r = attempt run Inner {}"

    assert owed(flow_of(body, callee=f"{SEND} commit {SEND}")) == {
        "1/1:do": False,
        "2/1:do": True,
        "3/1:do": False,
        "1/2:do": True,
        "2/2:do": True,
        "3/2:do": True,
    }


def test_a_step_id_leads_back_to_its_step_and_place():
    facts = flow_of("for (x of config.xs) { run Inner {} }", callee=f"sleep 1s {SEND}")

    owner, step = facts.find("1.4/2")

    assert (owner.label(step), owner.place(step)) == ("1/2", "c.revl:17 > c.revl:15")
    assert [facts.find(each) for each in ("2", "1/3", "1/2/1", "x", "")] == [None] * 5


@pytest.mark.parametrize(
    ("body", "has_path"),
    [
        ("let y = x", False),
        ("let y = run_id()", False),
        ("let y = uuid()", True),
        ("sleep 1s", True),
    ],
)
def test_a_loop_has_a_path_only_if_something_in_it_needs_one(body, has_path):
    facts = flow_of(f"for (x of config.xs) {{ {body} }}")

    assert facts.has_path(facts.component.every(ir.For)[0]) == has_path


@pytest.mark.parametrize(
    ("body", "is_stranded"),
    [
        (SEND, False),
        (f"{SEND} let z = config.xs[0]", True),
        (f"{SEND} let z = first(config.xs)", True),
        (f"{SEND} let z = same(1)", False),
        (f"{SEND} let z = range(3)", False),
        (f"{SEND} let z = range(config.n)", True),
        (f"{SEND} let z = s.look(1)", True),
        (f"{SEND} sleep 1s", True),
        (f"{SEND} attempt emit s.send(2)", False),
        (f"{SEND} compensate none sleep 1s", False),
        (f"{SEND} commit sleep 1s", False),
        (f"{SEND} pivot emit s.send(2)", True),
        (f"if (config.n > 0) {{ {SEND} return }} sleep 1s", False),
        (f"for (x of config.xs) {{ {SEND} }}", True),
        (f"for (x of config.xs) {{ {SEND} break }}", False),
        (f"for (x of config.xs) {{ {SEND} break }} sleep 1s", True),
        (f"parallel {{ {SEND} sleep 1s }}", True),
        ("run Inner {}", False),
        ("run Inner {} sleep 1s", True),
        (f"{SEND} run Inner {{}}", True),
    ],
)
def test_an_emission_is_stranded_if_anything_after_it_can_abort(body, is_stranded):
    assert bool(flow_of(body, callee=SEND).stranded) == is_stranded


def test_a_result_that_only_its_own_inverse_needs_is_not_live():
    facts = flow_of("""
        let a = emit s.send(1) compensate s.recall(a)
        let b = emit s.send(2) compensate s.recall(b)
        emit s.send(b)
    """)
    a, b, _ = facts.component.actions

    assert [facts.liveness.uses[each.binding] for each in (a, b)] == [0, 1]
