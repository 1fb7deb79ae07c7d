"""Reads source files as people save them."""

import codecs
from pathlib import Path

from revl import limits
from revl.diagnostics import Diagnostic, RevlError
from revl.source import Source, Span

_SAVE_AS_UTF8 = "save it as UTF-8"


def read_source(path: Path, name: str, used_at: Span | None = None) -> Source:
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except IsADirectoryError:
        help = "name a `.revl` file in it"
        raise _unreadable(path, "it is a folder", help, used_at) from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        help = "check the path" + ", which is relative to this file" * bool(used_at)
        raise _unreadable(path, cause.lower(), help, used_at) from None
    return decode_source(data, name, path, used_at)


def decode_source(
    data: bytes, name: str, path: Path, used_at: Span | None = None
) -> Source:
    _check_size(len(data), str(path))
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:2]:
        raise _unreadable(path, "it is UTF-16", _SAVE_AS_UTF8, used_at)
    try:
        return source_of(data.decode("utf-8"), name, str(path))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"line {line} is not UTF-8, and may be Latin-1"
        raise _unreadable(path, cause, _SAVE_AS_UTF8, used_at) from None


def _unreadable(path: Path, cause: str, help: str, used_at: Span | None) -> RevlError:
    message = f"cannot read {path}: {cause}"
    return RevlError(Diagnostic(code="file", message=message, span=used_at, help=help))


def source_of(text: str, name: str, path: str) -> Source:
    try:
        _check_size(len(text.encode()), path)
    except UnicodeEncodeError:
        message = f"{path} holds half of a surrogate pair, which is not text"
        raise RevlError(
            Diagnostic(code="file", message=message, help="remove it")
        ) from None
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return Source(name=name, path=path, text=text)


def _check_size(size: int, path: str) -> None:
    if size > limits.FILE_BYTES:
        message = f"{path} is larger than {limits.FILE_BYTES // 2**20} MiB"
        raise limits.exceeded(message, None, "split it into several files")
