"""The record, in an output folder, of the files that revl wrote and their options."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from revl.diagnostics import Diagnostic, RevlError

MANIFEST = ".revl-manifest.json"


class Fingerprint(NamedTuple):
    first_line: str
    whole: str

    @classmethod
    def of(cls, content: bytes) -> "Fingerprint":
        first_line, _, _ = content.partition(b"\n")
        return cls(*(sha256(part).hexdigest()[:16] for part in (first_line, content)))


class Manifest(NamedTuple):
    generated: Mapping[str, Fingerprint]
    options: Mapping[str, str] | None
    """None in a folder from revl's first release, which did not record them."""
    version: str | None = None
    """Of the revl that wrote it. None before 0.3."""

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """An empty one if the folder has none."""
        content = read_file(folder / MANIFEST)
        if not content:
            return cls({}, {})
        try:
            fields = json.loads(content)
            generated = {
                path: Fingerprint(*hashes.split())
                for path, hashes in fields["generated"].items()
                if is_inside(path)
            }
            options, version = fields.get("options"), fields.get("revl")
            if options is not None:
                options = {name: str(text) for name, text in options.items()}
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            problem = Diagnostic(
                code="output",
                message=f"{folder / MANIFEST} is damaged",
                why=("without it, revl cannot tell its own files from yours",),
                help="restore it, or delete it and the generated files beside it",
            )
            raise RevlError(problem) from None
        return cls(generated, options, version and str(version))

    def as_bytes(self) -> bytes:
        fields = {
            "revl": self.version,
            "options": dict(sorted((self.options or {}).items())),
            "generated": {path: " ".join(of) for path, of in self.generated.items()},
        }
        return json.dumps(fields, indent=2).encode() + b"\n"


def is_inside(path: str) -> bool:
    """Whether `path` is a plain relative path, on every system."""
    parts = PurePosixPath(path).parts
    is_plain = "/".join(parts) == path and "\\" not in path and path.isprintable()
    leaves = ".." in parts or PureWindowsPath(path).anchor
    return is_plain and bool(parts) and not leaves


def read_file(file: Path) -> bytes | None:
    """With LF line ends, since git may check generated files out with CRLF."""
    try:
        return file.read_bytes().replace(b"\r\n", b"\n")
    except FileNotFoundError:
        return None
