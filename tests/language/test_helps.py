"""Doing what a help says removes its error."""
# ruff: noqa: E501  (each saga reads best on one line)

import re

import pytest

from revl.check.rules import G4
from revl.syntax.keywords import RESERVED
from tests.language import test_rules, test_saga_forms
from tests.language.support import BODY, FORMS, diagnostics, edited, errors, saga
from tests.support.cli import ROOT

OK = "let ok = await approval[bank.wire] "

EDITED = [
    ("emit s.sned(1)", ""),
    ("let total = 1 emit s.send(totl)", ""),
    ("emit s.send(n)", ""),
    ("emit s.send(config.p.xx)", ""),
    ("let a = config.s.startswith(config.s)", ""),
    ("let a = uuid4()", ""),
    ("let a = True", ""),
    ("let a = [not true]", ""),
    ('throw "no"', ""),
    ("let a: Int? = null", ""),
    ("let a = config.p?.x", ""),
    ("let p: Point? = None let a = p.x", ""),
    ("let a = 1 a += 1", ""),
    ("let a = emit s.send(1) a = config.s", ""),
    ("let { x, y } = config.p x = y", ""),
    ("for (i of config.n) { }", ""),
    ("let a = s.send(1)", ""),
    ("s.later()", ""),
    ("emit s.later()", ""),
    ("await emit s.send(1)", ""),
    ('effect s.slow() undo s.give("a")', ""),
    ('effect await s.take("a") undo s.give("a")', ""),
    ('effect s.send(1) undo s.give("a")', ""),
    ('emit s.send(1) undo s.give("a")', ""),
    ('effect s.take("a") compensate s.give("a")', ""),
    ('pivot emit s.send(1) compensate s.back("a")', ""),
    ('emit s.send(1) compensate emit s.back("a")', ""),
    ('on abort emit s.back("a")', ""),
    ("await approval[x]", ""),
    (OK + "emit wire()", ""),
    (OK + "emit s.send(1) compensate wire()", ""),
    (OK + "let no = await approval[x] emit wire() with no", ""),
    ("let a = await signal p: Point where x == 1 within 1h", ""),
    ('emit mail.post("a")', "service Mail { emission fn post(to: Str) }"),
    ("", "component X { let n = s.count() }"),
    ("", "component X v2 -> Int { return s.count() }"),
    ("", "component X requires store: S { let n = stor.count() }"),
    ("", "component X requires s: Ss { }"),
    ("", "component X { config { p: Pont } }"),
    ("", "service T { idempotent fn m() }"),
    ("", "service T { validated fn m() -> Int }"),
    ("", "service T { deferred fn m() }"),
    ("", "service T { idempotent(key: idd) fn m(id: Str) }"),
    (
        "",
        "service T { attempts 3 fn m() } component X requires t: T { on abort t.m() }",
    ),
    ("", "fn f(s: String) { }"),
    ("run Emty { }", FORMS),
    ("run Empty v3 { }", FORMS),
    ("run New { }", "component New v2 { }"),
    ("run Disk { sise: 1 }", FORMS),
    ("", FORMS + "component X { run Disk { size: 1 } }"),
    ('effect stage("a") undo none', FORMS),
]

TWO = f"extern emission[bank.undo] fn unwire() requires approval {BODY} "
RING = f"extern emission fn dial() {BODY} fn ring() {{ dial() }} "
LINE = "service L { %s fn hold() emission fn drop() } component X requires l: L { %s }"

FOLLOWED = [
    # A mistake, words of its help, and the mistake mended as they say.
    ("component X { emit wire() }", "after `let ok = await approval[bank.wire]`", f"component X {{ {OK} emit wire() with ok }}"),
    (TWO + f"component X {{ {OK} emit wire() compensate unwire() with ok }}", '`let ok = await approval["bank.*"]`', TWO + 'component X { let ok = await approval["bank.*"] emit wire() compensate unwire() with ok }'),
    (RING + "component X { effect ring() undo none }", "`emit dial(…)` in the component", RING + "component X { emit dial() }"),
    (LINE % ("", "effect l.hold() undo emit l.drop()"), "`emission` too, and write `emit … compensate …`", LINE % ("emission", "emit l.hold() compensate l.drop()")),
    (LINE % ("", "effect l.hold() compensate l.drop()"), "`emission`, and write `emit`", LINE % ("emission", "emit l.hold() compensate l.drop()")),
    (LINE % ("", "emit l.hold()"), "declare it `emission`", LINE % ("emission", "emit l.hold()")),
    (LINE % ("", "effect l.hold()"), "`undo none`", LINE % ("", "effect l.hold() undo none")),
    ("component X { let f = effect open() }", "`undo close(result)`, with the name", "component X { let f = effect open() undo close(f) }"),
    ("component X { let f = open() }", "`let x = effect open(…) undo …`", "component X { let x = effect open() undo close(x) }"),
    ("component X requires s: S { emit s.back(s.send(1)) }", "`let x = emit s.send(…)`", "component X requires s: S { let x = emit s.send(1) emit s.back(x) }"),
    (f"extern emission fn e() -> File compensate close(result) {BODY}", "write `compensate …` on each step", f"extern emission fn e() -> File {BODY} component X {{ let f = emit e() compensate close(f) }}"),
    (f"extern acquire fn e(f: File) undo close(f) {BODY}", "pass `result`", f"extern acquire fn e(f: File) -> File undo close(result) {BODY}"),
    ("component X { config { rows: List[Row] } }", "`type Row = { … }`", "type Row = { id: Int } component X { config { rows: List[Row] } }"),
    ("service T { emission retry 2 fn m() }", "`idempotent(key: step) attempts 3`", "service T { emission idempotent(key: step) attempts 3 fn m() } component X requires t: T { emit t.m() }"),
    ("component X { for (x of [1]) { x = 2 } }", "`var changed = x`", "component X { for (x of [1]) { var changed = x changed = 2 } }"),
    ("component X { sleep (3 / 2) * 1s }", "`.round()`", "component X { sleep (3 / 2).round() * 1s }"),
    ("fn f() -> Result[Int, Str] { return 1 }", "`Ok(…)`", "fn f() -> Result[Int, Str] { return Ok(1) }"),
    ("fn f() -> Str { return 1 }", "`${…}`", "fn f() -> Str { return `${1}` }"),
    ("fn f(n: Int?) -> Int { return n }", "`??`", "fn f(n: Int?) -> Int { return n ?? 0 }"),
    ("fn f() -> Int { return now() }", "give the `fn` a parameter", "fn f(at: Int) -> Int { return at } component X { let a = f(now()) }"),
    ("service T { fn a() fenced fn b() } component X requires t: T { effect t.a() undo t.b() }", "declare `t.a` `fenced` too", "service T { fenced fn a() fenced fn b() } component X requires t: T { effect t.a() undo t.b() }"),
    ("service T { emission fn a() fn b() } component X requires t: T { emit t.a() lookup t.b() }", "`-> Bool`", "service T { emission fn a() fn b() -> Bool } component X requires t: T { emit t.a() lookup t.b() }"),
    ('component X requires s: S { for (x of [1, 2]) { effect s.put("k", x) undo none } }', "make `x` part of the key", "component X requires s: S { for (x of [1, 2]) { effect s.put(`k${x}`, x) undo none } }"),
]  # fmt: skip

EVERY_MISTAKE = [
    *(saga(steps) for group in test_rules.BAD_STEPS.values() for steps in group),
    *(
        saga("", text)
        for group in test_rules.BAD_DECLARATIONS.values()
        for text in group
    ),
    *(saga("", FORMS + text) for text in test_saga_forms.BAD),
]


@pytest.mark.parametrize(("steps", "declarations"), EDITED, ids=range(len(EDITED)))
def test_a_proposed_edit_mends_the_saga(steps, declarations):
    source = saga(steps, declarations)
    (problem,) = [each for each in diagnostics(source) if each.edits]

    assert problem not in diagnostics(edited(source, problem))
    assert errors(edited(source, problem)) == []


def test_no_proposed_edit_leaves_its_error_or_breaks_the_syntax():
    for source in EVERY_MISTAKE:
        for error in (each for each in errors(source) if each.edits):
            after = errors(edited(source, error))
            assert not [
                e for e in after if e.message == error.message or e.code == "SYNTAX"
            ]


@pytest.mark.parametrize(
    ("mistake", "words", "mended"), FOLLOWED, ids=range(len(FOLLOWED))
)
def test_following_a_help_mends_the_saga(mistake, words, mended):
    (error,) = errors(saga("", mistake))

    assert words in error.help
    assert errors(saga("", mended)) == []


def test_each_g4_rule_has_a_name_and_an_entry_in_the_manual():
    page = (ROOT / "docs" / "diagnostics.md").read_text(encoding="utf-8")
    found = (error for source in EVERY_MISTAKE for error in errors(source))

    assert {error.rule for error in found if error.code == "G4"} == set(G4)
    assert set(re.findall(r"^### `([a-z-]+)`$", page, re.MULTILINE)) == set(G4)


def test_a_second_place_is_shown_and_given_as_data():
    (error,) = errors("component C {\n  let a = 1\n  let a = 2\n}")

    assert error.render().splitlines()[5:9] == [
        " ::: saga.revl:2:7",
        "  |",
        "2 |   let a = 1",
        "  |       - it was bound here",
    ]
    place = {"file": "saga.revl", "line": 2, "column": 7, "endLine": 2, "endColumn": 8}
    assert error.as_json()["labels"] == [{"text": "it was bound here", **place}]


def test_the_manual_lists_the_reserved_words():
    page = (ROOT / "docs" / "language.md").read_text(encoding="utf-8")

    assert (
        set(page.split("## Reserved words")[1].split("```")[1].split()[1:]) == RESERVED
    )
