import json
import re

import pytest

import revl
from revl.cli import main
from revl.explain import explain
from tests.support import cli
from tests.support.cli import EXAMPLES

SERVICE = """service S {
  fn take()  fn give()  emission fn send()
  idempotent(key: k) fn put(k: Str)  idempotent(key: k) fn drop(k: Str)
  idempotent(key: k) fn add(k: Str)  idempotent(key: k) fn cut(k: Str)
}
"""
KEYED = 'effect s.put("") undo s.drop("")  effect s.add("") undo s.cut("")'
STEP = "effect s.take() undo s.give()\n"


def explained(body, **options):
    source = f"{SERVICE}component C requires s: S {{ config {{ t: Str }}\n{body} }}"
    return explain(revl.compile_source(source), options=options)


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


@pytest.fixture
def output(capsys):
    def run(example, *flags):
        assert main(["explain", str(EXAMPLES / example), *flags]) == 0
        return capsys.readouterr().out

    return run


def test_a_step_shows_its_inverse_its_retries_and_what_its_failure_leaves(output):
    lines = words(output("trip.revl"))
    evidence = "it is keyed on `trip` (trip.revl:13)"
    start = lines.index("3. emit settle (trip.revl:22)")
    assert lines[start + 1 : start + 6] == [
        f"tried up to 5 times within 20m (timeout 1m), because {evidence}",
        "inverse none",
        "local dispatch no, because it has no inverse",
        "if it fails runs payments.refund, flights.cancel",
        "leaves settle in doubt",
    ]
    assert "cannot reverse settle" in lines[start + 6 :]


def test_json_gives_each_call_its_retry_class_and_each_abort_its_calls(output):
    [saga] = json.loads(output("tenant.revl", "--format", "json"))["components"]
    account, group, publish = saga["steps"]
    assert account["inverse"]["needsResult"]
    assert account["call"]["retry"]["class"] == "at-most-once"
    assert [arm["steps"][0]["call"]["name"] for arm in group["arms"]] == [
        "storage.create",
        "db.create",
    ]
    assert [(m["call"], m["parallel"]) for m in publish["aborts"][0]["reverses"]] == [
        ("dns.withdraw", False),
        ("db.drop", True),
        ("storage.drop", True),
        ("accounts.close", False),
    ]


def test_a_target_adds_what_it_weakens(output):
    notes = json.loads(output("tenant.revl", "-t", "grove", "--format", "json"))[
        "target"
    ]
    assert ("write-ahead", "tenant.revl:23") in {
        (limit["lack"], limit["at"]) for limit in notes["limits"]
    }
    assert "grove does less than this:" in output("tenant.revl", "-t", "grove")
    assert "temporal-py does all of this." in output("tenant.revl", "-t", "temporal-py")


def test_a_target_adds_what_it_refuses(output):
    assert "grove cannot map `approval`" in output("order.revl", "-t", "grove")


@pytest.mark.parametrize("form", ["mermaid", "dot"])
def test_beside_a_diagram_what_a_target_lacks_goes_to_standard_error(form):
    call = ("explain", EXAMPLES / "tenant.revl", "--format", form)
    plain, with_target = cli.revl(*call), cli.revl(*call, "-t", "grove")
    assert (with_target.out, plain.err) == (plain.out, "")
    assert with_target.err.startswith("grove does less than this:")


def test_a_local_group_is_reversed_whole_only_when_the_option_is_given():
    queue, local = explained(KEYED), explained(KEYED, dispatch="local")
    assert {
        "local dispatch with `--option dispatch=local`, in group 1",
        "if it fails runs s.drop",
    } <= set(words(queue.as_text()))
    assert "local dispatch yes, in group 1" in words(local.as_text())
    assert words(local.as_text()).count("if it fails runs s.cut, s.drop") == 2

    assert ("effect s.put", "-.->", "undo s.drop") in arrows(queue.as_mermaid())
    assert {arrow for arrow in arrows(local.as_mermaid()) if "-.->" in arrow} == {
        ("effect s.put", "-.->", "undo s.cut"),
        ("effect s.add", "-.->", "undo s.cut"),
        ("undo s.cut", "-.->", "undo s.drop"),
        ("undo s.drop", "-.->", "aborted"),
    }


def test_the_ir_is_printed_as_json(output):
    dumped = json.loads(output("trip.revl", "--format", "ir"))
    assert [step["ordinal"] for step in dumped["components"][0]["body"]] == [1, 2, 3, 4]


def test_what_no_target_can_map_is_refused():
    with pytest.raises(revl.RevlError, match="every"):
        explained("every 5s { emit s.send() }")


def test_a_long_list_refers_to_earlier_steps():
    assert (
        "s.give (step 23), and 22 more from steps 1 to 22"
        in explained(STEP * 30).as_text()
    )


@pytest.mark.parametrize(
    "body",
    [
        lambda n: STEP * n,
        lambda n: f'if (config.t == "") {{ {STEP} }}' * n,
        lambda n: f"parallel {{ {STEP * n} }}",
        lambda n: "effect s.take() finally s.give() commit\n" * n,
    ],
    ids=["straight", "branches", "parallel", "commits"],
)
@pytest.mark.parametrize("form", ["as_text", "as_json", "as_mermaid", "as_dot"])
def test_output_grows_in_step_with_the_saga(body, form):
    small, large = (len(str(getattr(explained(body(n)), form)())) for n in (40, 160))
    assert large < 5 * small


def arrows(mermaid):
    """Each arrow, between the first lines of two labels."""
    labels = dict(re.findall(r'^  (n\d+)[(\[{/]+"([^"<]*)', mermaid, re.MULTILINE))
    found = re.findall(r"(n\d+) (-->|-\.->)(?:\|.*\|)? (n\d+)", mermaid)
    return {(labels[tail], arrow, labels[head]) for tail, arrow, head in found}


def test_a_diagram_shows_the_forward_path_and_the_rollback(output):
    assert arrows(output("tenant.revl", "--format", "mermaid")) >= {
        ("emit accounts.open", "-->", "parallel"),
        ("parallel", "-->", "effect db.create"),
        ("join", "-->", "emit dns.publish"),
        ("emit dns.publish", "-.->", "compensate dns.withdraw"),
        ("compensate dns.withdraw", "-.->", "in parallel"),
        ("in parallel", "-.->", "undo storage.drop"),
        ("all branches reversed", "-.->", "compensate accounts.close"),
        ("compensate accounts.close", "-.->", "aborted"),
    }


def test_after_a_commit_a_diagram_rolls_back_through_finally_alone():
    body = f"effect s.take() finally s.give() {STEP} commit emit s.send()"
    drawn = arrows(explained(body).as_mermaid())
    assert {("emit s.send", "-.->", "finally s.give")} == {
        arrow for arrow in drawn if arrow[:2] == ("emit s.send", "-.->")
    }
    assert ("finally s.give", "-.->", "unfinished") in drawn


@pytest.mark.parametrize(("last", "end"), [("", "completed"), ("return", "return")])
def test_a_diagram_ends_with_what_success_releases(last, end):
    drawn = explained(f"effect s.take() finally s.give() {last}").as_mermaid()
    assert f'(["{end}<br>finally s.give"])' in drawn


def test_users_text_stays_text():
    result = explained("""fail '"]; n1 --> <b>&lt;\\N `__x__` \x1b[2J #1;'""")
    assert "\x1b" not in result.as_text()

    [line] = [line for line in result.as_mermaid().splitlines() if "fail " in line]
    label = re.fullmatch(r'  n\d+\(\["([^"]*)"\]\)', line)[1]
    assert not set(re.sub(r"#\d+;", "", label)) & set("[]<>&`_#;\\\x1b")

    assert r""""fail '\"]; n1 --> <b>&amp;lt;\\N `__x__` \\x1b[2J""" in result.as_dot()


EVIDENCE = """service P {{
  emission {forward} fn pay(n: Int) -> Int  emission {inverse} fn refund(n: Int)
  fn find(n: Int) -> Int?
}}
component Inner requires p: P {{ emit p.pay(1) compensate p.refund(1) commit }}
component C requires p: P {{ {body} }}
"""
PAIR = "emit p.pay(1) compensate p.refund(1)"
KEY = "idempotent(key: step)"


def needs(body, forward="", inverse=""):
    source = EVIDENCE.format(body=body, forward=forward, inverse=inverse)
    saga = explain(revl.compile_source(source)).sagas[-1]
    return [need for step in saga.all_steps() for need in step.needs]


@pytest.mark.parametrize(
    ("body", "forward", "inverse", "expected"),
    [
        (PAIR, "", "", ["in-doubt: unknown outcome", "holds: p.refund fails once"]),
        (PAIR, "settles 5s", KEY, ["in-doubt: worker vanishes", "holds: after 20m"]),
        (PAIR, "fenced", "fenced", []),
        (PAIR, "fenced", "fenced attempts 3", ["holds: after 3 attempts"]),
        ("emit p.pay(1) compensate none  sleep 1s", "", "", []),
        (
            "emit p.pay(1)  sleep 1s",
            "",
            "",
            ["in-doubt: unknown", "irreversible: later"],
        ),
        ("pivot emit p.pay(1)", KEY, "", ["holds: unknown outcome"]),
        ("pivot emit p.pay(1)", "fenced", "", []),
        (
            "pivot emit p.pay(1) lookup p.find(1)",
            "settles 5s",
            "",
            ["holds: worker vanishes", "holds: p.find still fails"],
        ),
        ("commit emit p.pay(1)", "", "", ["holds: p.pay fails once"]),
        ("commit emit p.pay(1)", "fenced", "", []),
        ('commit fail "no"', "", "", ["unfinished: aborts here"]),
        ("run Inner {}", "fenced", "fenced", []),
        ("run Inner {}  sleep 1s", "fenced", "fenced", ["irreversible: later"]),
    ],
)
def test_it_says_what_could_need_a_person(body, forward, inverse, expected):
    found = needs(body, forward, inverse)

    assert [need.reason for need in found] == [e.split(": ")[0] for e in expected]
    for need, each in zip(found, expected, strict=True):
        assert each.split(": ")[1] in need.when


def test_it_names_the_declaration_that_is_missing():
    late = "let paid = emit p.pay(1) compensate p.refund(paid)"

    assert [
        needs(*each)[0].prevent
        for each in (
            (PAIR,),
            (late,),
            (late, "settles 5s"),
            (f"{late} lookup p.find(1)",),
        )
    ] == [
        "declare p.pay and p.refund `fenced`, or `settles` on p.pay",
        "add a `lookup`, and declare `settles` on p.pay",
        "add a `lookup`",
        "declare `settles` on p.pay",
    ]


NESTED = f"""{SERVICE}component Inner requires s: S {{
  {STEP}}}
component C requires s: S {{
  on abort s.drop("")
  for (n of [1, 2]) {{
    if (n == 1) continue
    run Inner {{}}
    if (n == 2) break
  }}
  let tried = attempt run Inner {{}}
  progress "nearly"
  emit s.send()
}}"""


def test_a_callees_step_shows_its_call_site_and_what_the_caller_reverses():
    lines = words(explain(revl.compile_source(NESTED, "n.revl")).as_text())

    plain = lines.index("2/1. effect s.take (n.revl:13 > n.revl:7)")
    attempted = lines.index("3/1. effect s.take (n.revl:16 > n.revl:7)")
    assert lines[plain + 5] == "if it fails runs s.give, s.give (per iteration), s.drop"
    assert lines[attempted + 5] == "if it fails runs s.give"


def test_a_diagram_draws_callees_jumps_and_one_sided_steps():
    loop = "for (n of #91;1, 2#93;)"

    assert arrows(explain(revl.compile_source(NESTED)).as_mermaid()) >= {
        ("on abort s.drop", "-.->", "s.drop"),
        ("continue", "-->", loop),
        ("break", "-->", "attempt run Inner"),
        ("run Inner", "-->", "effect s.take"),
        ("undo s.give", "-.->", "Inner reversed"),
        ("Inner reversed", "-->", "Inner returns"),
        ("Inner returns", "-->", "progress #34;nearly#34;"),
    }
