"""A sweep as text: a row for each case, then what failed, then the verdict."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from inspect import isclass

from revl.diagnostics import printable
from revl.verify.cases.failures import Injection, Scenario
from revl.verify.cases.sites import Sites, indexes_of
from revl.verify.judging.results import Case, Sweep
from revl.verify.output.wording import counted, value_text
from revl.verify.running.subject import CHECK_HOOK, RESET_HOOK, Subject

HEADINGS = ("line", "fault", "ends", "check", "person", "left in the world")
PERSON = {None: "", "avoidable": "yes", "unavoidable": "(yes)"}
LEFTOVERS_SHOWN = 4
FAILURES_SHOWN = 10
INPUT_WIDTH = 400


def heading(subject: Subject, target: str | None) -> list[str]:
    hosts = "stand-in hosts" if subject.holder is None else "your hosts"
    where = target or "the interpreter"
    label = "made-up input" if subject.is_input_made_up else "input"
    return [
        f"{subject.component.full_name} on {where}, with {hosts}",
        f"{label}: {value_text(subject.config, INPUT_WIDTH)}",
    ]


def as_text(sweep: Sweep, rerun: Sequence[str] = ()) -> str:
    """`rerun` is the `revl run` command that has the sweep's file, input and hosts."""
    parts = [
        heading(sweep.subject, sweep.target),
        [*_table(sweep)],
        [*_failures(sweep, rerun)],
        [*_notes(sweep)],
        [_verdict(sweep), *_people(sweep)],
    ]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _table(sweep: Sweep) -> Iterator[str]:
    sites = sweep.subject.sites
    by_lead: dict[Scenario, list[tuple[str, ...]]] = {(): [HEADINGS]}
    for case in sweep.cases:
        by_lead.setdefault(case.scenario[:-1], []).append(_row(sites, case))
    columns = zip(*(row for rows in by_lead.values() for row in rows), strict=True)
    widths = [max(map(len, column)) for column in columns]
    for lead, rows in by_lead.items():
        if lead:
            yield f"\nafter {_story(sites, lead)}:"
        for row in rows:
            yield "  ".join(map(str.ljust, row, widths)).rstrip()


def _row(sites: Sites, case: Case) -> tuple[str, ...]:
    line, fault = "", "none"
    if case.scenario:
        last = case.scenario[-1]
        line, fault = str(sites.node(last.step or "").span.line), _phrase(last)
    left = _left(case) if case.status else ""
    if case.limits:
        left = f"{left} [no {', '.join(case.limits)}]".lstrip()
    verdict = "FAILED" if case.problems else case.verdict
    person = PERSON[case.needs_person]
    return line, fault, case.status or "not run", verdict, person, left


def _left(case: Case) -> str:
    counts = Counter((left.call, left.reason) for left in case.left)
    items = [
        f"{call}{f' x{count}' * (count > 1)} ({reason})"
        for (call, reason), count in counts.items()
    ]
    if len(items) > LEFTOVERS_SHOWN:
        items[LEFTOVERS_SHOWN:] = [f"{len(items) - LEFTOVERS_SHOWN} more"]
    if case.status == "completed":
        items.insert(0, "its work")
    return ", ".join(items) or "nothing"


def _phrase(injection: Injection) -> str:
    indexes = "".join(f"[{index}]" for index in indexes_of(injection.step or ""))
    return printable(injection._replace(name=injection.name + indexes).phrase)


def _story(sites: Sites, scenario: Scenario) -> str:
    phrases = (f"{_phrase(i)} ({sites.at(i.step or '')})" for i in scenario)
    return ", and ".join(phrases) or "no fault"


def _failures(sweep: Sweep, rerun: Sequence[str]) -> Iterator[str]:
    failures = sorted(sweep.failures, key=lambda case: not case.breaches)
    for case in failures[:FAILURES_SHOWN]:
        yield f"FAILED: {_story(sweep.subject.sites, case.scenario)}"
        yield from (f"  {printable(problem)}" for problem in case.problems)
        if rerun:
            flags = [word for i in case.scenario for word in ("--fail", str(i))]
            yield f"  to see it: {printable(shlex.join([*rerun, *flags]))}"
    if len(failures) > FAILURES_SHOWN:
        yield f"and {len(failures) - FAILURES_SHOWN} more, which `--format json` lists"


def _notes(sweep: Sweep) -> Iterator[str]:
    subject = sweep.subject
    for site in sweep.unreached:
        yield f"never reached with this input: {site.name} ({printable(site.at)})"
    first_of_each = {limit.lack: limit for limit in reversed(sweep.limits)}
    for lack, limit in reversed(first_of_each.items()):
        yield f"limit [no {lack}]: {printable(limit.message)}"
    if repeated := sum(case.was_repeated and not case.problems for case in sweep.cases):
        yield f"{counted(repeated, 'case')} agreed only on a second run, alone"
    if subject.holder is not None:
        check, reset = map(subject.spelled, (CHECK_HOOK, RESET_HOOK))
        if not subject.has_hook(CHECK_HOOK):
            yield f"the hosts have no `{check}`, so nothing looked at their world"
        if not (subject.has_hook(RESET_HOOK) or isclass(subject.holder)):
            yield f"the hosts have no `{reset}`, so the cases shared one world"


def _verdict(sweep: Sweep) -> str:
    total = counted(len(sweep.cases), "case")
    if not sweep.ok:
        return f"{len(sweep.failures)} of {total} failed"
    if limited := sum(case.verdict == "limit" for case in sweep.cases):
        return f"{total}: none failed, and {limited} met a limit of {sweep.target}"
    agrees = f", and {sweep.target} agrees with the interpreter" * bool(sweep.target)
    return f"{total}: every effect was reversed or reported{agrees}"


def _people(sweep: Sweep) -> Iterator[str]:
    count = len(sweep.needing_a_person)
    line = f"{counted(count, 'case') if count else 'no case'} would need a person"
    if more := sum(case.needs_person == "unavoidable" for case in sweep.cases):
        line += f", apart from {more} in which a provider fails an owed call for good"
    yield line
