"""One `revl lsp` process, driven over its standard streams by pytest-lsp's client."""

import asyncio
import re
import sys
from itertools import count

import pytest
from lsprotocol import types as lsp
from pytest_lsp import client_capabilities, make_test_lsp_client

CURSOR = "‸"
_versions = count(1)


@pytest.fixture(scope="session")
async def client():
    client = make_test_lsp_client()
    await client.start_io(sys.executable, "-m", "revl", "lsp")
    capabilities = client_capabilities("visual-studio-code")
    await client.initialize_session(lsp.InitializeParams(capabilities=capabilities))
    yield client
    await client.shutdown_session()
    await client.stop()


@pytest.fixture
async def editor(client, tmp_path):
    editor = Editor(client, tmp_path)
    client.messages.clear()
    yield editor
    for name in list(editor.texts):
        await editor.close(name)


class Editor:
    """Keeps texts as an editor does, with places in UTF-16 units."""

    def __init__(self, client, folder):
        self.client, self.folder, self.texts = client, folder, {}
        self.cursor = {}

    def uri(self, name="a.revl"):
        return (self.folder / name).as_uri()

    def document(self, name="a.revl"):
        return lsp.TextDocumentIdentifier(self.uri(name))

    async def type(self, text, name="a.revl"):
        """Opens or changes a document, and gives its diagnostics."""
        self.send(text, name)
        return await self.published(name)

    def send(self, text, name):
        self.client.diagnostics.pop(self.uri(name), None)
        *lines, last = re.split(r"\r\n|\n", text.partition(CURSOR)[0])
        place = lsp.Position(len(lines), len(last.encode("utf-16-le")) // 2)
        self.cursor = {"text_document": self.document(name), "position": place}
        text, uri, version = text.replace(CURSOR, ""), self.uri(name), next(_versions)
        if name in self.texts:
            self.client.text_document_did_change(
                lsp.DidChangeTextDocumentParams(
                    lsp.VersionedTextDocumentIdentifier(version, uri),
                    [lsp.TextDocumentContentChangeWholeDocument(text)],
                )
            )
        else:
            item = lsp.TextDocumentItem(uri, "revl", version, text)
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        self.texts[name] = text

    async def close(self, name):
        del self.texts[name]
        self.client.diagnostics.pop(self.uri(name), None)
        params = lsp.DidCloseTextDocumentParams(self.document(name))
        self.client.text_document_did_close(params)
        return await self.published(name)

    async def published(self, name):
        """Once the server has published for `name`, and all that goes with that."""
        async with asyncio.timeout(60):
            while self.uri(name) not in self.client.diagnostics:
                await self.client.wait_for_notification(
                    lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS
                )
        await self.symbols("none.revl")  # its answer comes after the others
        return self.diagnostics(name)

    def diagnostics(self, name):
        return list(self.client.diagnostics[self.uri(name)])

    async def symbols(self, name="a.revl"):
        params = lsp.DocumentSymbolParams(self.document(name))
        return await self.client.text_document_document_symbol_async(params)

    async def completions(self):
        params = lsp.CompletionParams(**self.cursor)
        items = await self.client.text_document_completion_async(params)
        return {item.label: item.detail for item in items}

    async def hover(self):
        params = lsp.HoverParams(**self.cursor)
        found = await self.client.text_document_hover_async(params)
        return found and found.contents.value

    async def definition(self):
        params = lsp.DefinitionParams(**self.cursor)
        return await self.client.text_document_definition_async(params)

    async def references(self):
        context = lsp.ReferenceContext(include_declaration=True)
        params = lsp.ReferenceParams(context, **self.cursor)
        return await self.client.text_document_references_async(params)

    async def rename(self, new):
        params = lsp.RenameParams(new_name=new, **self.cursor)
        return self.applied(await self.client.text_document_rename_async(params))

    async def quick_fixes(self):
        place = self.cursor["position"]
        params = lsp.CodeActionParams(
            self.cursor["text_document"],
            lsp.Range(place, place),
            lsp.CodeActionContext([]),
        )
        return await self.client.text_document_code_action_async(params)

    async def formatted(self):
        params = lsp.DocumentFormattingParams(
            self.document(), lsp.FormattingOptions(8, False)
        )
        edits = await self.client.text_document_formatting_async(params)
        return self.edited(self.uri(), edits)

    def applied(self, edit):
        """Each changed file's text after a workspace edit."""
        return {
            uri.rpartition("/")[2]: self.edited(uri, edits)
            for uri, edits in edit.changes.items()
        }

    def marked(self, uri, place):
        """The file with brackets around a range."""
        ends = [lsp.Range(place.start, place.start), lsp.Range(place.end, place.end)]
        return self.edited(uri, list(map(lsp.TextEdit, ends, "«»")))

    def edited(self, uri, edits):
        name = uri.rpartition("/")[2]
        text = (
            self.texts[name] if name in self.texts else (self.folder / name).read_text()
        )
        lines = [line.encode("utf-16-le") for line in re.split(r"(?<=\n)", text)]

        def offset(position):
            return sum(map(len, lines[: position.line])) + 2 * position.character

        data = b"".join(lines)
        for edit in sorted(edits, key=lambda edit: offset(edit.range.start))[::-1]:
            start, end = offset(edit.range.start), offset(edit.range.end)
            data = data[:start] + edit.new_text.encode("utf-16-le") + data[end:]
        return data.decode("utf-16-le")
