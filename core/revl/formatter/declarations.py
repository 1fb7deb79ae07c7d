"""Lays out declarations. Each public function is named after its grammar rule."""

from revl.codegen.printer import BREAK_PARENT, HARD, LINE, Doc, Group, Indent, trailing
from revl.formatter.expressions import list_
from revl.formatter.gaps import NOTHING
from revl.formatter.spacing import Writer, children_of, cut_before, split_items
from revl.formatter.statements import braces, sequence
from revl.syntax.concrete import Node, Part, first_token, kind
from revl.syntax.literals import host_code

_BEFORE_HOST_BODY = len("  = ")


def file(w: Writer, node: Node) -> Doc:
    """It starts with a line break, as each declaration does."""
    docs = sequence(w, node.children)
    return Doc(*docs, w.comments_before(len(w.text), keep_first_blank=bool(docs)), HARD)


def use(w: Writer, node: Node) -> Doc:
    head, names = cut_before(node.children, "{")
    return Doc(w.spaced(head), " ", list_(w, Node("names", names)))


# Types


def type_declaration(w: Writer, node: Node) -> Doc:
    *head, definition = node.children
    if kind(definition) != "variant":
        return w.spaced(node.children)
    first, *others = children_of([definition], "variant")
    docs = [w.spaced(head), Indent(w.before(first), w.doc(first))]
    for bar, case in zip(others[::2], others[1::2], strict=True):
        comments = w.comments_before(first_token(case).span.start)
        was_broken = BREAK_PARENT if w.starts_line(case) else NOTHING
        docs.append(Indent(comments, w.before(bar), was_broken, w.spaced([bar, case])))
    return Group(*docs)


def named_type(w: Writer, node: Node) -> Doc:
    return w.tight(node.children)


type_name = optional_type = payload_case = parenthesised = either_colour = named_type


def type_list(w: Writer, node: Node) -> Doc:
    has_last_comma = kind(node.children[-1]) == ","
    return w.spaced(node.children[:-1] if has_last_comma else node.children)


def record_type(w: Writer, node: Node) -> Doc:
    return _parameters(w, node.children)


def config(w: Writer, node: Node) -> Doc:
    return Doc("config ", _parameters(w, node.children[1:]))


def _parameters(w: Writer, parts: list[Part]) -> Doc:
    opener, *inner, closer = children_of(parts, "parameter_list")
    return w.listed(opener, split_items(inner), closer)


def clauses(w: Writer, node: Node) -> Doc:
    return w.hanging(w.doc(node.children[0]), node.children[1:])


# Functions, services and externs


def modifier(w: Writer, node: Node) -> Doc:
    is_keyed = kind(node.children[-1]) == "named_parameter"
    return w.tight(node.children) if is_keyed else w.spaced(node.children)


def signature(w: Writer, node: Node) -> Doc:
    head, rest = cut_before(node.children, "(")
    params, tail = cut_before(rest, "returns", "clauses")
    colour = 2 if kind(head[1]) == "either_colour" else 1
    return Doc(
        w.tight(head[:colour]),
        " ",
        w.spaced(head[colour:]),
        _parameters(w, params),
        *(Doc(" ", w.doc(part)) for part in tail),
    )


def service(w: Writer, node: Node) -> Doc:
    head, methods = cut_before(node.children, "{")
    return Doc(w.spaced(head), " ", Group(braces(w, methods)))


def extern(w: Writer, node: Node) -> Doc:
    end = [kind(part) for part in node.children].index("signature") + 1
    extras, bodies = cut_before(node.children[end:], "bodies")
    head, parts = w.spaced(node.children[:end]), children_of(bodies, "bodies")
    if len(parts) == 2 and not extras and _opens_its_own_lines(w, *parts):
        return Doc(head, " ", w.spaced(parts))
    docs = [Doc(w.before(part), w.doc(part)) for part in extras]
    docs += (_body(w, *pair) for pair in zip(parts[::2], parts[1::2], strict=True))
    return Group(head, Indent(*docs))


def _opens_its_own_lines(w: Writer, sign: Part, body: Part) -> bool:
    first_line, newline, _ = first_token(body).text.partition("\n")
    is_bare = bool(newline) and not first_line.partition("{")[2].strip()
    return is_bare and not w.starts_line(sign)


def _body(w: Writer, sign: Part, body: Part) -> Doc:
    token = first_token(body)
    margin = token.span.column - 1
    if "\n" not in token.text or (
        host_code(token.text, margin) == host_code(token.text, _BEFORE_HOST_BODY)
    ):
        return Doc(w.before(sign), w.spaced([sign, body]))
    # Its first line lines up with the others, so it must stay in its column.
    lead = "= ".rjust(margin) if margin >= 2 else "  =\n" + " " * margin
    comments = w.comments_before(token.span.start)
    return Doc(comments, trailing(f"\n{lead}"), w.doc(body))


# Components


def component(w: Writer, node: Node) -> Doc:
    head, tail = cut_before(node.children[:-1], "headers", "returns", "clauses")
    body = children_of(node.children[-1:], "block")
    header = w.spaced(head)
    if lines := children_of(tail, "headers", "clauses"):
        docs = [Doc(w.before(part), w.doc(part)) for part in lines]
        comments = w.comments_before(first_token(body[0]).span.start)
        header = Group(header, Indent(*docs, comments), LINE)
    return Doc(header, "" if lines else " ", Group(braces(w, body, is_open=True)))


def header(w: Writer, node: Node) -> Doc:
    keyword, first, *others = node.children
    head = w.spaced([keyword, first])
    binds = [Doc(",", w.before(each), w.doc(each)) for each in others[1::2]]
    return Group(head, Indent(*binds))


def bind(w: Writer, node: Node) -> Doc:
    key, rest = cut_before(node.children, ":")
    return Doc(w.tight(key), w.spaced(rest))
