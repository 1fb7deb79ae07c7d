"""Lays out expressions. Each public function is named after its grammar rule."""

from itertools import pairwise

from revl.codegen.printer import BREAK_PARENT, SOFT, Doc, Group, Indent
from revl.formatter.gaps import NOTHING
from revl.formatter.spacing import Writer, children_of, cut_before, split_items
from revl.syntax.concrete import Node, Part, first_token, kind, last_token
from revl.syntax.operators import PRECEDENCE
from revl.syntax.tokens import between

_POSTFIX = ("field", "call", "index")
_BRACKETED = ("record", "update", "list_", "match_", "template")


def template(w: Writer, node: Node) -> Doc:
    return w.verbatim(between(first_token(node).span, last_token(node).span))


def prefixed(w: Writer, node: Node) -> Doc:
    is_word = kind(node.children[0]) == "EMIT_VALUE"
    return w.spaced(node.children) if is_word else w.tight(node.children)


def field(w: Writer, node: Node) -> Doc:
    """A whole run of fields, calls and indexes, which may be long."""
    links: list[Node] = []
    target: Part = node
    while isinstance(target, Node) and target.rule in _POSTFIX:
        links.append(target)
        target = target.children[0]
    docs = [w.doc(target)]
    for link in reversed(links):
        rest = link.children[1:]
        docs.append(_arguments(w, rest) if link.rule == "call" else w.tight(rest))
    return Doc(*docs)


call = index = field


def _arguments(w: Writer, parts: list[Part]) -> Doc:
    opener, *inner, closer = children_of(parts, "expressions")
    items = split_items(inner)
    if len(items) == 1 and kind(inner[0]) in _BRACKETED and not w.starts_line(inner[0]):
        return w.tight([opener, inner[0], closer])
    return w.listed(opener, items, closer)


def list_(w: Writer, node: Node) -> Doc:
    opener, *inner, closer = children_of(node.children, "expressions", "arms", "names")
    return w.listed(opener, split_items(inner), closer)


record_target = list_


def list_target(w: Writer, node: Node) -> Doc:
    opener, *inner, closer = children_of(node.children, "names")
    has_rest = len(inner) > 1 and first_token(inner[-2]).text == "..."
    items = [*split_items(inner[:-2]), inner[-2:]] if has_rest else split_items(inner)
    return w.listed(opener, items, closer, last_comma=not has_rest)


def record(w: Writer, node: Node) -> Doc:
    opener, *inner, closer = children_of(node.children, "entries")
    return w.listed(opener, split_items(inner, 3), closer)


def update(w: Writer, node: Node) -> Doc:
    opener, base, *changes, closer = children_of(node.children, "changes")
    return w.listed(opener, [[base], *split_items(changes, 3)], closer)


def match_(w: Writer, node: Node) -> Doc:
    head, arms = cut_before(node.children, "{")
    return Doc(w.spaced(head), " ", list_(w, Node("arms", arms)))


def value_arm(w: Writer, node: Node) -> Doc:
    head, arrow, value = node.children
    return Doc(w.doc(head), " ", w.spaced([arrow, value]))


def pattern(w: Writer, node: Node) -> Doc:
    return w.tight(node.children)


def group(w: Writer, node: Node) -> Doc:
    return in_parentheses(w, *node.children)


def in_parentheses(w: Writer, opener: Part, inner: Part, closer: Part) -> Doc:
    gap = w.before(inner, SOFT)
    if isinstance(inner, Node) and inner.rule == "binary":
        value = binary(w, inner, indent=False)
    else:
        value = w.doc(inner)
    return Group(w.enclosed(opener, [gap, value], SOFT, closer))


def binary(w: Writer, node: Node, *, indent: bool = True) -> Doc:
    parts: list[Part] = []
    left = node.children[0]
    while isinstance(left, Node) and left.rule == "chain":
        left, operator, right = left.children
        parts += right, operator
    first, *rest = _operations(w, [left, *reversed(parts)])
    return Group(first, Indent(*rest) if indent else Doc(*rest))


grouped_chain = binary


def _operations(w: Writer, parts: list[Part]) -> list[Doc]:
    """Lines end before the operators that bind least."""
    if len(parts) == 1:
        return [w.doc(parts[0])]
    levels = {
        n: PRECEDENCE[first_token(parts[n]).text] for n in range(1, len(parts), 2)
    }
    loosest = min(levels.values())
    cuts = [-1, *(n for n, level in levels.items() if level == loosest), len(parts)]
    docs = []
    for start, end in pairwise(cuts):
        if start >= 0:
            docs.append(_operator(w, parts[start], parts[start + 1]))
        first, *rest = _operations(w, parts[start + 1 : end])
        docs.append(Group(first, Indent(*rest)) if rest else first)
    return docs


def _operator(w: Writer, operator: Part, operand: Part) -> Doc:
    """One that the author put at the end of a line moves to the start of the next."""
    was_broken = BREAK_PARENT if w.starts_line(operand) else NOTHING
    comments = w.comments_before(first_token(operand).span.start)
    return Doc(comments, w.before(operator), was_broken, w.doc(operator), " ")


def conditional(w: Writer, node: Node) -> Doc:
    condition, question, then, colon, otherwise = node.children
    return Group(
        w.doc(condition),
        Indent(
            _operator(w, question, then),
            w.doc(then),
            _operator(w, colon, otherwise),
            w.doc(otherwise),
        ),
    )
