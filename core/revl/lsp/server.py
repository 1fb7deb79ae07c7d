"""The server's handlers."""

import asyncio

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from revl.diagnostics import Edit, RevlError
from revl.editor.completion import completions
from revl.editor.hover import hover
from revl.editor.outline import Entry, Kind, outline
from revl.editor.references import CannotRenameError, References
from revl.editor.symbols import Symbols, used_file
from revl.formatter import format_source
from revl.lsp import problems
from revl.lsp.documents import Documents
from revl.source import Span
from revl.version import __version__

_PAUSE_SECONDS = 0.005
"""Edits that arrive together are checked once."""

_KINDS: dict[Kind, str] = {
    "component": "Class",
    "service": "Interface",
    "method": "Method",
    "function": "Function",
    "type": "Struct",
    "field": "Field",
    "case": "EnumMember",
    "key": "Property",
    "variable": "Variable",
    "module": "Module",
    "keyword": "Keyword",
}

# Whole texts, since pygls misplaces a partial change after U+2028 or a form feed.
server = LanguageServer(
    "revl", __version__, text_document_sync_kind=lsp.TextDocumentSyncKind.Full
)
documents = Documents(server)
_unpublished: dict[str, None] = {}


def _publish_soon(uris: list[str]) -> None:
    if not _unpublished:
        asyncio.get_running_loop().call_later(_PAUSE_SECONDS, _publish)
    _unpublished.update(dict.fromkeys(uris))


def _publish() -> None:
    uris = list(_unpublished)
    _unpublished.clear()
    for uri in uris:
        found, version = [], None
        if documents.is_open(uri):
            found = problems.diagnostics(documents, documents.analysis(uri))
            version = server.workspace.get_text_document(uri).version
        server.text_document_publish_diagnostics(
            lsp.PublishDiagnosticsParams(uri, found, version)
        )


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def changed(params: lsp.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    text = server.workspace.get_text_document(uri).source
    _publish_soon([uri, *documents.put(uri, text)])


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: lsp.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    _publish_soon([uri, *documents.put(uri, None)])


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
@server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def changed_on_disk(params: object) -> None:
    _publish_soon(documents.forget_analyses())


@server.feature(
    lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=["."])
)
def complete(params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    source = documents.analysis(params.text_document.uri).source
    offset = documents.offset(source, params.position)
    return [
        lsp.CompletionItem(
            text, kind=lsp.CompletionItemKind[_KINDS[kind]], detail=detail or None
        )
        for text, kind, detail in completions(source, offset, documents.unsaved)
    ]


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
def describe(params: lsp.HoverParams) -> lsp.Hover | None:
    analysis = documents.analysis(params.text_document.uri)
    text = hover(analysis, documents.offset(analysis.source, params.position))
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, text)) if text else None


def _name_at(uri: str, position: lsp.Position) -> tuple[Span, Span] | None:
    """The name there, and that of its declaration."""
    analysis = documents.analysis(uri)
    symbols = Symbols(analysis)
    name = symbols.at(documents.offset(analysis.source, position))
    return name and (name, symbols.declarations[name])


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def definition(params: lsp.DefinitionParams) -> lsp.Location | None:
    uri = params.text_document.uri
    if found := _name_at(uri, params.position):
        return documents.location(found[1])
    analysis, top = documents.analysis(uri), lsp.Position(0, 0)
    path = used_file(analysis, documents.offset(analysis.source, params.position))
    return lsp.Location(documents.uri(path), lsp.Range(top, top)) if path else None


@server.feature(lsp.TEXT_DOCUMENT_REFERENCES)
def references(params: lsp.ReferenceParams) -> list[lsp.Location]:
    uri = params.text_document.uri
    if not (found := _name_at(uri, params.position)):
        return []
    spans = References(found[1], documents.paths_near(uri), documents.unsaved).spans
    left_out = (
        None if params.context.include_declaration else documents.location(found[1])
    )
    return [each for each in map(documents.location, spans) if each != left_out]


@server.feature(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(params: lsp.PrepareRenameParams) -> lsp.Range | None:
    found = _name_at(params.text_document.uri, params.position)
    return documents.range(found[0]) if found else None


@server.feature(lsp.TEXT_DOCUMENT_RENAME)
def rename(params: lsp.RenameParams) -> lsp.WorkspaceEdit | None:
    uri = params.text_document.uri
    if not (found := _name_at(uri, params.position)):
        return None
    uses = References(found[1], documents.paths_near(uri), documents.unsaved)
    try:
        return documents.workspace_edit(uses.renamed(params.new_name))
    except CannotRenameError as why:
        raise JsonRpcException(str(why), lsp.LSPErrorCodes.RequestFailed) from None


@server.feature(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def symbols(params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
    file = documents.analysis(params.text_document.uri).parsed.file
    return [_symbol(entry) for entry in outline(file)]


def _symbol(entry: Entry) -> lsp.DocumentSymbol:
    return lsp.DocumentSymbol(
        name=entry.name.text,
        kind=lsp.SymbolKind[_KINDS[entry.kind]],
        range=documents.range(entry.span),
        selection_range=documents.range(entry.name.span),
        detail=entry.summary,
        children=[_symbol(child) for child in entry.children],
    )


@server.feature(lsp.TEXT_DOCUMENT_FORMATTING)
def format_document(params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
    source = documents.analysis(params.text_document.uri).source
    try:
        text = format_source(source)
    except RevlError:
        return []  # its diagnostics say why
    edit = Edit(Span(source, 0, len(source.text)), text)
    return [documents.text_edit(edit)] if text != source.text else []


@server.feature(
    lsp.TEXT_DOCUMENT_CODE_ACTION,
    lsp.CodeActionOptions(code_action_kinds=[lsp.CodeActionKind.QuickFix]),
)
def quick_fixes(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    analysis = documents.analysis(params.text_document.uri)
    return problems.quick_fixes(documents, analysis, params.range)
