"""Diagnostics and their quick fixes, in the protocol's terms."""

import os

from lsprotocol import types as lsp

from revl.diagnostics import Diagnostic, Label
from revl.editor.analysis import Analysis
from revl.lsp.documents import Documents
from revl.source import Span

_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
}


def diagnostics(documents: Documents, analysis: Analysis) -> list[lsp.Diagnostic]:
    """An error in another file shows at the `use`. Its warnings do not."""
    return [
        _diagnostic(documents, analysis, each)
        for each in analysis.problems
        if each.severity == "error" or _is_own(analysis, each)
    ]


def quick_fixes(
    documents: Documents, analysis: Analysis, lines: lsp.Range
) -> list[lsp.CodeAction]:
    actions = []
    for problem in analysis.problems:
        if not (problem.edits and problem.help and _is_own(analysis, problem)):
            continue
        shown = _diagnostic(documents, analysis, problem)
        if (
            shown.range.start.line <= lines.end.line
            and lines.start.line <= shown.range.end.line
        ):
            action = lsp.CodeAction(
                title=problem.help,
                kind=lsp.CodeActionKind.QuickFix,
                diagnostics=[shown],
                edit=documents.workspace_edit(list(problem.edits)),
            )
            actions.append(action)
    return actions


def _is_own(analysis: Analysis, problem: Diagnostic) -> bool:
    return not problem.span or problem.span.source is analysis.source


def _diagnostic(
    documents: Documents, analysis: Analysis, problem: Diagnostic
) -> lsp.Diagnostic:
    span = problem.span or Span(analysis.source, 0, 0)
    message, labels = problem.message, list(problem.labels)
    if not _is_own(analysis, problem):
        labels.insert(0, Label(span, message))
        message, span = f"{span.at}: {message}", _use_of(analysis, span)
    lines = [message, *(f"why: {reason}" for reason in problem.why)]
    lines += [f"help: {problem.help}"] if problem.help else []
    return lsp.Diagnostic(
        range=documents.range(span),
        message="\n".join(lines),
        severity=_SEVERITIES[problem.severity],
        code=f"{problem.code} {problem.rule}" if problem.rule else problem.code,
        source="revl",
        related_information=[
            lsp.DiagnosticRelatedInformation(documents.location(place), text)
            for place, text in labels
        ],
    )


def _use_of(analysis: Analysis, span: Span) -> Span:
    """The `use` of that file, or the first one if it is reached through another."""
    uses = analysis.parsed.file.uses
    wanted = os.path.normpath(span.source.path)
    direct = [use for use in uses if use.file == wanted]
    return (*direct, *uses)[0].span
