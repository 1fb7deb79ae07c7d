"""Groups break from the outside in, and only where they must."""

import doctest

from revl.codegen import printer
from revl.codegen.printer import HARD, Doc, Indent, bracketed, printed, trailing


def test_the_example_in_the_module_holds():
    assert doctest.testmod(printer) == (0, 4)


def test_an_inner_group_that_fits_stays_on_its_line():
    code = bracketed("f(", [bracketed("[", ["1", "2"], "]"), "other"], ")")

    assert printed(code, width=10) == "f(\n  [1, 2],\n  other,\n)"


def test_what_follows_a_group_counts_towards_its_line():
    code = Doc(bracketed("f(", ["a"], ")"), ";")

    assert printed(code, width=5) == "f(a);"
    assert printed(code, width=4) == "f(\n  a,\n);"


def test_a_hugging_group_breaks_only_its_last_item():
    last = bracketed("{", ["one", "two"], "}", padded=True)
    code = bracketed("f(", ["a", last], ")", hug=len("f(a, {"))

    assert printed(code, width=8) == "f(a, {\n  one,\n  two,\n})"


def test_a_blank_line_has_no_margin():
    code = Doc("{", Indent(HARD, "a", HARD, HARD, "b"), HARD, "}")

    assert printed(code, width=80) == "{\n  a\n\n  b\n}"


def test_a_trailing_comment_takes_no_width():
    code = Doc(bracketed("f(", ["a"], ")"), trailing(" // a long remark"), HARD)

    assert printed(code, width=4) == "f(a) // a long remark\n"
