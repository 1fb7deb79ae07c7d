"""The style of `revl fmt`, by example."""

from textwrap import dedent

import pytest

from revl.formatter import format_source
from revl.source import Source


def formatted(text):
    return format_source(Source(name="a.revl", path="a.revl", text=text))


def in_component(steps):
    lines = "".join(f"  {line}\n" for line in steps.split("\n"))
    return f"component C {{\n{lines}}}\n"


@pytest.mark.parametrize(
    ("written", "tidy"),
    [
        ("let a=1+2*-x", "let a = 1 + 2 * -x"),
        ("let a=[1 2,3,]", "let a = [1, 2, 3]"),
        ("let a={x:1 y:f (2)[0]?.z}", "let a = { x: 1, y: f(2)[0]?.z }"),
        ("let a={p|x=1}", "let a = { p | x = 1 }"),
        ("let [a b...c]=xs", "let [a, b, ...c] = xs"),
        ("let a : Map [Str ,Int ?]=b", "let a: Map[Str, Int?] = b"),
        ("let a=match b{A(x)=>1,_=>{2}}", "let a = match b { A(x) => 1, _ => { 2 } }"),
        ("sleep (n+1)*5 s", "sleep (n + 1) * 5s"),
        ("if(a)fail'no'", "if (a) fail 'no'"),
        ("if(a){b=1}\nelse{b=2}", "if (a) { b = 1 } else { b = 2 }"),
        ("a=1;b=2;", "a = 1\nb = 2"),
        ("let a=b;(c)", "let a = b;\n(c)"),
        ("let a=run;Disk{a:1}", "let a = run;\nDisk\n{ a: 1 }"),
        ("if(a)return;b=1", "if (a) return;\nb = 1"),
        ("for(x of xs){a=1 b=2}", "for (x of xs) {\n  a = 1\n  b = 2\n}"),
        ("f(1,\n2)", "f(\n  1,\n  2,\n)"),
        ("f({\na:1})", "f({\n  a: 1,\n})"),
        ("effect a.b()\nundo a.c()", "effect a.b()\n  undo a.c()"),
        ("let a = b &&\nc == d", "let a = b\n  && c == d"),
        ("let a = b + // why\n1", "let a = b // why\n  + 1"),
        ("let a = // why\n1", "let a = 1 // why"),
    ],
)
def test_steps_are_tidied(written, tidy):
    assert formatted(f"component C{{{written}}}") == in_component(tidy)


@pytest.mark.parametrize(
    "steps",
    [
        "n += ((a)) + 0xFF + 1_000",
        "let a: Int? = b === 'single'",
        "sleep 120s",
        "let a = `x ${ 1+2 // inside\n}  y`",
        "every   5s {  odd( )  }",
        "let ok = await approval[a.b] { n: 1 } within 1d",
    ],
)
def test_what_was_written_is_not_rewritten(steps):
    assert formatted(in_component(steps)) == in_component(steps)


def test_what_does_not_fit_breaks_from_the_outside_in():
    name = "a_long_name" * 4

    assert formatted(
        f"component C requires first: {name}, second: {name} -> Str {{ "
        f"emit s.do({name}, 1) compensate s.back({name}, {name}, {name}) }}"
    ) == dedent(f"""\
        component C
          requires first: {name}, second: {name}
          -> Str
        {{
          emit s.do({name}, 1)
            compensate s.back(
              {name},
              {name},
              {name},
            )
        }}
    """)


def test_comments_and_single_blank_lines_stay():
    written = """\


        // head

          // of T
        type T = { // opens
        a: Int // a


        // b
        b: Int
        // last
        }
        component C { // empty
        }


        // end"""

    assert formatted(dedent(written)) == dedent("""\
        // head

        // of T
        type T = { // opens
          a: Int, // a

          // b
          b: Int,
          // last
        }
        component C { // empty
        }

        // end
    """)


def test_host_bodies_keep_their_text():
    block, line = "@py {\n\tif x:  \n\t\treturn 1\n}", "@ts {return  1}"

    assert formatted(
        f"extern  pure fn a()={block} extern pure fn b()={block}={line}"
    ) == (
        f"extern pure fn a() = {block}\nextern pure fn b()\n  = {block}\n  = {line}\n"
    )


def test_a_host_body_whose_meaning_rests_on_its_column_stays_there():
    written = "extern pure fn b() = @py { if x:\n" + " " * 29 + "pass }\n"

    assert formatted(written).splitlines()[1] == " " * 19 + "= @py { if x:"


def test_an_empty_file_stays_empty():
    assert formatted("") == formatted("\n \n") == ""
