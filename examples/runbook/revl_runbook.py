"""A revl target that writes each saga as a runbook, for a person to carry out."""

from collections.abc import Iterator

from revl.ir import Action, Call, Component, Construct, Program
from revl.plugin import Description, Files, hookimpl, printable


@hookimpl
def revl_describe() -> Description:
    return Description(
        "a Markdown runbook for each saga",
        reasons={Construct.PARALLEL: "a runbook is followed by one person"},
    )


@hookimpl
def revl_allowlist() -> frozenset[str]:
    return frozenset(
        {Construct.EFFECT, Construct.UNDO, Construct.EMIT, Construct.COMPENSATE}
        | {Construct.METHOD, Construct.EXTERN, Construct.HOST_BODY, Construct.KEY}
        | {Construct.LITERAL, Construct.NAME, Construct.FIELD, Construct.CONFIG_DEFAULT}
        | {Construct.STR, Construct.INT, Construct.BOOL, Construct.UNIT}
        | {Construct.RECORD}
    )


@hookimpl
def revl_render(program: Program) -> Files:
    return {"runbook.md": "\n".join(map(_runbook, program.components))}


def _runbook(saga: Component) -> str:
    blocks = [f"# `{saga.full_name}`"]
    for field in saga.config_fields:
        blocks.append(f"You need `config.{field.name}`.")
        if field.default:
            blocks += ["Unless you are given it, use:", _code(field.default.span.text)]
    for action in saga.actions:
        blocks += _step(action)
    blocks += ["## If a step fails", "Work through your rollback list, newest first."]
    return "\n\n".join(blocks) + "\n"


def _step(action: Action) -> Iterator[str]:
    inverse, retry = action.inverse, action.forward.crossing.retry
    yield f"## Step {action.ordinal}"
    if inverse and not inverse.result:
        yield f"First add this to your rollback list:\n\n{_call(inverse.call)}"
    tries = f"up to {retry.attempts} times" if retry.attempts > 1 else "only once"
    yield f"Try this {tries}, because {retry.because}:\n\n{_call(action.forward)}"
    if action.binding:
        yield f"Note its result as `{action.binding.name}`."
    if inverse and inverse.result:
        yield f"Then add this to your rollback list:\n\n{_call(inverse.call)}"
    if not inverse:
        yield "Nothing reverses it."


def _call(call: Call) -> str:
    args = ", ".join(arg.span.text for arg in call.args)
    return _code(f"{call.crossing.name}({args})")


def _code(text: str) -> str:
    """One indented line, which no text of the author's can break out of."""
    return f"    {printable(text)}"
