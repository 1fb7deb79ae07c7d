"""A habit from another language gets a help that leads to a saga that compiles."""

import pytest

import revl

SAGA = """
service S { fn a() -> Int  emission fn e() -> Int }
component D { config { n: Int } }
component C requires s: S {
  var x = 0
  var xs = [1]
  %s
}
"""
WAIT = "let e = await signal p: Int where p > 1 within 1h"


@pytest.mark.parametrize(
    ("written", "help", "mended"),
    [
        ("x = effect s.a() undo none", "bind it", "let y = effect s.a() undo none"),
        ("x = emit s.e() compensate none", "bind it", "let y = emit s.e() x = y"),
        ("let e = await signal p within 1h", "name: Type", WAIT),
        ("let e = signal p: Int within 1h", "await signal", WAIT),
        ("let e = await signal p: Int if p > 1 within 1h", "where", WAIT),
        ("run D { n = 1 }", "a `:` follows", "run D { n: 1 }"),
        ("run D { n }", "a `:` follows", "run D { n: x }"),
        ("progress(1, 2)", "a record", "progress { a: 1, b: 2 }"),
        ("var y: Int", "a first value", "var y: Int = 0"),
        ("xs[0] = 2", "`concat`", "xs = [2].concat(xs.slice(1, xs.length))"),
        ("xs.push(2)", "xs = xs.push(x)", "xs = xs.push(2)"),
        ("xs = xs.append(2)", "xs = xs.push(x)", "xs = xs.push(2)"),
        ("let y = xs.contains(2)", "indexOf", "let y = xs.indexOf(2) >= 0"),
        ('let y = "a".includes("b")', "indexOf", 'let y = "a".indexOf("b") >= 0'),
        ("let y = x.round()", "remove this", "let y = x"),
        ("loop { sleep 1s }", "range(n)", "for (i of range(9)) { sleep 1s }"),
        ("await sleep 1s", "no `await`", "sleep 1s"),
        ("sleep(10s)", "`sleep 10s`", "sleep 10s"),
        ("let y = now() + 1h", "3_600_000", "let y = now() + 3_600_000"),
        ("onabort s.a()", "two words", "on abort s.a()"),
    ],
)
def test_the_help_says_what_to_write(written, help, mended):
    with pytest.raises(revl.RevlError) as raised:
        revl.compile_source(SAGA % written)

    assert help in raised.value.diagnostics[0].help
    assert revl.compile_source(SAGA % mended).components
