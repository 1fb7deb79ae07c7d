"""Checks the words before `fn`, and reads the evidence that they declare."""

from collections.abc import Iterator

from revl import ir
from revl.check.problems import Help, Problems, before, removing, replacing
from revl.check.rules import G4
from revl.diagnostics import Label
from revl.source import Span
from revl.syntax import tree

Words = dict[str, tree.Modifier]

CLASSES = ("pure", "acquire", "emission", "witnessed", "local")
_CONSTRUCTS = {
    "async": ir.Construct.ASYNC,
    "idempotent": ir.Construct.IDEMPOTENT,
    "validated": ir.Construct.VALIDATED,
    "retry": ir.Construct.RETRY,
    "timeout": ir.Construct.TIMEOUT,
    "fenced": ir.Construct.FENCED,
    "settles": ir.Construct.SETTLES,
    "attempts": ir.Construct.ATTEMPTS,
    "retry for": ir.Construct.RETRY_FOR,
    "commutative": ir.Construct.COMMUTATIVE,
    "requires approval": ir.Construct.REQUIRES_APPROVAL,
}
_SHARED = {"emission", "witnessed", *_CONSTRUCTS} - {"commutative", "requires approval"}
ON_METHODS = _SHARED | {"commutative", "endorse", "route"}
ON_EXTERNS = _SHARED | {*CLASSES, "deferred", "confined", "requires approval"}
_EMISSIONS_ONLY = {"validated", "deferred", "confined", "requires approval"}
_MOST = {"retry": 100, "attempts": 1_000_000}
_IF_ZERO = {
    "timeout": "without it, a call has 1 minute",
    "settles": "say how late a request can still land, as in `settles 30s`",
    "retry for": "for no retries, write `attempts 1`",
}


def by_word(
    problems: Problems,
    written: tuple[tree.Modifier, ...],
    allowed: set[str],
    owner: str,
) -> Words:
    problems.unique((tree.Name(m.span, m.word) for m in written), "SYNTAX")
    for each in written:
        if each.word not in allowed:
            message = f"`{each.word}` does not apply to {owner}"
            problems.error("SYNTAX", each.span, message, _removal(each, "remove it"))
    return {each.word: each for each in written if each.word in allowed}


def _removal(modifier: tree.Modifier, help: str) -> Help:
    """The span of a modifier with brackets is only that of its word."""
    has_more = modifier.parameter or modifier.capabilities is not None
    return (
        help if has_more or modifier.word == "route" else removing(modifier.span, help)
    )


def evidence(
    words: Words, params: dict[str, ir.Type], *, only_read: bool
) -> ir.Evidence:
    def amount(word: str) -> int | None:
        return words[word].amount if word in words else None

    claim, policy = words.get("idempotent"), words.get("retry for")
    key = claim.parameter.text if claim and claim.parameter else None
    step_key = key == "step" and key not in params
    return ir.Evidence(
        key=None if step_key else key,
        step_key=step_key,
        claims_idempotent=bool(claim),
        fenced="fenced" in words,
        settles_ms=amount("settles"),
        validated="validated" in words,
        only_read=only_read,
        attempts=amount("attempts"),
        window_ms=amount("retry for"),
        every_ms=policy.every.milliseconds if policy and policy.every else None,
    )


def constructs(words: Words, declared: ir.Evidence) -> Iterator[ir.Modifier]:
    for word, each in words.items():
        if each.capabilities:
            yield ir.Modifier(ir.Construct.CAPABILITIES, each.span)
        elif word == "idempotent" and each.parameter:
            key = ir.Construct.STEP_KEY if declared.step_key else ir.Construct.KEY
            yield ir.Modifier(key, each.span)
        elif word in _CONSTRUCTS:
            yield ir.Modifier(_CONSTRUCTS[word], each.span)


def check(
    problems: Problems,
    words: Words,
    kind: str,
    params: dict[str, ir.Type],
    result: ir.Type,
) -> None:
    for word, each in words.items():
        if each.parameter:
            _check_parameter(problems, word, each.parameter, params)
        if problem := _problem(each, words, kind, result):
            problems.error(
                G4.BAD_MODIFIER, each.span, f"`{word}` {problem[0]}", problem[1]
            )


def _problem(
    modifier: tree.Modifier, words: Words, kind: str, result: ir.Type
) -> tuple[str, Help] | None:
    word, amount, every = modifier.word, modifier.amount, modifier.every
    if kind != "emission" and word == "idempotent" and not modifier.parameter:
        help = "give it a key: `idempotent(key: step)`"
        return "without a key applies only to an emission", replacing(
            modifier.span, "idempotent(key: step)", help
        )
    if kind != "emission" and word in _EMISSIONS_ONLY:
        return "applies only to an emission", _removal(
            modifier, "remove it, or add `emission`"
        )
    if modifier.capabilities == ():
        return "has an empty capability list", "name one, or remove the brackets"
    if word == "validated" and result == ir.UNIT:
        return "needs a reply to check", "declare a result type"
    if word == "retry" and "validated" not in words:
        return (
            "only asks again after a `validated` reply fails its type",
            f"to retry a failure, write `idempotent(key: step) attempts {amount + 1}`",
        )
    if word in _MOST and not 1 <= amount <= _MOST[word]:
        return f"must be from 1 to {_MOST[word]:,}", "change the number"
    if word in _IF_ZERO and not amount:
        return "must be longer than zero", _IF_ZERO[word]
    if every and not 0 < every.milliseconds <= amount:
        help = "make the pause longer than zero, and no longer than the window"
        return "would never pause and then try again", help
    return None


def _check_parameter(
    problems: Problems, word: str, name: tree.Name, params: dict[str, ir.Type]
) -> None:
    type_, is_key = params.get(name.text), word == "idempotent"
    if type_ is None and not (is_key and name.text == "step"):
        help = problems.suggest(name, params) or (
            "name one of its parameters" + ", or write `key: step`" * is_key
        )
        rule = G4.BAD_KEY if is_key else G4.BAD_MODIFIER
        problems.error(rule, name.span, f"`{name.text}` is not a parameter", help)
    elif (
        is_key
        and type_
        and not (type_ in (ir.STR, ir.INT) or isinstance(type_, ir.UnmappedType))
    ):
        message = f"the key `{name.text}` is a `{ir.type_name(type_)}`"
        problems.error(G4.BAD_KEY, name.span, message, "a key is a `Str` or an `Int`")


def reject_policy(
    problems: Problems, signature: tree.Signature, words: Words, used_at: Span
) -> None:
    """For a call that changes the world and is not repeatable."""
    policy = words.get("attempts") or words.get("retry for")
    if not policy:
        return
    help: Help = "give it a key, as in `idempotent(key: step)`, or declare it `fenced`"
    if "validated" in words:
        help = "a `validated` call has one attempt: remove that word, or this policy"
    elif "idempotent" not in words and all(
        p.name.text != "step" for p in signature.params
    ):
        text = "if its host passes `step.key` on, add `idempotent(key: step)`"
        help = replacing(before(policy.span), "idempotent(key: step) ", text)
    problems.error(
        G4.UNSAFE_RETRY,
        policy.span,
        f"`{signature.name.text}` is not safe to repeat, but has `{policy.word}`",
        help,
        Label(used_at, "a second attempt here could make the change twice"),
    )
