"""Files as people save them, imports, and the stated limits."""

import pytest

import revl
from revl import limits
from tests.language.support import diagnostics, errors, saga
from tests.support.cli import EXAMPLES
from tests.support.cli import revl as cli

CLEAN = (EXAMPLES / "order.revl").read_text(encoding="utf-8") + "// é 漢 😀\n"


def write(folder, **files):
    for name, text in files.items():
        path = folder / f"{name.replace('__', '/')}.revl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return folder / "main.revl"


def failure(path):
    call = cli("check", path)
    assert call.status == 1
    return call.err


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("  ", "\t"),
        CLEAN.rstrip(),
    ],
    ids=["bom", "crlf", "cr", "tabs", "no-final-newline"],
)
def test_a_file_gives_the_same_output_however_and_wherever_it_was_saved(
    saved, tmp_path
):
    path = tmp_path / "мои саги" / "saga.revl"
    path.parent.mkdir()
    path.write_bytes(saved.encode())

    assert revl.render(revl.compile_file(path), "temporal-py") == revl.render(
        revl.compile_source(CLEAN), "temporal-py"
    )


def test_columns_count_characters():
    (error,) = errors('component C { let a = "é😀" + nope }')

    assert error.span.column == 30


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN.encode("utf-16"), "UTF-16"),
        (CLEAN.encode("utf-16-be"), "UTF-16"),
        ("component C { }\n// café".encode("latin-1"), "line 2 is not UTF-8"),
        (b"", "is empty"),
        (b"// nothing yet", "has no component"),
        (b" " * (limits.FILE_BYTES + 1), "larger than 2 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_is_told_why(data, cause, tmp_path):
    (tmp_path / "a.revl").write_bytes(data)

    assert cause in failure(tmp_path / "a.revl")


def test_a_folder_or_a_missing_file_is_told_why(tmp_path):
    assert "it is a folder" in failure(tmp_path)
    assert "no such file" in failure(tmp_path / "absent.revl")


def test_imports_resolve_against_the_importing_file(tmp_path):
    main = write(
        tmp_path,
        main="""use "lib/pay.revl" { Pay, fee } use "./lib/money.revl" as money
            component C requires pay: Pay {
              let kind: money.Kind = money.Card(1)
              emit pay.charge(money.twice(fee()), kind)
            }""",
        lib__pay="""use "money.revl" { Kind, twice }
            service Pay { emission fn charge(cents: Int, kind: Kind) }
            fn base() -> Int { return 1 }
            pub fn fee() -> Int { return twice(base()) }""",
        lib__money="""pub type Kind = Cash | Card(Int)
            pub fn twice(n: Int) -> Int { return n * 2 }""",
    )

    functions = revl.compile_file(main).functions

    assert {each.name: each.span.at for each in functions} == {
        "twice": "lib/money.revl:2",
        "base": "lib/pay.revl:3",
        "fee": "lib/pay.revl:4",
    }


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        ('use "lib.revl" { hidden }', "private to lib.revl"),
        ('use "lib.revl" { Absent }', "has no `Absent`"),
        ('use "lib.revl" as lib fn f() { lib.hidden() }', "private to lib.revl"),
        ('use "absent.revl" { a }', "no such file"),
        ('use "loop.revl" { }', "main.revl -> loop.revl -> main.revl"),
        ('use "/lib.revl" { }', "relative path"),
        ('use "lib.revl" as lib fn f() { let a = lib.Secretly }', "has no `Secretly`"),
        ('use "lib.revl" as lib fn f() { let a = lib.typo }', "has no `typo`"),
        ('use "lib.revl" as lib fn f(a: lib.make) { }', "is not a type"),
        ('use "lib.revl" { make } fn f() { let a: Id = make() }', "must import it"),
    ],
)
def test_a_bad_import_is_told_why(use, cause, tmp_path):
    main = write(
        tmp_path,
        main=f"{use} component C {{ }}",
        lib="fn hidden() { } component Other { } type Kind = Secretly | Openly "
        "pub type Id = { n: Int } pub fn make() -> Id { return { n: 1 } }",
        loop='use "main.revl" { }',
    )

    assert cause in failure(main)


def test_externs_of_one_name_clash_only_if_both_are_called(tmp_path):
    log = "pub extern emission fn log() = @py { pass }"
    start = f'use "lib.revl" as lib {log} component C {{ emit log()'

    one = revl.compile_file(write(tmp_path, lib=log, main=start + " }"))
    both = failure(write(tmp_path, main=start + " emit lib.log() }"))

    assert [each.span.source.name for each in one.crossings] == ["main.revl"]
    assert "`log` is declared twice" in both


def test_defaults_that_call_functions_do_not_multiply():
    doubling = (
        f"fn f{n + 1}(a: Int = f{n}() + f{n}()) -> Int {{ return a }}"
        for n in range(20)
    )
    source = saga("let a = f20()", "fn f0() -> Int { return 1 } " + " ".join(doubling))

    assert (
        len(revl.render(revl.compile_source(source), "temporal-py")["workflows.py"])
        < 20_000
    )


MANY = 5_000
TOO_LARGE = {
    "parentheses": saga(f"let a = {'(' * MANY}1{')' * MANY}"),
    "sum": saga("let a = 1" + " + 1" * MANY),
    "short-sum": saga("let a = 1" + " + 1" * limits.EXPRESSION_DEPTH),
    "prefixes": saga(f"let a = {'!' * MANY}true"),
    "methods": saga('let a = ""' + ".trim()" * MANY),
    "templates": saga(f"let a = {'`${' * MANY}1{'}`' * MANY}"),
    "conditionals": saga(f"let a = {'true ? 1 : ' * MANY}1"),
    "else-if": saga("if (true) { }" + " else if (true) { }" * MANY),
    "blocks": saga("if (true) { " * 17 + "}" * 17),
    "duration": saga("sleep 36501d"),
    "aliases": saga("", " ".join(f"type T{n} = List[T{n + 1}]" for n in range(MANY))),
    "doubling-types": saga(
        "", " ".join(f"type T{n + 1} = {{ a: T{n}, b: T{n} }}" for n in range(30))
    ),
    "doubling-values": saga(
        "let a0 = 1 "
        + " ".join(f"let a{n + 1} = {{ a: a{n}, b: a{n} }}" for n in range(30))
    ),
    "growing-results": saga(
        "let a0 = 1 " + " ".join(f"let a{n + 1} = Ok(a{n})" for n in range(MANY))
    ),
    "growing-maps": saga(
        "let a0 = 1 "
        + " ".join(f'let a{n + 1} = Map.empty().set("", a{n})' for n in range(MANY))
    ),
    "learnt-types": saga(
        "",
        "fn f() { "
        + " ".join(f"var a{n} = []" for n in range(MANY + 1))
        + " ".join(f" a{n} = [{{ a: a{n + 1}, b: a{n + 1} }}]" for n in range(MANY))
        + "}",
    ),
    "calls": saga(
        "",
        " ".join(f"fn f{n}() {{ f{n + 1}() }}" for n in range(MANY))
        + f" fn f{MANY}() {{ }}",
    ),
    "omitted-arguments": saga(
        "let _ = f() " * 500,
        f"fn f({' '.join(f'p{n}: Int = 1' for n in range(500))}) {{ }}",
    ),
    "converted-records": saga(
        "",
        f"type Ints = {{ {' '.join(f'f{n}: Int' for n in range(500))} }} "
        f"type Floats = {{ {' '.join(f'f{n}: Float' for n in range(500))} }} "
        f"fn f(ints: Ints) {{ {'let _: Floats = ints ' * 500} }}",
    ),
    "declared-compensations": saga(
        "emit e() " * 500,
        "extern emission fn u(xs: List[Int]) = @py { pass } "
        f"extern emission fn e() compensate u([{'1 ' * 500}]) = @py {{ pass }}",
    ),
    "tokens": ";" * (limits.TOKENS + 1),
}


@pytest.mark.parametrize("case", TOO_LARGE)
def test_a_program_past_a_limit_is_refused(case):
    assert [each.code for each in errors(TOO_LARGE[case])] == ["too-large"]


def test_a_flood_of_problems_is_cut_and_says_so():
    *shown, last = diagnostics(saga("nope " * MANY))

    assert len(shown) == 1_000
    assert "first 1,000 problems" in last.message


def test_a_flood_of_warnings_hides_no_error():
    assert errors(saga("let a = nope", f"fn f() {{ {'1 ' * MANY} }}"))
