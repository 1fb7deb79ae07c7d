"""The language server, over the real protocol."""

import asyncio

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.cli import EXAMPLES

LIBRARY = """\
pub type Item = { sku: Str, cents: Int }
pub type Speed = Slow | Fast(Int)
service Payments {
  emission idempotent(key: order) fn charge(order: Str, cents: Int) -> Str
  emission fn refund(order: Str)
}
pub fn total(item: Item) -> Int { return item.cents }
component Hold { config { hours: Int } sleep config.hours * 1h }
"""


def saga(steps):
    return f"""\
use "./lib.revl" {{ Item, Speed, Payments, total, Hold }}
use "./lib.revl" as lib
component Order requires payments: Payments {{
  config {{ order: Str, item: Item, speed: Speed }}
  let cents = total(config.item)
  {steps}
  let later = 1
}}
"""


CHARGE = (
    "emit payments.charge(config.order, cents) compensate payments.refund(config.order)"
)


@pytest.fixture(autouse=True)
def library(tmp_path):
    (tmp_path / "lib.revl").write_text(LIBRARY)


# Diagnostics


async def test_diagnostics_follow_the_unsaved_text(editor):
    (error,) = await editor.type(saga("let a = cnts"))

    assert "= «cnts»" in editor.marked(editor.uri(), error.range)
    assert error.message == "`cnts` is not declared\nhelp: did you mean `cents`?"
    assert await editor.type(saga("let a = cents")) == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("start", ["", "\ufeff"])
async def test_places_are_right_after_emoji_and_any_line_end(editor, start, line_end):
    text = (
        'fn f() -> Str { return "😀é" + one }\n// \u2028\f\n'
        'fn g(n: Str) -> Str { return "😀😀" + ‸n + two }'
    )

    errors = await editor.type(start + text.replace("\n", line_end))

    marked = [editor.marked(editor.uri(), each.range) for each in errors]
    assert "+ «one» }" in marked[0] and "+ «two» }" in marked[1]
    assert "g(«n»:" in editor.marked(editor.uri(), (await editor.definition()).range)


async def test_a_broken_step_hides_only_the_errors_of_its_own_declaration(editor):
    text = saga("let a = (1 +\n  let b = a") + 'fn f() -> Int { return "no" }'

    assert [each.code for each in await editor.type(text)] == ["SYNTAX", "T1"]


async def test_an_edit_to_an_imported_file_is_reported_at_the_use(editor):
    await editor.type(saga(""))

    await editor.type(LIBRARY.replace("item.cents", "item.sku"), "lib.revl")

    (error,) = editor.diagnostics("a.revl")
    assert error.range.start.line == 0 and error.message.startswith("lib.revl:7: ")
    assert error.related_information[0].location.uri == editor.uri("lib.revl")
    await editor.close("lib.revl")
    assert editor.diagnostics("a.revl") == []


async def test_a_missing_file_is_one_error(editor):
    (editor.folder / "lib.revl").unlink()

    assert {each.code for each in await editor.type(saga(CHARGE))} == {"file"}


async def test_the_targets_of_the_project_say_what_they_refuse(editor):
    text, project = "component C { sleep 1s }", editor.folder / "revl.toml"
    assert await editor.type(text) == []

    project.write_text('[[source]]\nfile = "a.revl"\ntarget = "grove"')
    (refusal,) = await editor.type(text)
    project.write_text("[[source]]\nfiel = 1")
    (mistake,) = await editor.type(text)

    assert refusal.message.startswith("grove cannot map")
    assert "`fiel`" in mistake.message


# Completion


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("emit payments.‸", {"charge", "refund"}),
        ("emit payments.ch‸", {"charge", "refund"}),
        ("emit payments.charge(config.‸", {"order", "item", "speed"}),
        ("emit config.item.‸", {"sku", "cents"}),
        ("if (true) {\n    let a = `${config.item.‸}`", {"sku", "cents"}),
        (
            f"{CHARGE}\n  effect payments.refund(1) undo payments.‸",
            {"charge", "refund"},
        ),
        ("let a = lib.‸", {"total", "Slow", "Fast"}),
        ('let a: Item = { sku: "a", ‸ }', {"cents"}),
        ("run ‸", {"Hold", "Order"}),
        ("// payments.‸", set()),
        ('fail "payments.‸"', set()),
    ],
)
async def test_completion_on_a_half_typed_line(editor, typed, offered):
    await editor.type(saga(typed))

    assert set(await editor.completions()) == offered


@pytest.mark.parametrize(
    ("text", "offered", "left_out"),
    [
        (saga("emit ‸"), "payments cents config total uuid", "later undo fn"),
        (saga("‸"), "effect emit let commit", "undo fenced"),
        (saga("emit payments.refund(1) ‸"), "compensate lookup", "fenced"),
        (saga("let a = config.order.‸"), "length trim", "push +"),
        (saga("let a: ‸"), "Item Str List", "cents Payments"),
        (saga("match config.speed { ‸ }"), "Slow Fast", "let"),
        ("fn f(n: Int) { ‸ }", "n let return", "effect uuid"),
        (
            "service S {\n  emission ‸\n}",
            "fn idempotent fenced settles",
            "let component",
        ),
        ("service S { idempotent(key: ‸) fn a(id: Str) }", "step id", "Str"),
        ("service S {}\ncomponent C requires s: ‸", "S", "Str"),
        ("‸", "component service use", "let"),
    ],
    ids=lambda value: value.partition("‸")[0][-24:],
)
async def test_completion_offers_what_can_stand_there(editor, text, offered, left_out):
    await editor.type(text)

    found = set(await editor.completions())

    assert found >= set(offered.split()) and found.isdisjoint(left_out.split())


# Names


@pytest.mark.parametrize(
    ("step", "declaration"),
    [
        ("emit payments.‸refund(config.order)", "fn «refund»("),
        ("emit pay‸ments.refund(config.order)", "requires «payments»:"),
        ("let a = (‸cents) + 1", "let «cents» ="),
        ("let a = config.‸order", "{ «order»: Str, item"),
        ("let a = config.item.‸sku", "{ «sku»: Str"),
        ("let a = lib.‸total(config.item)", "fn «total»("),
        ("let a: lib.‸Item? = None", "type «Item» ="),
        ("let a = ‸Fast(1)", "| «Fast»(Int)"),
        ("let a = match config.speed { ‸Slow => 0, _ => 1 }", "= «Slow» |"),
        ("run ‸Hold { hours: 1 }", "component «Hold»"),
        ("run Hold { ‸hours: 1 }", "{ «hours»: Int }"),
        ("on compensated -> Int? { return ‸cents }", "let «cents» ="),
        ("let a = ‸cents +\n  let b = 1", "let «cents» ="),
    ],
)
async def test_a_name_leads_to_its_declaration(editor, step, declaration):
    await editor.type(saga(step))

    found = await editor.definition()

    assert declaration in editor.marked(found.uri, found.range)


async def test_a_use_leads_to_its_file(editor):
    await editor.type(saga("").replace("./lib", "./‸lib", 1))

    assert (await editor.definition()).uri == editor.uri("lib.revl")


async def test_references_and_rename_reach_files_that_are_not_open(editor):
    (editor.folder / "a.revl").write_text(
        saga('let b: Item = { sku: "cents", cents: cents }')
    )
    await editor.type(LIBRARY.replace("item.cents", "item.‸cents"), "lib.revl")

    assert len(await editor.references()) == 3
    assert await editor.rename("price") == {
        "a.revl": saga('let b: Item = { sku: "cents", price: cents }'),
        "lib.revl": LIBRARY.replace("cents: Int }", "price: Int }").replace(
            ".cents", ".price"
        ),
    }


@pytest.mark.parametrize(
    "name", ["Item", "Payments", "total", "Hold", "refund", "lib", "Slow", "payments"]
)
async def test_rename_changes_every_use_of_a_name(editor, name):
    run = "run lib.Hold { hours: lib.total(config.item) }"
    steps = f"{CHARGE}\n  {run}\n  let s: lib.Speed = Slow"
    text = saga(steps).replace("./lib", "./§")
    await editor.type(text.replace(name, f"‸{name}", 1).replace("§", "lib"))

    changed = await editor.rename("Other")

    assert changed["a.revl"] == text.replace(name, "Other").replace("§", "lib")
    assert changed.get("lib.revl", LIBRARY) == LIBRARY.replace(name, "Other")


@pytest.mark.parametrize(
    ("step", "new", "why"),
    [
        ("let a = ‸cents", "later", "already bound"),
        ("let a = ‸cents", "match", "would break a.revl:5"),
        ("let a = ‸cents", "two words", "not a name"),
        ("let a = ‸cents\n  let = cents", "fine", "syntax errors"),
    ],
)
async def test_a_rename_that_would_break_something_is_refused(editor, step, new, why):
    await editor.type(saga(step))

    with pytest.raises(JsonRpcException, match=why):
        await editor.rename(new)
    assert not editor.client.messages


async def test_symbols_list_declarations_with_their_parts(editor):
    await editor.type(LIBRARY)

    assert {
        s.name: [part.name for part in s.children] for s in await editor.symbols()
    } == {
        "Item": ["sku", "cents"],
        "Speed": ["Slow", "Fast"],
        "Payments": ["charge", "refund"],
        "total": [],
        "Hold": ["hours"],
    }


# Hover, formatting and fixes


async def test_hovering_on_a_step_tells_its_retries_and_what_an_abort_leaves(editor):
    await editor.type(saga(f"‸{CHARGE}"))

    shown = await editor.hover()

    assert "Step 1: emit payments.charge" in shown
    assert "**tried**: up to 5 times" in shown and "because" in shown
    assert "**if it fails**: runs payments.refund" in shown
    assert "**needs a person**" in shown


async def test_hovering_on_a_name_tells_how_it_is_declared(editor):
    await editor.type(saga("let a = ‸cents + missing"))
    assert await editor.hover() == "```revl\ncents: Int\n```"

    await editor.type(saga(CHARGE.replace("refund", "‸refund")))
    assert "emission fn refund(order: Str)\n```\n\n**Step 1" in await editor.hover()


async def test_formatting_keeps_line_ends_and_leaves_broken_text(editor):
    await editor.type("// 😀\r\ntype  A=Int // 😀")
    assert await editor.formatted() == "// 😀\r\ntype A = Int // 😀\r\n"

    await editor.type("type  A=")
    assert await editor.formatted() == "type  A="


@pytest.mark.parametrize("step", ["let a = ‸cnts", "sleep ‸cents", "let a = ‸order"])
async def test_a_quick_fix_removes_its_error(editor, step):
    await editor.type(saga(step))

    (fix,) = await editor.quick_fixes()

    assert await editor.type(editor.applied(fix.edit)["a.revl"]) == []


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(EXAMPLES.rglob("*.revl")), ids=lambda p: p.stem)
async def test_every_prefix_of_an_example_is_a_document(editor, path):
    """A request that raises fails here, and any other exception shows as a message."""
    text, names = path.read_text("utf-8"), [f"{n}.revl" for n in range(37)]
    for start in range(0, len(text) + 1, len(names)):
        for end, name in enumerate(names, start):
            editor.send(text[:end], name)
        await editor.published(names[-1])
        codes = {each.code for name in names for each in editor.diagnostics(name)}
        assert "internal" not in codes, start
        await asyncio.gather(
            editor.symbols(names[-1]),
            editor.hover(),
            editor.definition(),
            editor.quick_fixes(),
            editor.completions(),
        )

    assert not editor.client.messages
