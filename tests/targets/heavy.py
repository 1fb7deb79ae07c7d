"""Sagas whose pure code does a great deal of work."""

_EACH_CALLS_TWICE = " ".join(
    f"fn f{n + 1}(n: Int) -> Int {{ return f{n}(n) - f{n}(n) }}" for n in range(28)
)
SOURCE = f"""
type Row = {{ tags: List[Str], note: Str? }}
service S {{
  emission fn pay(text: Str)
  emission fn refund(text: Str)
  fenced fn hold(text: Str)
  fenced fn free(text: Str)
}}
fn distinct(xs: List[Int]) -> Int {{
  var seen: List[Int] = []
  for (x of xs) {{ if (seen.indexOf(x) < 0) {{ seen = seen.push(x) }} }}
  return seen.length()
}}
fn f0(n: Int) -> Int {{ return n }}
{_EACH_CALLS_TWICE}
fn every_kind(text: Str, rows: List[Row]) -> Int {{
  var joined = ""
  var counts: Map[Str, Int] = Map.empty()
  var kept: List[Map[Str, Int]] = []
  var other = counts
  for (word of text.split(" ")) {{
    joined = `${{joined}}${{word}}` + word.trim()
    counts = counts.set(word, joined.indexOf(word))
    other = other.set(word, 1).remove("x")
    kept = kept.push(other).slice(0, 99)
    if (joined < text || joined == text || text.startsWith(joined)) continue
  }}
  let found = rows.indexOf({{ tags: [text], note: None }})
  return rows.concat(rows) == rows ? 0 : counts.keys().join(text).length + found
}}
component Part requires s: S {{
  config {{ text: Str }}
  parallel for (n of range(3)) {{ let x = config.text.repeat(n) }}
}}

// It does some work of every kind, and then `rest` more units.
component Exact requires s: S {{
  config {{ text: Str, rest: List[Int] }}
  let rows: List[Row] = [{{ tags: [config.text, "b"], note: config.text }}]
  let sum = every_kind(config.text, rows) + f7(1)
  for (word of ["a", "b"]) {{
    let both = [word].concat(config.text.split(" "))
    effect s.hold(word) undo s.free(both.join(word))
  }}
  run Part {{ text: config.text }}
  progress rows
  let many = range(config.rest[0])
  for (round of range(config.rest[1])) {{ let at = many.indexOf(0) }}
  let last = range(config.rest[2])
}}

component Heavy requires s: S -> Int {{
  config {{ n: Int }}
  emit s.pay("p") compensate s.refund("p")
  return distinct(range(config.n))
}}
component Doubling requires s: S {{
  emit s.pay("p") compensate s.refund("p")
  var text = "xx"
  for (n of range(64)) {{ text = text + text }}
}}
component Nesting requires s: S -> Bool {{
  emit s.pay("p") compensate s.refund("p")
  let wide = range(999999)
  let wider = for (n of range(1000)) {{ yield wide }}
  return wider == wider
}}
component Tried requires s: S {{
  let tried = attempt run Heavy {{ n: 60000 }}
}}
component Branching requires s: S -> Int {{
  emit s.pay("p") compensate s.refund("p")
  let many = range(999999)
  for (n of range(9)) {{ let at = many.indexOf(0) }}
  return f28(1)
}}
component Filling requires s: S -> Int {{
  config {{ n: Int }}
  var xs: List[Int] = []
  var index: Map[Str, Int] = Map.empty()
  for (x of range(config.n)) {{
    xs = xs.push(x)  index = index.set(`${{x}}`, xs.length)
  }}
  return xs.length + index.size()
}}
"""
