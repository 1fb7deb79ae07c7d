"""The open documents, and places in them as the client counts them."""

import os
from pathlib import Path

from lsprotocol import types as lsp
from pygls import uris
from pygls.lsp.server import LanguageServer

from revl.diagnostics import Edit, RevlError
from revl.editor.analysis import Analysis, Unsaved, analyse
from revl.project import find_project
from revl.source import Source, Span
from revl.workspace import files_in

_BOM = "\ufeff"


class Documents:
    """Lines are counted here: pygls also ends one at U+2028 and at a form feed."""

    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._texts: dict[str, str] = {}
        self._uris: dict[str, str] = {}
        """By real path."""
        self._analyses: dict[str, Analysis] = {}

    @property
    def unsaved(self) -> Unsaved:
        return {identity: self._texts[uri] for identity, uri in self._uris.items()}

    def put(self, uri: str, text: str | None) -> list[str]:
        """With None it is closed. Gives the open documents to check again."""
        identity = os.path.realpath(_path(uri))
        if text is None:
            self._texts.pop(uri, None)
            self._uris.pop(identity, None)
        else:
            self._texts[uri], self._uris[identity] = text, uri
        for other, analysis in list(self._analyses.items()):
            if other == uri or identity in analysis.imports:
                del self._analyses[other]
        return [each for each in self._texts if each not in self._analyses]

    def forget_analyses(self) -> list[str]:
        """For when files on disk have changed."""
        self._analyses.clear()
        return list(self._texts)

    def is_open(self, uri: str) -> bool:
        return uri in self._texts

    def analysis(self, uri: str) -> Analysis:
        if uri not in self._texts:
            return analyse(_path(uri), "", {})
        if uri not in self._analyses:
            self._analyses[uri] = analyse(_path(uri), self._texts[uri], self.unsaved)
        return self._analyses[uri]

    def paths_near(self, uri: str) -> list[str]:
        """The files that may use a name of this one."""
        workspace, home = self._server.workspace, Path(_path(uri)).parent
        roots = [*workspace.folders, *filter(None, [workspace.root_uri])]
        folders = [Path(_path(root)) for root in roots]
        try:
            project = find_project(home)
        except RevlError:
            project = None
        folders += [project.path.parent.absolute()] if project else []
        found = [path for folder in dict.fromkeys(folders) for path in files_in(folder)]
        found += home.glob("*.revl")
        return [*map(str, found), *map(_path, self._texts)]

    def uri(self, path: str) -> str:
        known = self._uris.get(os.path.realpath(path))
        return known or uris.from_fs_path(os.path.abspath(path)) or path

    def offset(self, source: Source, position: lsp.Position) -> int:
        if position.line >= len(source.lines):
            return len(source.text)
        left = position.character - self._units(self._prefix(source, position.line))
        offset = source.line_starts[position.line]
        for character in source.lines[position.line]:
            left -= self._units(character)
            offset += left >= 0
            if left <= 0:
                break
        return offset

    def range(self, span: Span) -> lsp.Range:
        return lsp.Range(
            self._position(span), self._position(span._replace(start=span.end))
        )

    def location(self, span: Span) -> lsp.Location:
        return lsp.Location(self.uri(span.source.path), self.range(span))

    def text_edit(self, edit: Edit) -> lsp.TextEdit:
        first_line = self._text(edit.span.source).partition("\n")[0]
        line_end = "\r\n" if first_line.endswith("\r") else "\n"
        return lsp.TextEdit(self.range(edit.span), edit.text.replace("\n", line_end))

    def workspace_edit(self, edits: list[Edit]) -> lsp.WorkspaceEdit:
        changes: dict[str, list[lsp.TextEdit]] = {}
        for edit in edits:
            uri = self.uri(edit.span.source.path)
            changes.setdefault(uri, []).append(self.text_edit(edit))
        return lsp.WorkspaceEdit(changes=changes)

    def _position(self, span: Span) -> lsp.Position:
        line = span.line - 1
        before = span.source.lines[line][: span.column - 1]
        return lsp.Position(line, self._units(self._prefix(span.source, line) + before))

    def _prefix(self, source: Source, line: int) -> str:
        """A source has no byte-order mark, but the client's text may."""
        return _BOM if line == 0 and self._text(source).startswith(_BOM) else ""

    def _text(self, source: Source) -> str:
        return self._texts.get(self.uri(source.path), "")

    def _units(self, text: str) -> int:
        return int(self._server.workspace.position_codec.client_num_units(text))


def _path(uri: str) -> str:
    """A document that is no file, such as an untitled one, gets a name of its own."""
    path = uris.to_fs_path(uri) if uri.startswith("file:") else None
    return path or os.path.abspath(uri.replace("/", "_"))
