"""`--fail NAME[@STEP[:undo]][=FAULT]`, checked against the saga."""

import re
from collections import defaultdict

from revl import ir
from revl.diagnostics import UsageError, did_you_mean
from revl.durations import UNITS, parse_duration
from revl.verify.cases.failures import INTERRUPTIONS, OF_CALLS, Failure, Injection
from revl.verify.cases.sites import Site, Sites, label_of

MAX_OUTAGE_DAYS = 7

_STEP = r"[0-9]{1,9}(?:[./][0-9]{1,9})*"
_FORM = re.compile(rf"([^@=]+)(?:@({_STEP})(:undo|:lookup)?)?(?:=(.*))?", re.DOTALL)


def parse_fail(text: str, sites: Sites) -> Injection:
    found = _FORM.fullmatch(text.strip())
    if not found:
        help = "write `--fail CALL`, `--fail CALL=FAULT` or `--fail CALL@STEP=FAULT`"
        raise UsageError(f"`--fail {text}` is not of the right form", help)
    name, step, suffix, fault = found[1], found[2], found[3] or "", found[4]
    uses = _uses(sites)
    if name not in uses:
        raise _unknown(name, list(uses), sites.component)
    places = [use for use in uses[name] if not step or use == (label_of(step), suffix)]
    if not places:
        steps = ", ".join(map("".join, uses[name]))
        message = f"step {step}{suffix} is not `{name}`"
        raise UsageError(message, f"its steps are: {steps}")

    possible = [
        each
        for each in dict.fromkeys(
            failure
            for label, suffix in places
            for failure in _failures(sites[label], suffix)
        )
        if sites.component.deadline or each is not Failure.DEADLINE
    ]
    kind, _, outage = (possible[0] if fault is None else fault).partition(":")
    if kind not in possible or (outage and kind != Failure.DOWN_FOR):
        listing = f"its faults are: {', '.join(map(spelling, possible))}"
        hint = did_you_mean(kind, possible)
        message = f"`{name}` has no fault `{fault}`"
        raise UsageError(message, f"{hint} {listing}" if hint else listing)
    outage_ms = _outage_ms(outage) if kind == Failure.DOWN_FOR else 0
    return Injection(name, Failure(kind), step, suffix, outage_ms)


def spelling(failure: Failure) -> str:
    return f"{failure}:DURATION" if failure is Failure.DOWN_FOR else failure


def _outage_ms(text: str) -> int:
    try:
        milliseconds = parse_duration(text)
    except ValueError:
        milliseconds = 0
    if not 0 < milliseconds <= MAX_OUTAGE_DAYS * UNITS["d"]:
        message = f"`down-for` needs a duration from 1ms to {MAX_OUTAGE_DAYS}d"
        raise UsageError(message, "write it as in `down-for:5m`")
    return milliseconds


def _uses(sites: Sites) -> dict[str, list[tuple[str, str]]]:
    """By name, the label and suffix of each use."""
    uses: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for label, site in sites.by_label.items():
        names = {suffix: call.crossing.name for suffix, call in site.calls.items()}
        for suffix, name in (names or {"": site.name}).items():
            uses[name].append((label, suffix))
    return uses


def _failures(site: Site, suffix: str) -> tuple[Failure, ...]:
    """The first is the default."""
    match node := site.node:
        case ir.Approval():
            return (
                Failure.DENIED,
                *[Failure.EXPIRES] * bool(node.duration),
                *INTERRUPTIONS,
            )
        case ir.Signal():
            return Failure.EXPIRES, *INTERRUPTIONS
        case ir.Sleep():
            return INTERRUPTIONS
        case _:
            # A fence answers a repeat as it did the first time.
            is_fenced = site.calls[suffix].crossing.evidence.fenced
            absent = Failure.REJECTED_ON_RETRY if is_fenced else Failure.LOST_REJECTION
            return Failure.FAILS, *(each for each in OF_CALLS if each is not absent)


def _unknown(name: str, known: list[str], component: ir.Component) -> UsageError:
    methods = [each for each in known if each.rpartition(".")[2] == name]
    hint = f"did you mean `{methods[0]}`?" if methods else did_you_mean(name, known)
    return UsageError(
        f"`{component.full_name}` has no call or wait named `{name}`",
        hint or f"it has: {', '.join(known) or 'none'}",
    )
