"""How long `revl lsp` takes to answer about a 500-line file, seen from a client."""

import asyncio
import math
import re
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

from benchmarks.compiler import EXAMPLES
from benchmarks.rounds import interleaved, print_table
from benchmarks.sources import generated

LINES = 500
ROUNDS = 15
EDITS = {
    "Diagnostics, no error": "let edit = §",
    "Diagnostics, a type error": "let edit: Str = §",
    "Diagnostics, a half-typed line": "emit KEY.undo(§, ",
    "Completion after `key.`": "let edit = § emit KEY.",
    "Hover on a step": "let edit = §",
}
PROJECT = '[[source]]\nfile = "saga.revl"\ntarget = "temporal-py"'


async def main() -> None:
    await _report("copies of examples/order.revl", _copies_of_example(), "stock")
    await _report("a step and its inverse on each", generated(5, 89, rich=True), "api")


def _copies_of_example() -> str:
    text = (EXAMPLES / "order.revl").read_text()
    names = re.findall(r"^(?:type|service|fn|component) (\w+)", text, re.MULTILINE)
    declared = re.compile(rf"\b({'|'.join(names)})\b")
    copies = range(math.ceil(LINES / text.count("\n")))
    return "".join(declared.sub(rf"\g<1>{number}", text) for number in copies)


async def _report(title: str, source: str, key: str) -> None:
    lines = source.splitlines()
    assert len(lines) >= LINES
    edited = max(n for n, line in enumerate(lines) if " compensate " in line) + 1
    client = LanguageClient("benchmark", "1")
    published: asyncio.Queue[lsp.PublishDiagnosticsParams] = asyncio.Queue()

    @client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def receive(params: lsp.PublishDiagnosticsParams) -> None:
        published.put_nowait(params)

    await client.start_io(sys.executable, "-m", "revl", "lsp")
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
    times: dict[str, list[float]] = defaultdict(list)
    cpu_times: dict[str, list[float]] = defaultdict(list)

    def clocks() -> tuple[float, float]:
        """The time and the server's CPU time, in ms. A busy machine moves the first."""
        used = Path(f"/proc/{client._server.pid}/schedstat").read_text().split()[0]
        return 1000 * time.perf_counter(), int(used) / 1e6

    with TemporaryDirectory() as folder:
        Path(folder, "revl.toml").write_text(PROJECT)
        uri = Path(folder, "saga.revl").as_uri()
        document = lsp.TextDocumentIdentifier(uri)
        item = lsp.TextDocumentItem(uri, "revl", 0, "\n".join(lines))
        client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        await published.get()
        for version, name in enumerate(interleaved(EDITS, ROUNDS), start=1):
            # Each text is new, so that nothing comes from a cache.
            line = EDITS[name].replace("§", str(version)).replace("KEY", key)
            text = "\n".join([*lines[:edited], line, *lines[edited:]])
            start = clocks()
            client.text_document_did_change(
                lsp.DidChangeTextDocumentParams(
                    lsp.VersionedTextDocumentIdentifier(version, uri),
                    [lsp.TextDocumentContentChangeWholeDocument(text)],
                )
            )
            found = (await published.get()).diagnostics
            has_errors = any(d.severity == lsp.DiagnosticSeverity.Error for d in found)
            assert has_errors == (EDITS[name] != "let edit = §"), found
            if name.startswith("Completion"):
                start, at = clocks(), lsp.Position(edited, len(line))
                params = lsp.CompletionParams(document, at)
                assert await client.text_document_completion_async(params)
            elif name.startswith("Hover"):
                start, at = clocks(), lsp.Position(edited - 1, 16)
                assert await client.text_document_hover_async(
                    lsp.HoverParams(document, at)
                )
            end = clocks()
            times[name].append(end[0] - start[0])
            cpu_times[name].append(end[1] - start[1])
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    rows = (
        [
            name,
            f"{median(times[name]):.0f}",
            f"{quantiles(times[name], n=10)[-1]:.0f}",
            f"{median(cpu_times[name]):.0f}",
        ]
        for name in EDITS
    )
    header = ["After an edit", "Median ms", "90th percentile ms", "Server CPU ms"]
    print_table(f"The language server, {len(lines)} lines: {title}", header, rows)
