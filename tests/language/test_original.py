"""Where the original language has a rule, revl keeps it or says that it cannot."""

import pytest

from tests.language.support import BODY, errors, refusals, saga
from tests.support.cli import revl as cli


@pytest.fixture
def check(tmp_path):
    def run(text, *args):
        (tmp_path / "a.revl").write_text(text)
        return cli("check", tmp_path / "a.revl", *args)

    return run


@pytest.mark.parametrize("ceiling", ["calls=1", 'to="a", size=2', "time=3"])
@pytest.mark.parametrize(
    "declaration",
    [
        "service T { emission[b(%s)] fn f() } component X requires t: T { emit t.f() }",
        "extern emission[a, b(%s)] fn f() " + BODY + " component X { emit f() }",
    ],
)
def test_a_ceiling_is_refused_rather_than_dropped(declaration, ceiling):
    (refusal,) = refusals(saga("", declaration % ceiling))

    assert refusal.construct == "capability ceiling"
    assert refusals(saga("", declaration % 'to="a"')) == ()


@pytest.mark.parametrize(
    ("type_", "path", "help"),
    [
        ("(Int) -> Int", "deep.inner.part", "pass a variant"),
        ("List[Any]", "deep.inner.part", "use a record"),
        ("Ticket?", "deep.inner.part", "declare it"),
    ],
)
def test_config_that_is_not_data_is_named_down_to_its_field(type_, path, help):
    types = f"type A = {{ n: Int, inner: B }} type B = {{ part: {type_} }}"

    (error,) = errors(types + " component X { config { deep: List[A] } }")

    assert f"`{path}`" in error.message
    assert error.help.startswith(help)


@pytest.mark.parametrize(
    ("extern", "sees"),
    [
        ("emission fn e() -> File compensate close(result)", "neither"),
        ("emission fn e(f: File) compensate close(f)", "neither"),
        ("acquire fn e(f: File) undo close(f)", "only `result`"),
        ("witnessed fn e(f: File) -> Result[Int, Str] undo close(f)", "only `result`"),
    ],
)
def test_a_declared_inverse_is_told_what_it_sees(extern, sees):
    (error,) = errors(saga("", f"extern {extern} {BODY}"))

    assert error.rule == "declared-inverse"
    assert sees in error.why[0]


@pytest.mark.parametrize(
    ("verb", "inverse", "is_legal"),
    [
        ("click", "compensate back()", False),
        ("click", "", True),
        ("text", "compensate back()", True),
        ("text", "", False),
    ],
)
def test_a_click_has_no_compensation_and_text_needs_one(verb, inverse, is_legal):
    back = f"extern emission fn back() {BODY}"

    found = errors(
        saga("", f"{back} extern emission[ui.{verb}] fn e() {inverse} {BODY}")
    )

    assert [error.code for error in found] == ([] if is_legal else ["G4"])


def test_a_declared_undo_fixes_only_the_callee_and_the_place_of_result():
    externs = f"""
        extern pure fn free(first: File, second: File?, why: Str) {BODY}
        extern acquire fn lock() -> File undo free(result, None, "done") {BODY}"""
    steps = "let g = effect open() undo close(g) let f = effect lock() undo free(%s)"

    assert errors(saga(steps % "f, g, config.s", externs)) == []
    assert [e.rule for e in errors(saga(steps % 'g, f, "done"', externs))] == [
        "wrong-inverse"
    ]


@pytest.mark.parametrize(
    ("steps", "rule"),
    [
        ("let m = effect Map.new()", "missing-undo"),
        ("effect nothing()", "missing-undo"),
        ("emit pay()", "missing-approval"),
        ("emit s.send(1) compensate pay()", "missing-approval"),
    ],
)
def test_a_step_that_no_target_maps_still_obeys_the_rules(steps, rule):
    functions = f"""extern emission fn log() {BODY}
        fn nothing() {{ }} fn inner() {{ log() wire() }} fn pay() {{ inner() }}"""

    assert [error.rule for error in errors(saga(steps, functions))] == [rule]


def test_check_passes_a_library_and_finds_its_errors(check):
    library = "pub fn twice(n: Int) -> Int { return n * %s }"

    assert check(library % "2").out.endswith("no errors in its declarations\n")
    assert check(library % "2", "--target", "temporal-py").status == 0
    assert check(library % '"2"').status == 1


def test_check_fails_on_what_no_target_maps(check):
    source = "component Good { } component Timer { every 1s { } }"

    assert "no target can map `every`" in check(source).err
    assert check(source).status == 1
    assert check(source, "--component", "Good").status == 0


def test_check_names_what_it_did_not_read(check):
    call = check('component A { }\ntest "t" { nonsense }\nfn f() { let g = x => nope }')

    assert call.status == 0
    assert call.out.endswith("`test` on line 2, `lambda` on line 3\n")
