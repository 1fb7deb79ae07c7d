"""Runs the rules of keys, locks and approvals over checked components."""

from collections.abc import Collection, Mapping

from revl import ir
from revl.check.keys.findings import Findings
from revl.check.keys.rules import Approved, Rules
from revl.check.keys.shared_keys import SharedKeys
from revl.check.keys.steps import Walk
from revl.check.keys.values import Values
from revl.check.problems import Problems


def check_keys(
    components: Collection[ir.Component],
    approved: Mapping[ir.Action, Approved],
    problems: Problems,
) -> None:
    values, findings = Values(), Findings(problems)
    callees = {callee for component in components for callee in component.callees}
    for component in components:
        if component.reached(ir.Unmapped):  # what it assigns or skips is not known
            continue
        values.bound[component.config] = config = values.create_config(component)
        # A callee has no `id`, so its keys are judged in each of its callers.
        shared = None if component in callees else SharedKeys(component, values)
        rules = Rules(values, findings, approved, shared)
        Walk(values, rules).component(component, config)
    findings.finish()
