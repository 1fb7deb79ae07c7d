"""Sagas made of names and strings that mean something to a target language."""

from typing import NamedTuple

NAMES = [
    # Keywords and globals of Python, of TypeScript, and of Grove
    *("class", "def", "lambda", "self", "list", "str", "print", "Exception", "typing"),
    *("Type", "Len", "List_", "Sorted"),
    *("Date", "Object", "Promise", "Error", "this", "new", "delete", "function"),
    *("undefined", "arguments", "eval", "constructor", "toString", "then", "exports"),
    *("__proto__", "__init__", "__class__", "__hidden", "_x", "x_"),
    *("input", "node", "edge", "data", "invoke", "compensation", "v1", "externs"),
    # Names that generated code has a use for
    *("saga", "step", "run", "workflow", "hosts", "Hosts", "Step", "Saga", "Rejected"),
    *("value", "tag", "reply", "client", "record_residue", "recordResidue"),
    # Names that a careless renaming would merge
    *("class_", "class_2", "order_id", "orderId", "OrderId", "orderid", "ORDER_ID"),
    "order__id",
]

STRINGS = [
    *(
        "",
        " padded ",
        'say "hi" twice',
        "it's",
        "`tick`",
        "back\\slash\\",
        "\\n\\u0041",
    ),
    *("/* */", "// # not a comment", "${name}", "{{ name }} {% if %}", "{0} %s $&"),
    *("two\nlines\n", "tab\there", "a\u2028b\u2029c\x85d", "\x1b[0m\x7f", "é 漢 😀"),
    "long " * 40,
]


class Saga(NamedTuple):
    """A component, and what running it must come to. Calling `stop.now` fails."""

    name: str
    source: str
    calls: list
    config: dict | None = None
    result: object = None


def _each(template, names=NAMES, between=" "):
    return between.join(template.replace("@", name) for name in names)


def _raw(text):
    return f'"""\n{text}"""'


def _saga(name, steps, calls, config=None, result=None, header=""):
    source = f"component {name} requires echo: Echo, stop: Stop {header} {{ {steps} }}"
    return Saga(name, source, calls, config, result)


def _echoes(values, call="echo.text"):
    return [(call, [value]) for value in values]


_OWN_NAMES = {name: name for name in NAMES}
_STOP = [("stop.now", [])]
_TEXTS = {f"s{index}": text for index, text in enumerate(STRINGS)}

_SERVICES = """
service Echo { emission fn text(text: Str) -> Str emission fn back(text: Str) -> Str }
service Stop { emission fn now() }
"""

# Every host replies with its first argument.
_WIRE_DECLARATIONS = f"""{_SERVICES}
type Fields = {{ {_each("@: Str")} }}
type Kept = {{ {_each("@: Str?")} }}
type Texts = {{ {_each("@: Str", _TEXTS)} }}
service Methods {{ {_each("emission fn @(@: Str)")} }}
service Wide {{
  emission fn params({_each("@: Str")})
  emission fn fields(all: Fields) -> Fields
}}
"""
_WIRE = [
    *(_saga(name, f'emit echo.text("{name}")', _echoes([name])) for name in NAMES),
    _saga(
        "AsKeys",
        _each('emit @.text("@")'),
        [(f"{name}.text", [name]) for name in NAMES],
        header=_each(", @: Echo"),
    ),
    _saga(
        "AsMethods",
        _each('emit methods.@("@")'),
        [(f"methods.{name}", [name]) for name in NAMES],
        header=", methods: Methods",
    ),
    _saga(
        "AsParamsAndConfig",
        f"config {{ {_each('@: Str')} }} emit wide.params({_each('config.@')})",
        [("wide.params", NAMES)],
        config=_OWN_NAMES,
        header=", wide: Wide",
    ),
    _saga(
        "AsFields",
        "config { all: Fields } let got = emit wide.fields(config.all) "
        + _each("emit echo.text(got.@)"),
        [("wide.fields", [_OWN_NAMES]), *_echoes(NAMES)],
        config={"all": _OWN_NAMES},
        header=", wide: Wide",
    ),
    _saga(
        "AsBindings",
        _each('let @ = emit echo.text("@") compensate echo.back(@)')
        + " emit stop.now() "
        + f"on compensated -> Kept {{ return {{ {_each('@: @')} }} }}".replace(
            "compensation: compensation", "compensation: compensation.compensation"
        ),
        _echoes(NAMES) + _STOP + _echoes(NAMES[::-1], "echo.back"),
        result=_OWN_NAMES,
    ),
    _saga(
        "Literals",
        " ".join(
            f"emit echo.text({raw}) compensate echo.back({raw})"
            for raw in map(_raw, STRINGS)
        )
        + " emit stop.now() on compensated -> Texts { return { "
        + " ".join(f"{field}: {_raw(text)}" for field, text in _TEXTS.items())
        + " } }",
        _echoes(STRINGS) + _STOP + _echoes(STRINGS[::-1], "echo.back"),
        result=_TEXTS,
    ),
    _saga(
        "Defaults",
        "config { "
        + " ".join(f"{field}: Str = {_raw(text)}" for field, text in _TEXTS.items())
        + " } "
        + _each("emit echo.text(config.@)", _TEXTS),
        _echoes(STRINGS),
    ),
]

_TYPES_DECLARATIONS = f"""{_SERVICES}
{_each("type @ = { of_@: Str }")}
{_each("extern emission fn @(all: @) = #py { pass } = #ts { }").replace("#", "@")}
"""
_TYPES = [
    _saga(
        "AsTypesAndExterns",
        f"config {{ {_each('of_@: @')} }} {_each('emit @(config.of_@)')}",
        [(name, [{f"of_{name}": name}]) for name in NAMES],
        config={f"of_{name}": {f"of_{name}": name} for name in NAMES},
    ),
]

_CASES_DECLARATIONS = f"""{_SERVICES}
type Cases = {_each("@(Str)", between=" | ")}
service Pick {{ emission fn one(one: Cases) -> Cases }}
"""
_TAGGED = [{"tag": name, "value": name} for name in NAMES]
_CASES = [
    _saga(
        "AsCases",
        "for (each of ["
        + _each('@("@")', between=", ")
        + "]) { let got = emit pick.one(each) emit echo.text(match got { "
        + _each("@(text) => `@=${text}`", between=", ")
        + " }) }",
        [
            call
            for case in _TAGGED
            for call in (
                ("pick.one", [case]),
                ("echo.text", ["{tag}={value}".format(**case)]),
            )
        ],
        header=", pick: Pick",
    ),
]

_FUNCTIONS_DECLARATIONS = _SERVICES + _each(
    'fn @(text: Str) -> Str { return text + "@" }'
)
_FUNCTIONS = [_saga("AsFunctions", _each('emit echo.text(@(""))'), _echoes(NAMES))]

_TEMPLATED = [text for text in STRINGS if "`" not in text and "${" not in text]
_LOCALS_DECLARATIONS = f"""{_SERVICES}
type Fields = {{ {_each("@: Str")} }}
service Wide {{ emission fn fields(all: Fields) emission fn map(all: Map[Str, Str]) }}
fn gather({_each("@: Str")}) -> Fields {{ return {{ {_each("@: @")} }} }}
fn keyed(keys: List[Str]) -> Map[Str, Str] {{
  var all: Map[Str, Str] = Map.empty()
  for (key of keys) {{ all = all.set(key, key) }}
  return all
}}
"""
_LOCALS = [
    _saga(
        "AsLocals",
        _each('let @ = "@"') + f" emit wide.fields(gather({_each('@', between=', ')}))",
        [("wide.fields", [_OWN_NAMES])],
        header=", wide: Wide",
    ),
    _saga(
        "AsMapKeys",
        f"emit wide.map(keyed([{', '.join(map(_raw, NAMES + STRINGS))}]))",
        [("wide.map", [{key: key for key in NAMES + STRINGS}])],
        header=", wide: Wide",
    ),
    _saga(
        "Templates",
        'config { hole: Str = "-" } '
        + " ".join(f"emit echo.text(`{t}${{config.hole}}{t}`)" for t in _TEMPLATED),
        _echoes(f"{text}-{text}" for text in _TEMPLATED),
    ),
]

# Files of their own, because one name cannot be a function, a case and an extern.
FILES = {
    "wire": (_WIRE_DECLARATIONS, _WIRE),
    "types": (_TYPES_DECLARATIONS, _TYPES),
    "cases": (_CASES_DECLARATIONS, _CASES),
    "functions": (_FUNCTIONS_DECLARATIONS, _FUNCTIONS),
    "locals": (_LOCALS_DECLARATIONS, _LOCALS),
}
