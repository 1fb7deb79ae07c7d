"""How text is read: contextual words, literals, host bodies, and foreign hints."""

import pytest

import revl
from revl import ir
from tests.language.support import diagnostics, errors, saga

CONTEXTUAL = """
    attempt pivot parallel branch commit sleep deadline within limit on approval signal
    finally try yield timeout retry validated witnessed local deferred key result lease
    cache boot event secret shared asset route model in with realm isolate intercept
"""


def value_of(expression):
    (component,) = revl.compile_source(
        f"component C {{ let a = {expression} }}"
    ).components
    return component.body[0].value


def shape(value):
    if isinstance(value, ir.Literal):
        return value.value
    return (value.construct.rpartition(".")[2], *map(shape, value.parts()))


@pytest.mark.parametrize("word", CONTEXTUAL.split())
def test_a_new_word_is_still_a_legal_name(word):
    source = """
        type T = { @: Int }
        service S { emission fn @(@: Int) -> T }
        fn f(@: Int) -> Int { var n = @ § n += @ return n + @ }
        component C requires tx: S {
          config { @: Int }
          let @ = emit tx.@(config.@) compensate tx.@(@.@)
          emit tx.@(f(@.@))
        }
        component D requires @: S { emit @.@(1) emit @.@(2) }
    """

    after_let = ";" if word == "try" else ""
    program = revl.compile_source(source.replace("@", word).replace("§", after_let))

    assert [len(each.actions) for each in program.components] == [2, 2]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1_000", 1000),
        ("0xFF", 255),
        ("0B1_01", 5),
        ("0o17", 15),
        ("007", 7),
        ("-9223372036854775807", -(2**63) + 1),
        ("2.5", 2.5),
        ("1e3", 1000.0),
        (r'"a\"b\\c\d"', 'a"b\\c\\d'),
        (r"'it\'s \"'", "it's \\\""),
        ('"""\nfirst "quoted"\n  second\\"""', 'first "quoted"\n  second\\'),
        ('"// no comment"', "// no comment"),
        ('"`${a}`"', "`${a}`"),
    ],
)
def test_a_literal_has_the_value_written(written, value):
    found = value_of(written).value

    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("written", "grouped"),
    [
        ("1 + 2 * 3", ("+", 1, ("*", 2, 3))),
        ("1 - 2 - 3", ("-", ("-", 1, 2), 3)),
        ("1 < 2 === true", ("==", ("<", 1, 2), True)),
        ("true || false && true", ("||", True, ("&&", False, True))),
        (
            "true ? 1 : false ? 2 : 3",
            ("conditional", True, 1, ("conditional", False, 2, 3)),
        ),
        ("-9.mod(4)", ("-x", ("mod", 9, 4))),
        ("1\n-2", ("-", 1, 2)),
        ("[1 2, 3,]", ("list-literal", 1, 2, 3)),
        ("if (true) { 1 } else { 2 }", ("conditional", True, 1, 2)),
    ],
)
def test_operators_group_by_precedence(written, grouped):
    assert shape(value_of(written)) == grouped


def test_a_template_ends_at_its_balancing_brace():
    template = value_of('`$ \\n${ { a: "}" }.a // }\n}|${`in${"ner"}`}`')

    assert [piece for piece in template.pieces if isinstance(piece, str)] == [
        "$ \\n",
        "|",
    ]


@pytest.mark.parametrize(
    ("body", "backend", "code"),
    [
        ("@py { # todo }", "py", "# todo"),
        ('@python{ return "}" + """\n}""" }', "py", 'return "}" + """\n}"""'),
        ("@py {\n    if x:\n        return {}\n  }", "py", "if x:\n    return {}"),
        ("@py { a = 1\n      b = 2 }", "py", "a = 1\nb = 2"),
        ("@js { /* } */ return `}` + '}' }", "ts", "/* } */ return `}` + '}'"),
        ("@wasm { (; } ;) nop }", "wasm", "(; } ;) nop"),
        ("@rust { f::<'a>('}') }", "rust", "f::<'a>('}')"),
    ],
)
def test_a_host_body_is_kept_whole_and_dedented(body, backend, code):
    source = f"extern emission fn e() = {body}\ncomponent C {{ emit e() }}"

    (crossing,) = revl.compile_source(source).crossings

    assert crossing.body(backend).code == code


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (saga("# a note"), "`//`"),
        (saga("/* a note */"), "`//`"),
        (saga("const a = 1"), "`let`"),
        (saga("if (true and false) { }"), "`&&`"),
        (saga("let a = true or false"), "`||`"),
        (saga("if (not true) { }"), "`!`"),
        (saga('throw "no"'), "`fail"),
        (saga("let a = True"), "`true`"),
        (saga("if true { }"), "parentheses"),
        (saga("for (x in config.xs) { }"), "of items"),
        (saga("if (config.n = 1) { }"), "`==`"),
        (saga("emit s.back(“hi”)"), "straight quote"),
        (saga('emit s.back("${config.s}")'), "backticks"),
        (saga('emit s.back(f"{n}")'), "backticks"),
        (saga(r'emit s.back("a\nb")'), "does not unescape"),
        (saga("let a = Square(1 and 2)"), "`&&`"),
        (saga("emit s.send(n: 1)"), "by position"),
        (saga("let a = Shape.Dot"), "without its type"),
        (saga("let a = match 1 { 1 => 2 }"), "a pattern is a case"),
        (saga('match Dot { _ => fail "no" }'), "needs braces"),
        (saga("match Dot { _ => emit s.send(1) }"), "add braces"),
        (saga("if (true) return\nlet a = 1"), "`{ return }`"),
        (saga("if (true) return\nemit s.send(1)"), "`{ return }`"),
        (saga("try { emit s.send(1) } catch { }"), "`attempt emit`"),
        (saga("emit s.send(1) compensate { s.count() }"), "a block cannot stand"),
        (saga("parallel { emit s.send(1), emit s.send(2) }"), "between steps"),
        (saga("for (let x of config.xs) { }"), "of items"),
        (saga("sleep 1.5s"), "`90s`"),
        (saga("", "fn f(p: Point) { p.x = 1 }"), "assign a copy"),
        (saga("", "fn f(): Int { }"), "follows `->`"),
        (saga("", "service T { fn a(); fn b() }"), "between methods"),
        (saga("", "component D(n: Int) { }"), "`config"),
        (saga("let é = 1"), "ASCII"),
        (saga("let a\u00a0= 1"), "NO-BREAK SPACE"),
        (saga("let type = 1"), "reserved"),
        (saga("let a = None ?? true || false"), "parentheses"),
        (saga("let a = 9223372036854775808"), "does not fit"),
        (saga("let a = " + "9" * 5000), "does not fit"),
        (saga("let a = 1e999"), "does not fit"),
        (saga("sleep 5 minutes"), "the units are"),
        (saga("let a = (1"), "add its `)`"),
        (saga('let a = "open'), "never closed"),
        (saga("let a = `open"), "never closed"),
        (saga("", "def f() { }"), "`fn`"),
        (saga("", "compnent D { }"), "did you mean `component`?"),
        (saga("", "fn f(a: String) { }"), "did you mean `Str`?"),
        (saga("", "fn f(a: List<Int>) { }"), "`List[Str]`"),
        (saga("", "service T { fn a() timeout 5s\nfn b() }"), "in front of `fn a`"),
        (
            saga("", "service T { fn a(k: Str) idempotent(key: k)\nfn b(k: Str) }"),
            "`fn a`",
        ),
        (saga("", "service T { fn a() timeout 5s }"), "before `fn`"),
    ],
    ids=lambda value: value[-40:],
)
def test_a_habit_or_slip_gets_a_hint(source, said):
    first = diagnostics(source)[0]

    assert said in f"{first.message} {first.help}"


def test_each_declaration_reports_its_own_syntax_error():
    found = errors("service A { fn }\ntype B = \nfn ok() { }\ncomponent C { let = 1 }")

    assert [each.span.line for each in found] == [1, 3, 4]


def test_a_skipped_declaration_never_swallows_the_component_after_it():
    program = revl.compile_source("event Paid\ncomponent A { } component B { }")

    assert [each.name for each in program.components] == ["A", "B"]
