"""Lays out statements. Each public function is named after its grammar rule."""

from collections.abc import Sequence

from revl.codegen.printer import BREAK_PARENT, HARD, LINE, Doc, Group, Indent
from revl.formatter.expressions import in_parentheses
from revl.formatter.spacing import Writer, children_of, cut_before
from revl.syntax.concrete import Node, Part, first_token, kind, last_token
from revl.syntax.foreign import FORMS
from revl.syntax.keywords import CONTINUES_STATEMENT, KEYWORD_BEFORE

_TAKES_WHAT_FOLLOWS = {*KEYWORD_BEFORE, *FORMS, "run", "return"}
_JOINS_WHAT_PRECEDES = {*CONTINUES_STATEMENT, *FORMS, "(", "[", "{", "-"}


def sequence(w: Writer, parts: Sequence[Part]) -> list[Doc | str]:
    """Statements, methods or declarations, each after a line break."""
    docs: list[Doc | str] = []
    earlier, has_semicolon = None, False
    for part in parts:
        if kind(part) == ";":
            has_semicolon = True
            continue
        if earlier and has_semicolon and _needs_semicolon(earlier, part):
            docs.append(";")
        line = HARD if earlier else LINE
        docs += w.before(part, line, keep_blank=earlier is not None), w.doc(part)
        earlier, has_semicolon = part, False
    return docs


def _needs_semicolon(earlier: Part, later: Part) -> bool:
    """Line ends mean nothing, so some statements would run together without one."""
    end = last_token(earlier)
    return (
        end.type.startswith("FOREIGN")
        or end.text in _TAKES_WHAT_FOLLOWS
        or first_token(later).text in _JOINS_WHAT_PRECEDES
    )


def braces(w: Writer, parts: Sequence[Part], *, is_open: bool = False) -> Doc:
    """The caller puts it in a group, so that several can break together."""
    opener, *inner, closer = children_of(parts, "statements")
    docs = sequence(w, inner)
    return w.enclosed(
        opener, [*docs, BREAK_PARENT] if docs and is_open else docs, LINE, closer
    )


def block(w: Writer, node: Node) -> Doc:
    return Group(braces(w, node.children))


def if_(w: Writer, node: Node) -> Doc:
    """A whole chain of `else if`. If one of its blocks breaks, all do."""
    docs: list[Doc | str] = []
    while True:
        keyword, opener, condition, closer, then, *rest = node.children
        docs += w.doc(keyword), " ", in_parentheses(w, opener, condition, closer)
        docs.append(_arm(w, then))
        if not rest:
            break
        word, otherwise = children_of(rest, "else_")
        comments = w.comments_before(first_token(word).span.start)
        is_beside = kind(then) == "block" and not comments.must_break
        docs += comments, " " if is_beside else HARD, w.doc(word)
        (inner,) = children_of([otherwise], "lone_statement")
        if not (isinstance(inner, Node) and inner.rule == node.rule):
            docs.append(_arm(w, otherwise))
            break
        docs.append(" ")
        node = inner
    return Group(*docs)


if_value = if_


def _arm(w: Writer, arm: Part) -> Doc:
    assert isinstance(arm, Node)
    if arm.rule == "block":
        return Doc(" ", braces(w, arm.children))
    return Group(Indent(w.before(arm), w.spaced(arm.children)))


def while_(w: Writer, node: Node) -> Doc:
    keyword, opener, condition, closer, body = node.children
    head = Doc(w.doc(keyword), " ", in_parentheses(w, opener, condition, closer))
    return Doc(head, Group(_arm(w, body)))


def for_(w: Writer, node: Node) -> Doc:
    *head, body = node.children
    return Doc(w.spaced(head), Group(_arm(w, body)))


def emit_(w: Writer, node: Node) -> Doc:
    """A step, and what follows its call: an inverse, a lookup, a time limit."""
    head, tail = cut_before(
        node.children, "options", "clauses", "inverse", "where", "within"
    )
    return w.hanging(w.spaced(head), children_of(tail, "options", "clauses"))


effect_ = approval = signal = foreign = emit_
