"""The reader takes what the documentation shows, and says where anything else is."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from revl_grove.model import GroveError, Versioned, read

ACTIVITY = "activity a v1 { apply(input: In) -> Out { return { done: true } } }"

EVERY_FORM = f"""
workflow w v1 {{
  node x = a v1
  node y = b v2 {{ n: -1.5e3 text: "hello" id: x.done }}
  edge x -> y
  on compensated -> R {{ return {{ a: input.a b: compensation.x.done c: y.id }} }}
}}
activity b v2 {{
  data one {{ fetch s.get {{ }} }}
  data two {{ invoke s.put {{ id: one.id }} }}
  apply(input: In) -> Out {{ return {{ id: two.id ok: false }} }}
}}
{ACTIVITY}
"""


def in_workflow(text):
    return f"{ACTIVITY} workflow w v1 {{ node x = a v1\n{text} }}"


def in_block(text):
    return in_workflow(f"node y = a v1 {{ {text} }}")


def test_a_keyword_is_an_ordinary_name_as_a_label_or_after_a_dot():
    text = in_block("node: input.edge true: input.true.v1 return: falsehood")

    document = read(text.replace("node x", "node falsehood"))

    assert document.workflows[Versioned("w", 1)].nodes["y"].inputs == {
        "node": ("input", ("edge",)),
        "true": ("input", ("true", "v1")),
        "return": ("falsehood", ()),
    }


# The text after ^ is where the error must point.
MISTAKES = [
    ("^// a comment", "expected `activity` or `workflow` or the end of the file"),
    ("^type A { }", "found `type`"),
    ("^workfloww v1 { }", "found `workfloww`"),
    ("^\ufeffworkflow w v1 { }", r"found `\ufeff`"),
    ("workflow w ^{ }", "expected a version such as `v1`, found `{`"),
    ("workflow w ^v" + "9" * 5000, "expected a version"),
    ("workflow w v1 {\n^", "found the end of the file"),
    ("activity a v1 { ^}", "expected `apply` or `data`"),
    (f"{ACTIVITY} {ACTIVITY.replace('a v1', '^a v1')}", "`a v1` is declared twice"),
    (in_block("a: 1^, b: 2"), "found `,`"),
    (in_block("a: ^[1]"), "found `[`"),
    (in_block("a: ^{ b: 1 }"), "found `{`"),
    (in_block("a: x.b ^+ 1"), "found `+`"),
    (in_block("a: x^?.b"), "found `?`"),
    (in_block(r'a: ^"x\"y"'), "a string with no escapes"),
    (in_block('a: ^"x\ny"'), "a string with no escapes"),
    (in_block("a: ^" + "9" * 5000), "a number"),
    (in_block("a: ^1e999"), "this number is too large"),
    (in_block("a: ^null"), "`null` names nothing here"),
    (in_block("a: ^compensation.x"), "`compensation` names nothing here"),
    (in_block("a: 1 ^a: 2"), "the field `a` is given twice"),
    (in_workflow("node ^x = a v1"), "the name `x` is already taken"),
    (in_workflow("node ^input = a v1"), "the name `input` is already taken"),
    (in_workflow("node y = ^a v2"), "there is no activity `a v2`"),
    (in_workflow("edge x -> ^y"), "there is no node `y`"),
    (in_workflow("edge ^x -> x"), "edges lead from `x` back to it"),
    (in_workflow("node y = a v1 edge ^x -> y edge y -> x"), "back to it"),
    (
        in_workflow("on compensated -> R { return { a: compensation.^y.z } }"),
        "there is no node `y`",
    ),
    (
        in_workflow("on compensated -> R {return {}} on compensated -> ^R {return {}}"),
        "a workflow has one `on compensated`",
    ),
    (
        ACTIVITY.replace("apply", "data d { invoke s.m { a: ^d.a } } apply"),
        "`d` names nothing here",
    ),
]


@pytest.mark.parametrize(("marked", "message"), MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_is_named_with_its_place(marked, message):
    before = marked[: marked.index("^")].split("\n")

    with pytest.raises(GroveError, match=re.escape(message)) as raised:
        read(marked.replace("^", ""))

    assert (raised.value.line, raised.value.column) == (
        len(before),
        len(before[-1]) + 1,
    )


WORDS = re.findall(r'"[^"]*"|->|[\w.-]+|\S', EVERY_FORM)
EDITS = st.tuples(
    st.integers(0, len(WORDS) - 1), st.sampled_from(["", *WORDS]) | st.text(max_size=3)
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(EDITS, max_size=3))
@pytest.mark.slow
def test_damaged_text_is_read_or_refused_but_never_crashes_the_reader(edits):
    text = " ".join(dict(edits).get(index, word) for index, word in enumerate(WORDS))

    try:
        read(text)
    except GroveError as error:
        assert edits, "the undamaged text must be read"
        assert 1 <= error.column <= len(text.split("\n")[error.line - 1]) + 1
