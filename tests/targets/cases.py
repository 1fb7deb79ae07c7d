"""The smallest saga that uses each construct and each builtin."""

import re
from typing import NamedTuple

PRELUDE = """\
type Point = { x: Int, y: Int }
type Shape = Dot | Square(Int)
service Host {
  emission fn act()
  emission fn back()
  fn open()
  fn close()
  fn count() -> Int
  emission fn name() -> Str
  emission fn place() -> Point
  emission fn int(v: Int)
  emission fn float(v: Float)
  emission fn str(v: Str)
  emission fn bool(v: Bool)
  emission fn ints(v: List[Int])
  emission fn strs(v: List[Str])
  emission fn map(v: Map[Str, Int])
  emission fn opt(v: Int?)
  emission fn result(v: Result[Int, Str])
  emission fn point(v: Point)
  emission fn shape(v: Shape)
  emission fn row() -> Row
  emission idempotent(key: k) fn keyed(k: Str)
  emission idempotent fn claimed()
  emission timeout 5s fn timed()
  emission validated fn checked() -> Str
  emission validated retry 2 fn reasked() -> Str
  emission async fn later()
  emission commutative fn unordered()
  emission[mail.send] fn scoped()
  emission idempotent(key: step) fn step_keyed()
  emission fenced fn fenced_off()
  emission settles 1s fn settling()
  idempotent(key: step) attempts 2 fn counted() -> Int
  idempotent(key: step) retry for 1m every 2s fn patient() -> Int
  fn acted() -> Bool
}
extern pure fn unstage(n: Int) = @py { pass } = @ts { return }
extern witnessed fn stage() -> Result[Int, Str] undo unstage(result)
  = @py { pass } = @ts { throw new Error() }
extern pure fn unsave(n: Int) = @py { pass } = @ts { return }
extern witnessed[fs] fn save() -> Result[Int, Str] undo unsave(result)
  = @py { pass } = @ts { throw new Error() }
extern emission fn outside() = @py { pass } = @ts { return }
extern emission fn wire() requires approval = @py { pass } = @ts { return }
"""

REPLIES = {"host.count": 3, "host.place": {"x": 1, "y": 2}} | dict.fromkeys(
    ["host.name", "host.row", "host.checked", "host.reasked"], "text"
)
REPLIES |= dict.fromkeys(["host.counted", "host.patient"], 1)
REPLIES |= {name: {"tag": "Ok", "value": 1} for name in ("stage", "save")}

CONFIG = {
    "n": ("Int", -7),
    "m": ("Int", 2),
    "f": ("Float", 2.5),
    "s": ("Str", "a,b"),
    "b": ("Bool", True),
    "ints": ("List[Int]", [4, 2, 9]),
    "strs": ("List[Str]", ["x", "y"]),
    "map": ("Map[Str, Int]", {"a,b": 1}),
    "opt": ("Int?", 5),
    "result": ("Result[Int, Str]", {"tag": "Ok", "value": 1}),
    "point": ("Point", {"x": 1, "y": 2}),
    "shape": ("Shape", {"tag": "Square", "value": 3}),
}


class Case(NamedTuple):
    """`$n` stands for `config.n`, and `@` for a name that is the case's own."""

    steps: str
    declaration: str = ""
    version: str = ""
    result: str = ""

    @property
    def config(self):
        return {name: CONFIG[name][1] for name in re.findall(r"\$(\w+)", self.steps)}

    def source(self, name):
        """Three lines: the declaration, the component's header, and its steps."""
        fields = ", ".join(f"{field}: {CONFIG[field][0]}" for field in self.config)
        config = f"config {{ {fields} }}" if fields else ""
        header = f"component {name} {self.version} requires host: Host {self.result}"
        steps = re.sub(r"\$(\w+)", r"config.\1", self.steps)
        text = f"{self.declaration}\n{header} {{ {config}\n{steps} }}\n"
        return re.sub(r"@(?=[( ])", f"in_{name.lower()}", text)


def _function(body):
    return Case("emit host.int(@($ints))", f"fn @(xs: List[Int]) -> Int {{ {body} }}")


_CALLEE = (
    "component @ requires host: Host { config { n: Int } emit host.int(config.n) }"
)

CASES = {
    "effect": Case("effect host.open() undo host.close()"),
    "undo": Case("effect host.open() undo host.close()"),
    "emit": Case("emit host.act()"),
    "compensate": Case("emit host.act() compensate host.back()"),
    "attempt": Case("let tried = attempt emit host.name() compensate host.back()"),
    "best-effort": Case("attempt emit host.act()"),
    "pivot": Case("pivot emit host.act()"),
    "finally": Case("effect host.open() finally host.close()"),
    "commit": Case("emit host.act() commit"),
    "fail": Case('fail "no"'),
    "parallel": Case("parallel { emit host.act() emit host.back() }"),
    "parallel-for": Case("parallel for (x of $ints) limit 2 { emit host.int(x) }"),
    "approval": Case("let ok = await approval[pay] { n: $n } within 1h"),
    "signal": Case("let paid = await signal paid: Int within 1h"),
    "sleep": Case("sleep 1ms"),
    "witnessed": Case("let staged = effect stage()"),
    "host-scope": Case("let saved = effect save()"),
    "lookup": Case("emit host.act() compensate host.back() lookup host.acted()"),
    "no-inverse": Case("emit host.act() compensate none"),
    "on-abort": Case("on abort host.back()"),
    "run": Case("run @ { n: $n }", _CALLEE),
    "attempt-run": Case("let tried = attempt run @ { n: $n }", _CALLEE),
    "progress": Case("progress $point"),
    "where": Case("let paid = await signal paid: Int where paid > $n within 1h"),
    "computed-duration": Case("sleep $m * 1ms"),
    "component-var": Case("var x = $n x += 1 emit host.int(x)"),
    "component-jump": Case("for (x of $ints) { emit host.int(x) if (x < 3) break }"),
    "run_id": Case('emit host.bool(run_id() != "")'),
    "uuid": Case("emit host.int(uuid().length)"),
    "now": Case("emit host.bool(now() > 0)"),
    "step-key": Case("emit host.step_keyed()"),
    "fenced": Case("emit host.fenced_off()"),
    "settles": Case("emit host.settling()"),
    "attempts": Case("emit host.int(host.counted())"),
    "retry-for": Case("emit host.int(host.patient())"),
    "let": Case("let x = $n emit host.int(x)"),
    "if": Case("if ($b) emit host.act() else emit host.back()"),
    "match": Case("match $shape { Dot => { } Square(n) => { emit host.int(n) } }"),
    "nested-pattern": Case(
        "emit host.int(match Some($shape) { Some(Square(n)) => n, _ => 0 })"
    ),
    "for": Case("let all = for (x of $ints) { emit host.int(x) yield x }"),
    "return": Case("return $n", result="-> Int"),
    "var": _function("var n = 1 n = xs.length return n"),
    "break": _function("for (x of xs) { if (x > 0) break } return 0"),
    "continue": _function("for (x of xs) { if (x > 2) continue return x } return 0"),
    "assert": _function("assert xs.length > 0 return 1"),
    "try": Case(
        "emit host.result(@($result))",
        "fn @(r: Result[Int, Str]) -> Result[Int, Str] { let n = try r return Ok(n) }",
    ),
    "fn": _function("return 1"),
    "literal": Case("emit host.int(1) emit host.float(2.5) emit host.bool(true)"),
    "name": Case("let made = emit host.name() emit host.str(made)"),
    "field": Case("emit host.int($point.x)"),
    "?.": Case(
        "let at = emit host.place() on compensated -> Placed { return { x: at?.x } }",
        "type Placed = { x: Int? }",
    ),
    "template": Case("emit host.str(`<${$s}>`)"),
    "list-literal": Case("emit host.ints([1, $n])"),
    "record-literal": Case(
        "emit host.act() on compensated -> Point { return { x: $n, y: 2 } }"
    ),
    "record-update": Case("emit host.point({ $point | x = 5 })"),
    "case": Case("emit host.shape(Square($n)) emit host.shape(Dot)"),
    "Some": Case("emit host.opt(Some($n))"),
    "None": Case("emit host.opt(None)"),
    "&&": Case("emit host.bool($b && false)"),
    "||": Case("emit host.bool($b || false)"),
    "??": Case("emit host.int($opt ?? 0)"),
    "conditional": Case("emit host.int($b ? 1 : 2)"),
    "match-expression": Case("emit host.int(match $opt { Some(n) => n, None => 0 })"),
    "block": Case(
        "emit host.int(match $opt { Some(n) => { let twice = n * 2 twice }, _ => 0 })"
    ),
    "read": Case("emit host.int(host.count())"),
    "Int": Case("emit host.int($n)"),
    "Float": Case("emit host.float($f)"),
    "Str": Case("emit host.str($s)"),
    "Bool": Case("emit host.bool($b)"),
    "Unit": Case("emit host.act()"),
    "List": Case("emit host.ints($ints)"),
    "Map": Case("emit host.map($map)"),
    "Opt": Case("emit host.opt($opt)"),
    "Result": Case("emit host.result($result)"),
    "record": Case("emit host.point($point)"),
    "variant": Case("emit host.shape($shape)"),
    "opaque": Case("let row = emit host.row()"),
    "method": Case("emit host.act()"),
    "extern": Case("emit outside()"),
    "host-body": Case("emit outside()"),
    "idempotent-key": Case("emit host.keyed($s)"),
    "idempotent": Case("emit host.claimed()"),
    "timeout": Case("emit host.timed()"),
    "validated": Case("emit host.checked()"),
    "retry": Case("emit host.reasked()"),
    "requires-approval": Case("let ok = await approval[wire] emit wire() with ok"),
    "async": Case("await emit host.later()"),
    "commutative": Case("emit host.unordered()"),
    "capabilities": Case("emit host.scoped()"),
    "config-default": Case("config { size: Int = 3 } emit host.int(config.size)"),
    "component-result": Case("return $n", result="-> Int"),
    "version": Case("emit host.act()", version="v2"),
    "id": Case("id `run-${$n}`  emit host.act()"),
    "deadline": Case("deadline 1h emit host.act()"),
    "on-compensated": Case(
        "emit host.act() on compensated -> Point { return { x: 1, y: $n } }"
    ),
}


def _operators(receiver, left, right, names):
    return {f"{receiver}.{name}": f"{left} {name} {right}" for name in names.split()}


def _methods(receiver, value, args, names):
    return {f"{receiver}.{name}": f"{value}.{name}({args})" for name in names.split()}


_BUILTINS_BY_HOST_METHOD = {
    "int": {
        **_operators("Int", "$n", "$m", "+ - * %"),
        **_methods("Int", "$n", "$m", "div_trunc div_floor div_euclid mod"),
        **_methods("Str", "$s", "$m", "charCodeAt codepoint_at"),
        **_methods("Float", "$f", "", "round floor ceil"),
        "Int.-x": "-$n",
        "Str.length": "$s.length()",
        "Str.indexOf": '$s.indexOf("b")',
        "List.length": "$ints.length",
        "List.indexOf": "$ints.indexOf($m)",
        "List.[]": "$ints[$m]",
        "Map.size": "$map.size()",
        "Map.[]": "$map[$s]",
    },
    "float": {
        **_operators("Float", "$f", "0.75", "+ - * / %"),
        "Float.-x": "-$f",
        "Int.widen": "$n",
    },
    "bool": {
        **_operators("Int", "$n", "$m", "< <= > >="),
        **_operators("Float", "$f", "0.75", "< <= > >="),
        **_operators("Str", "$s", '"b"', "< <= > >="),
        **_methods("Str", "$s", '"a"', "startsWith endsWith"),
        **_methods("Str", "$s", "", "is_digit is_alpha is_alnum is_space"),
        "==": "$point == { x: 1, y: 2 }",
        "!=": "$n != $m",
        "Bool.!": "!$b",
        "Map.has": "$map.has($s)",
    },
    "str": {
        **_methods("Int", "$m", "", "to_str to_char"),
        **_methods("Str", "$s", "$m", "charAt repeat"),
        "Bool.template": "`is ${$b}`",
        "Float.to_str": "$f.to_str()",
        "Str.+": "$s + $s",
        "Str.concat": "$s.concat($s)",
        "Str.slice": "$s.slice(1, $m)",
        "Str.trim": "$s.trim()",
        "List.join": "$strs.join($s)",
    },
    "result": {
        **_methods("Int", "$n", "$m", "checked_add checked_sub checked_mul"),
        **_methods("Int", "$n", "$m", "checked_div_trunc checked_div_floor"),
        **_methods("Int", "$n", "$m", "checked_div_euclid checked_mod"),
    },
    "opt": {"Str.to_int": "$s.to_int()", "Map.lookup": "$map.lookup($s)"},
    "strs": {"Str.split": '$s.split(",")', "Map.keys": "$map.keys()"},
    "ints": {
        "range": "range($m)",
        "List.slice": "$ints.slice(1, $m)",
        "List.concat": "$ints.concat($ints)",
        "List.push": "$ints.push($n)",
    },
    "map": {
        "Map.empty": "Map.empty()",
        "Map.set": '$map.set("k", $n)',
        "Map.remove": "$map.remove($s)",
    },
}

CASES |= {
    name: Case(f"emit host.{method}({expression})")
    for method, expressions in _BUILTINS_BY_HOST_METHOD.items()
    for name, expression in expressions.items()
}
