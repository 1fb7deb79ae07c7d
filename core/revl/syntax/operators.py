"""Groups a flat chain of binary operators by precedence."""

from typing import NamedTuple

from revl.syntax import tree
from revl.syntax.tokens import Token, between, syntax_error

_LOOSEST_FIRST = [
    *("||", "??", "&&", "|", "^", "&"),
    *("== != === !==", "< <= > >=", "<< >>", "+ -", "* / %"),
]
PRECEDENCE = {
    operator: level
    for level, operators in enumerate(_LOOSEST_FIRST)
    for operator in operators.split()
}
_SAME_AS = {"===": "==", "!==": "!="}


class Chain(NamedTuple):
    operands: list[tree.Expression]
    operators: list[Token]


def group(chain: Chain) -> tree.Expression:
    used = {operator.text: operator for operator in chain.operators}
    if "??" in used and ("&&" in used or "||" in used):
        message = "`??` cannot be mixed with `&&` or `||`"
        raise syntax_error(used["??"].span, message, "add parentheses")
    values, waiting = chain.operands[:1], list[str]()

    def apply_down_to(level: int) -> None:
        while waiting and PRECEDENCE[waiting[-1]] >= level:
            operator, right, left = waiting.pop(), values.pop(), values.pop()
            span = between(left.span, right.span)
            values.append(
                tree.Operation(span, _SAME_AS.get(operator, operator), (left, right))
            )

    for operator, operand in zip(chain.operators, chain.operands[1:], strict=True):
        groups_to_the_right = operator.text == "??"
        apply_down_to(PRECEDENCE[operator.text] + groups_to_the_right)
        waiting.append(operator.text)
        values.append(operand)
    apply_down_to(0)
    return values[0]
