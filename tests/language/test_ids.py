"""A component's `id`, and the warnings about keys and locks across runs and callees."""

import pytest

from tests.language.support import diagnostics, errors

SERVICES = """
type Order = { number: Str, note: Str }
service Cards {
  emission idempotent(key: ref) fn charge(ref: Str)
  emission idempotent(key: ref) fn refund(ref: Str)
  emission idempotent(key: step) fn hold(ref: Str)
  emission idempotent(key: step) fn unhold(ref: Str)
  idempotent(key: step) fn create_ref() -> Str
  fn find_ref(name: Str) -> Str
  idempotent(key: step) fn lock(name: Str)
  idempotent(key: step) fn unlock(name: Str)
}
"""


def create_source(body, callee=""):
    config = "config { a: Str, b: Str, order: Order, names: List[Str] }"
    source = f"{SERVICES}component C requires cards: Cards {{ {config}\n{body}\n}}\n"
    if callee:
        header = "component Part requires cards: Cards { config { ref: Str }"
        source += f"{header}\n{callee}\n}}"
    return source


def get_codes(body, callee=""):
    return [each.code for each in diagnostics(create_source(body, callee))]


def charge(key):
    return f"emit cards.charge({key}) compensate cards.refund({key})\n"


@pytest.mark.parametrize(
    "body",
    [
        charge("config.a"),
        charge('"constant"'),
        "let ref = cards.find_ref(config.a)\n" + charge("ref"),
        "let day = now() % 7\n" + charge("`${config.a}/${day}`"),
        f'id config.names.join(",")\nfor (name of config.names) {{ {charge("name")} }}',
        "id config.b\n" + charge("config.a"),
        "id `${config.a}/${config.b}`\n" + charge("config.a"),
        "id config.order.number\n" + charge("config.order.note"),
        f"id config.a\nfor (name of config.names) {{ {charge('name')} }}",
    ],
)
def test_a_key_that_two_runs_can_share_gets_one_warning(body):
    assert get_codes(body) == ["key-shared-by-runs"]


@pytest.mark.parametrize(
    "body",
    [
        "id config.a\n" + charge("config.a"),
        "id `order-${config.a}`\n" + charge("`${config.a}/${config.b}`"),
        "id config.order.number\n" + charge("config.order.number"),
        charge("run_id()"),
        "let ref = uuid()\n" + charge("ref"),
        "let ref = effect cards.create_ref() undo none\n" + charge("ref"),
        "id config.a\nlet ref = cards.find_ref(config.a)\n" + charge("ref"),
        "emit cards.hold(config.a) compensate cards.unhold(config.a)",
    ],
)
def test_a_key_that_is_specific_to_its_run_gets_none(body):
    assert get_codes(body) == []


@pytest.mark.parametrize(
    ("field", "expected"), [("a", []), ("b", ["key-shared-by-runs"])]
)
def test_a_callees_key_is_compared_with_its_callers_id(field, expected):
    body = f"id config.a\nrun Part {{ ref: config.{field} }}"

    assert get_codes(body, charge("config.ref")) == expected


@pytest.mark.parametrize(
    ("body", "callee", "text"),
    [
        ("id config.names", "", "config.names"),
        ("id uuid()", "", "uuid"),
        ("id cards.create_ref()", "", "create_ref"),
        ('let name = "x"\nid name', "", "name"),
        ("id config.a\nid config.b", "", "id"),
        ("if (true) { id config.a }", "", "id"),
        ('run Part { ref: "x" }', "id config.ref", "Part"),
    ],
)
def test_an_id_is_one_pure_str_of_a_top_level_component(body, callee, text):
    [error] = errors(create_source(body, callee))

    assert text in error.span.text


def test_id_is_still_a_legal_name():
    assert get_codes("var id = uuid()\nid = run_id()\n" + charge("id")) == []


LOCK = "effect cards.lock(config.ref) finally cards.unlock(config.ref)\n"
HOLD = "emit cards.hold(config.ref) compensate cards.unhold(config.ref)\n"
LOOP = "for (name of config.names) {{ run Part {{ ref: {} }} {} }}".format


@pytest.mark.parametrize(
    "body", [LOOP("config.a", ""), "run Part { ref: config.a }\n" * 2]
)
def test_taking_a_lock_that_a_returned_callee_still_holds_gets_a_warning(body):
    [warning] = diagnostics(create_source(body, LOCK + HOLD))

    assert warning.code == "lock-still-held"
    assert "end `Part` with `commit`" in warning.help


@pytest.mark.parametrize(
    ("body", "callee"),
    [
        (LOOP("name", ""), LOCK + HOLD),
        (LOOP("config.a", ""), LOCK),
        (LOOP("config.a", ""), HOLD + LOCK),
        (LOOP("config.a", ""), LOCK + HOLD + "commit"),
    ],
)
def test_a_lock_that_differs_or_is_released_on_return_gets_none(body, callee):
    assert get_codes(body, callee) == []
