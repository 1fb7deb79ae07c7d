"""`--input`, as people save it or type it."""

import codecs
import json
import os
import re
import sys
from pathlib import Path

from revl import ir
from revl.diagnostics import Diagnostic, RevlError, did_you_mean
from revl.ir import Json
from revl.model import wire
from revl.source import Source, Span
from revl.verify.hosts.stand_ins import StandIns

_STRING = r'"(?:[^"\\]|\\.)*"'
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CAUSES = [
    (r"[“”„‘’«»]", "it has curly quotes", 'JSON needs straight ones: `"`'),
    (r"'", "it has single quotes", 'JSON needs double ones: `"`'),
    (r",\s*[}\]]", "it has a comma after the last item", "remove that comma"),
    (r"//|/\*|#", "it has a comment", "JSON has none; remove it"),
    (
        r"\b(True|False|None)\b",
        "it has a Python constant",
        "JSON spells them `true`, `false` and `null`",
    ),
    (
        r"(?<=[{,])\s*\w+\s*:",
        "a field's name has no quotes",
        "if the shell removed them, put the JSON in single quotes or in a file",
    ),
]


def read_input(given: str) -> Json:
    """From JSON text, a file (`FILE` or `@FILE`), or standard input (`-`)."""
    if given == "-":
        return _parse(_decoded(sys.stdin.buffer.read(), "standard input"), "<stdin>")
    is_text = given.lstrip("\ufeff \t\r\n'‘“").startswith(("{", "[", '"'))
    if (is_text or not given.strip()) and not os.path.isfile(given):
        return _parse(given, "--input")
    path = given.removeprefix("@")
    try:
        data = Path(path).expanduser().read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        raise _error(
            f"`--input {given}` is neither a JSON object nor a file that can be read",
            why=(getattr(error, "strerror", None) or str(error),),
            help="""give `--input '{"field": "value"}'` or `--input FILE`""",
        ) from None
    return _parse(_decoded(data, f"`{path}`"), path)


def check_input(component: ir.Component, config: Json) -> None:
    try:
        wire.decode_input(component, config)
    except wire.TypeMismatch as mismatch:
        name = re.split(r"[.\[]", mismatch.path)[0]
        field = next((f for f in component.config_fields if f.name == name), None)
        example = json.dumps(StandIns(component).config(), ensure_ascii=False)
        raise _error(
            f"the input does not fit `{component.full_name}`: {mismatch}",
            span=field.span if field else component.span,
            help=did_you_mean(mismatch.path.rpartition(".")[2], mismatch.known)
            or f"this input fits: {example}",
        ) from None


def _decoded(data: bytes, name: str) -> str:
    encoding = next((e for mark, e in _MARKS.items() if data.startswith(mark)), "utf-8")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        raise _error(f"{name} is not UTF-8 text", help="save it as UTF-8") from None


def _parse(text: str, name: str) -> Json:
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    # Outside a string, a space of any width is only a space.
    spaces = r"[\u00a0\u2000-\u200b\u202f\u3000\ufeff]"
    text = re.sub(f"({_STRING})|{spaces}", lambda found: found[1] or " ", text)
    if not text.strip():
        raise _error(f"the input in {name} is empty", help="give a JSON object")
    try:
        config = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise _not_json(Source(name=name, path=name, text=text), error) from None
    except (RecursionError, ValueError):
        raise _error("the input nests too deeply, or has too long a number") from None
    if not isinstance(config, dict):
        help = 'give the config fields by name: `{"field": "value"}`'
        raise _error("the input is not a JSON object", help=help)
    return config


def _without_repeats(pairs: list[tuple[str, Json]]) -> Json:
    fields: dict[str, Json] = {}
    for name, value in pairs:
        if name in fields:
            raise _error(f"the input gives `{name}` twice", help="keep one of them")
        fields[name] = value
    return fields


def _not_json(source: Source, error: json.JSONDecodeError) -> RevlError:
    outside_strings = re.sub(_STRING, lambda s: '"' * len(s[0]), source.text)
    for pattern, cause, help in _CAUSES:
        if found := re.search(pattern, outside_strings):
            span = Span(source, *found.span())
            return _error(f"the input is not JSON: {cause}", span=span, help=help)
    cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
    span = Span(source, error.pos, error.pos + 1)
    return _error(f"the input is not JSON: {cause}", span=span)


def _error(
    message: str,
    *,
    span: Span | None = None,
    why: tuple[str, ...] = (),
    help: str | None = None,
) -> RevlError:
    return RevlError(
        Diagnostic(code="input", message=message, span=span, why=why, help=help)
    )
