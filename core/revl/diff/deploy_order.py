"""Whether the workers or the callers must be deployed first."""

from collections.abc import Iterator

from revl import ir
from revl.diff.fit import fits
from revl.diff.terms import Terms
from revl.diff.verdicts import DeployOrder

NEW_COMPONENT = DeployOrder("workers", "an old worker cannot run this component")


def find_deploy_orders(
    old: ir.Component, new: ir.Component, terms: Terms
) -> Iterator[DeployOrder]:
    """Each case is a value that one side's new code can send, and the old refuses."""

    def is_refused(after: ir.Type, before: ir.Type, *, strict: bool) -> bool:
        return not fits(terms.shape(after), terms.shape(before), strict=strict)

    old_fields = {field.name: field for field in old.config_fields}
    for field in new.config_fields:
        was = old_fields.get(field.name)
        if was is None:
            input = f"gives `{field.name}`"
        elif is_refused(field.type, was.type, strict=True):
            input = f"has a value that is new to `{field.name}`"
        elif field.is_optional and not was.is_optional:
            input = f"leaves out `{field.name}`"
        else:
            continue
        yield DeployOrder("workers", f"an old worker refuses an input that {input}")
    for name, payload in new.signals.items():
        if name not in old.signals or is_refused(
            payload, old.signals[name], strict=False
        ):
            reason = f"an old worker drops a signal `{name}` of its new type"
            yield DeployOrder("workers", reason)
    if old.result != ir.UNIT and is_refused(new.result, old.result, strict=False):
        yield DeployOrder("callers", "an old client cannot read the new result")
    if new.id and not old.id:
        reason = "a new worker refuses a run that is not started under its `id`"
        yield DeployOrder("callers", reason)
    elif old.id and not new.id:
        reason = "an old worker refuses a run that is not started under its `id`"
        yield DeployOrder("workers", reason)
