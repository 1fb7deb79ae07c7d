"""Checks the arms of a `match`: their patterns, reachability and exhaustiveness."""

import re
from collections import Counter
from collections.abc import Iterator

from revl import ir
from revl.check.context import Context
from revl.check.expressions.cases import is_case
from revl.check.problems import INVALID, listed
from revl.syntax import tree

CASE_PATTERN = "case-pattern"
"""Waive it to read a source as revl 0.2 did, where each name in parentheses binds."""

_BUILT_IN_CASES = ("Some", "None", "Ok", "Err")

CasePath = tuple[str, ...]


def check_arms(
    cx: Context, written: tree.Match, subject: ir.Expression
) -> Iterator[tuple[ir.Pattern | None, tree.Expression]]:
    """Each arm, with its binding in scope until the next. None: never reached."""
    has_cases = bool(ir.get_cases(subject.type))
    if not has_cases and not isinstance(subject.type, ir.UnmappedType):
        message = f"`match` needs cases, and `{ir.type_name(subject.type)}` has none"
        cx.error("T1", subject.span, message, "use `if` and `==`")
    coverage, are_all_valid = _Coverage(subject.type), True
    for arm in written.arms:
        with cx.at(cx.scope()):
            pattern, is_valid = _check_pattern(cx, arm, subject.type)
            is_reached = not has_cases or (is_valid and coverage.add(pattern.cases))
            if is_valid and not is_reached and pattern.case:
                span, message = arm.pattern[0].span, "this arm is never reached"
                cx.problems.warn("unreachable", span, message, "remove it")
            numbers = cx.ordinal, cx.site
            yield (pattern if is_reached else None), arm.body
        if not is_reached:
            cx.ordinal, cx.site = numbers
        are_all_valid &= is_valid or not pattern.nested
    if are_all_valid and (missing := listed(coverage.find_missing())):
        message = f"this `match` does not cover {missing}"
        cx.error("T1", written.span, message, "add an arm for each, or one for `_`")


def _check_pattern(
    cx: Context, arm: tree.Arm, subject: ir.Type
) -> tuple[ir.Pattern, bool]:
    """Binds the pattern's name. Also returns whether its types have all its cases."""
    cases: list[str] = []
    type_: ir.Type | None = subject
    binding, is_valid = None, True
    for index, name in enumerate(arm.pattern):
        if type_ is None:
            holder = arm.pattern[index - 1].text
            cx.error("T1", name.span, f"`{holder}` holds no value", f"write `{holder}`")
            type_ = INVALID
        is_last = index == len(arm.pattern) - 1
        known = ir.get_cases(type_)
        if name.text == "_":
            type_ = None
        elif index and is_last and _is_binding(cx, arm, type_):
            binding = cx.bind(name, type_)
        elif name.text in known:
            cases.append(name.text)
            if notes := cx.catalogue.notes:
                notes.case_owners[name.span] = type_
            payload = known[name.text]
            type_ = payload and cx.inference.resolve(payload)
        elif isinstance(type_, ir.UnmappedType):
            cases.append(name.text)
            if not is_last:
                type_ = cx.inference.derived(type_, arm.pattern[index + 1].span)
        else:
            cases.append(name.text)
            if known or index:
                _report_unknown_case(cx, name, type_, may_bind=index > 0 and is_last)
            type_, is_valid = INVALID, False
    return ir.Pattern(next(iter(cases), None), binding, tuple(cases[1:])), is_valid


def _is_binding(cx: Context, arm: tree.Arm, payload: ir.Type) -> bool:
    """An unused name that looks like a case is a mistake, and must not match all."""
    name, known = arm.pattern[-1].text, ir.get_cases(payload)
    if cx.problems.is_waived(CASE_PATTERN):
        if len(arm.pattern) > 2:
            cx.error("SYNTAX", arm.pattern[2].span, "patterns do not nest", None)
        return True
    if name in known or not name[0].isupper():
        return name not in known
    looks_like_case = known or name in _BUILT_IN_CASES or is_case(cx, name)
    is_used = re.search(rf"\b{name}\b", arm.body.span.text)
    return bool(is_used or not looks_like_case or isinstance(payload, ir.UnmappedType))


def _report_unknown_case(
    cx: Context, name: tree.Name, type_: ir.Type, *, may_bind: bool
) -> None:
    known = ir.get_cases(type_)
    help = f"its cases are {listed(known)}" if known else "it has no cases"
    help += "; to match every value, write `_`" * may_bind
    message = f"`{ir.type_name(type_)}` has no case `{name.text}`"
    cx.error("T1", name.span, message, help)


class _Coverage:
    """The values that the arms so far match, as paths of nested cases."""

    def __init__(self, subject: ir.Type) -> None:
        self._types: dict[CasePath, ir.Type | None] = {(): subject}
        """The type of the payload at each path that an arm has named."""
        self._covered: set[CasePath] = set()
        self._covered_case_counts = Counter[CasePath]()

    def add(self, path: CasePath) -> bool:
        """Returns whether `path` matches a value that no earlier one does."""
        if any(path[:length] in self._covered for length in range(len(path) + 1)):
            return False
        for length, case in enumerate(path):
            cases = ir.get_cases(self._types[path[:length]])
            self._types[path[: length + 1]] = cases.get(case)
        self._covered.add(path)
        while path:
            path = path[:-1]
            self._covered_case_counts[path] += 1
            if self._covered_case_counts[path] < len(ir.get_cases(self._types[path])):
                break
            self._covered.add(path)
        return True

    def find_missing(self, path: CasePath = ()) -> Iterator[str]:
        if path in self._covered:
            return
        if path not in self._types:
            yield ir.Pattern(path[0], None, path[1:]).label
            return
        for case in ir.get_cases(self._types[path]):
            yield from self.find_missing((*path, case))
