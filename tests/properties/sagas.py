"""Generates well-typed sagas, one step a line.

Each call's first argument tells `ScriptedWorld` how to answer it, so a saga carries
its own faults. Where timing would decide the outcome, none is put.
"""

from typing import NamedTuple

from hypothesis import strategies as st

from tests.properties.expressions import Case

DECLARATIONS = """\
service Host {
  fn look(script: Str, n: Int) -> Int
  fn take(script: Str, n: Int) -> Int
  fn give(script: Str, n: Int) -> Int
  idempotent(key: step) fn keyed_take(script: Str, n: Int) -> Int
  idempotent(key: step) fn keyed_give(script: Str, n: Int) -> Int
  emission fn send(script: Str, n: Int) -> Int
  emission fn recall(script: Str, n: Int) -> Int
  emission idempotent(key: step) fn keyed_send(script: Str, n: Int) -> Int
  emission idempotent(key: step) fn keyed_recall(script: Str, n: Int) -> Int
  fenced fn fenced_take(script: Str, n: Int) -> Int
  fenced fn fenced_give(script: Str, n: Int) -> Int
  emission fenced fn fenced_send(script: Str, n: Int) -> Int
  emission fenced fn fenced_recall(script: Str, n: Int) -> Int
  emission settles 1s fn settling_send(script: Str, n: Int) -> Int
  fn find(script: Str, n: Int) -> Int?
}
type Kept = { value: Int?, inverse: Int? }
"""

_TROUBLE = ["fail", "reject", "flaky", "garble"]


class _Place(NamedTuple):
    numbers: list
    """The `Int` expressions in scope."""
    depth: int = 0
    calm: bool = False
    """Nothing here may abort the run."""

    def inside(self, *numbers, **changes):
        return self._replace(
            numbers=[*self.numbers, *numbers], depth=self.depth + 1, **changes
        )


@st.composite
def sagas(draw, every_form=False):
    """With `every_form`, they also wait, hold state, run sub-sagas and use evidence."""
    writer = _FullWriter(draw) if every_form else _Writer(draw)
    place = _Place(["config.n"])
    lines = writer.steps(place, draw(st.integers(3, 8)))
    if writer.pick([True, False]):
        lines.append(f"emit {writer.call('send', place, writer.pick(_TROUBLE))}")
    lines.append(f"return {writer.number(place)}")
    if writer.reversible and writer.pick([True, False]):
        value, inverse = writer.pick(writer.reversible), writer.pick(writer.reversible)
        kept = f"{{ value: {value}, inverse: compensation.{inverse} }}"
        lines.append(f"on compensated -> Kept {{ return {kept} }}")
    body = "".join(
        f"  {line}\n" for line in ["config { n: Int }", *writer.header, *lines]
    )
    source = f"component Case§ requires host: Host -> Int {{\n{body}}}"
    source = "\n".join([*writer.callees, source])
    return Case(source, {"n": draw(st.integers(0, 5))})


def _block(header, lines, footer="}"):
    return [header, *(f"  {line}" for line in lines), footer]


class _Writer:
    def __init__(self, draw):
        self.draw = draw
        self.names = 0
        self.header, self.callees = [], []
        self.reversible = []
        """The top-level bindings of steps that have an inverse."""

    def pick(self, options):
        return self.draw(st.sampled_from(options))

    def fresh(self):
        self.names += 1
        return f"v{self.names}"

    def number(self, place):
        return f"{self.pick(place.numbers[::-1])} + {self.pick(range(4))}"

    def condition(self, place):
        return f"({self.number(place)}) % 2 == 0"

    def call(self, method, place, script="ok", number=None):
        return f'host.{method}("{script}", {number or self.number(place)})'

    def script(self, place):
        if place.calm or self.pick(range(12)) != 5:
            return "ok"
        return self.pick([*_TROUBLE, "cancel"])

    def forms(self, place):
        forms = [self.action] * 4 + [self.read, self.attempt, self.best_effort]
        if place.depth < 2:
            forms += [self.branch, self.loop, self.parallel, self.parallel_loop]
        if place.depth < 2 and not place.calm:
            forms += [self.race, self.guard]
        if place.depth == 0:
            forms += [self.commit, self.action]
        return forms

    def steps(self, place, count):
        forms = self.forms(place)
        return [line for _ in range(count) for line in self.pick(forms)(place)]

    def nested(self, place):
        return self.steps(place, self.pick([1, 2]))

    def action(self, place, script=None):
        name = self.fresh()
        step, forward, slot, inverse = self.pick(
            [
                ("effect", "take", "undo", "give"),
                ("emit", "send", "compensate", "recall"),
            ]
            * 2
            + [("effect", "take", "finally", "give"), ("emit", "send", None, None)]
        )
        keyed = self.pick(["", "keyed_"])
        call = self.call(keyed + forward, place, script or self.script(place))
        line = f"let {name} = {step} {call}"
        if slot:
            inverse = self.pick([keyed, keyed, "", "keyed_"]) + inverse
            number = self.pick([self.pick(place.numbers)] * 3 + [name])
            trouble = self.pick(["ok"] * 9 + _TROUBLE) if script != "ok" else "ok"
            line += f" {slot} {self.call(inverse, place, trouble, number)}"
            if place.depth == 0:
                self.reversible.append(name)
        place.numbers.append(name)
        return [line]

    def read(self, place):
        name, call = self.fresh(), self.call("look", place, self.script(place))
        place.numbers.append(name)
        return [f"let {name} = {call}"]

    def attempt(self, place):
        name, value = self.fresh(), self.fresh()
        script = self.pick(["reject", self.script(place)])
        forward = self.call(self.pick(["send", "keyed_send"]), place, script)
        number = self.pick([name, self.pick(place.numbers)])
        inverse = self.call("recall", place, "ok", number)
        return [
            f"let {name} = attempt emit {forward} compensate {inverse}",
            f"match {name} {{",
            *_block(f"Ok({value}) => {{", self.action(place.inside(value))),
            *_block(f"Err({self.fresh()}) => {{", self.action(place.inside())),
            "}",
        ]

    def best_effort(self, place):
        return [
            f"attempt emit {self.call('send', place, self.pick(['ok', *_TROUBLE]))}"
        ]

    def commit(self, place):
        pivot = f"pivot emit {self.call('send', place, self.script(place))}"
        return [self.pick(["commit", pivot])]

    def guard(self, place):
        number = self.number(place)
        leave = self.pick([f"fail `stopped at ${{{number}}}`", f"return {number}"])
        divisor = f"({number}) % 5"
        return self.pick(
            [
                _block(
                    f"if ({divisor} == 0) {{", [*self.action(place.inside()), leave]
                ),
                [f"let {self.fresh()} = 60.div_floor({divisor})"],
            ]
        )

    def branch(self, place):
        lines = _block(f"if ({self.condition(place)}) {{", self.nested(place.inside()))
        if self.pick([True, False]):
            lines[-1:] = _block("} else {", self.nested(place.inside()))
        return lines

    def loop(self, place, keyword="for", limit=""):
        name, item = self.fresh(), self.fresh()
        items = ", ".join(self.number(place) for _ in range(self.pick([2, 1, 3])))
        inner = place.inside(item)
        body = [*self.nested(inner), f"yield {self.number(inner)}"]
        total = self.fresh()
        place.numbers.append(total)
        return [
            *_block(f"let {name} = {keyword} ({item} of [{items}]){limit} {{", body),
            f"let {total} = {name}[0] + {name}.length",
        ]

    def parallel_loop(self, place):
        limit = self.pick(["", " limit 1", " limit 2"])
        return self.loop(place._replace(calm=True), "parallel for", limit)

    def parallel(self, place):
        inners = [place.inside(calm=True) for _ in range(self.pick([2, 3]))]
        branches = [_block("branch {", self.nested(inner)) for inner in inners]
        place.numbers.append(self.pick(inners).numbers[-1])
        return _block("parallel {", [line for branch in branches for line in branch])

    def race(self, place):
        """Branches of one call all start together, so one of them may safely fail."""
        scripts = self.draw(st.permutations(["ok", "ok", self.pick(_TROUBLE)]))
        lines = [self.action(place.inside(), script)[0] for script in scripts]
        return _block("parallel {", lines)


class _FullWriter(_Writer):
    """The names of gates and signals tell `ScriptedWorld` how to answer them."""

    def __init__(self, draw):
        super().__init__(draw)
        self.header = self.pick(
            [[], ["deadline 30d"], ["deadline (config.n + 9) * 9d"]]
        )

    def script(self, place):
        script = super().script(place)
        return self.pick([script, "deadline"]) if script == "cancel" else script

    def forms(self, place):
        forms = [self.sleep, self.fenced, self.one_sided, self.recorded, self.looked_up]
        if place.depth < 2:
            forms += [self.poll, self.sub_saga]
        if not place.calm:
            forms += [self.signal]
        if place.depth == 0:
            forms += [self.approval]
        return super().forms(place) + forms

    def sleep(self, place):
        return [self.pick(["sleep 1h", f"sleep (({self.number(place)}) % 3) * 1h"])]

    def signal(self, place):
        name, signal = self.fresh(), self.pick(["comes", "never"])
        where = self.pick(["", f" where {signal} % 2 == ({self.number(place)}) % 2"])
        place.numbers.append(f"({name} ?? 9)")
        return [f"let {name} = await signal {signal}: Int{where} within 1h"]

    def approval(self, place):
        name, gate = self.fresh(), self.pick(["yes", "yes", "yes", "no", "late"])
        fields = f"{{ n: {self.number(place)} }}"
        place.numbers.append(f"{name}.by.length()")
        return [f"let {name} = await approval[{gate}.{name}] {fields} within 1h"]

    def fenced(self, place):
        """A cancel is left out, since a run hears of it only after its local calls."""
        lines = []
        for _ in range(self.pick([2, 1, 3])):
            script = "ok" if place.calm else self.pick(["ok"] * 12 + _TROUBLE)
            forward = self.call("fenced_take", place, script)
            trouble = self.pick(["ok"] * 12 + _TROUBLE)
            inverse = self.call("fenced_give", place, trouble, self.pick(place.numbers))
            lines.append(f"effect {forward} undo {inverse}")
        return lines

    def one_sided(self, place):
        on_abort = (
            f"on abort {self.call('keyed_recall', place, self.pick(['ok', 'fail']))}"
        )
        send = f"emit {self.call('send', place, self.script(place))} compensate none"
        return [self.pick([on_abort, send])]

    def recorded(self, place):
        name = self.fresh()
        value = self.pick(
            ["uuid().length()", "run_id().length()", "(now() > 0 ? 1 : 0)"]
        )
        line = f"let {name} = {value}"
        place.numbers.append(name)
        return [line] if place.calm else [line, f"progress {self.number(place)}"]

    def looked_up(self, place):
        script = "ok" if place.calm else self.pick(["fail", "garble", "ok"])
        name, forward = self.fresh(), self.call("settling_send", place, script)
        inverse = self.call("recall", place, "ok", self.pick([name, *place.numbers]))
        lookup = self.call("find", place, self.pick(["ok", "ok", "nothing", "fail"]))
        place.numbers.append(name)
        return [f"let {name} = emit {forward} compensate {inverse} lookup {lookup}"]

    def poll(self, place):
        total, item = self.fresh(), self.fresh()
        inner = place.inside(item)
        jump = f"if ({self.condition(inner)}) {self.pick(['break', 'continue'])}"
        body = [*self.action(inner), jump, f"{total} += {self.number(inner)}"]
        result = self.fresh()
        place.numbers.append(result)
        return [
            f"var {total} = 0",
            *_block(f"for ({item} of range(3)) {{", body),
            f"let {result} = {total}",
        ]

    def sub_saga(self, place):
        name, callee = self.fresh(), f"Part§{self.fresh()}"
        inner = _Place(["config.n"], depth=1, calm=place.calm)
        lines = self.nested(inner)
        if not place.calm and self.pick([False, False, True]):
            lines += ["commit", *self.action(inner)]
        if not place.calm and self.pick([False, True]):
            lines += self.action(inner, self.pick(_TROUBLE))
        lines = ["config { n: Int }", *lines, f"return {self.number(inner)}"]
        header = f"component {callee} requires host: Host -> Int {{"
        self.callees.append("\n".join(_block(header, lines)))
        run = f"run {callee} {{ n: {self.number(place)} }}"
        result = self.fresh()
        place.numbers.append(result)
        if self.pick([True, False]):
            return [f"let {result} = {run}"]
        return [
            f"let {name} = attempt {run}",
            f"let {result} = match {name} {{ Ok(n) => n, Err(why) => 7 }}",
        ]
