"""Compiling a few lines, in a component that has something of every kind to call."""

import revl
from revl.targets.gate import unmapped

PRELUDE = """\
type Point = { x: Int, y: Int }
type Shape = Dot | Square(Int)
service S {
  fn take(id: Str) -> Int
  fn give(id: Str)
  fn count() -> Int
  async fn slow() -> Int
  idempotent(key: id) fn put(id: Str, n: Int)
  emission fn send(n: Int) -> Str
  emission fn back(text: Str)
  emission async fn later()
  emission[bank.wire] fn scoped()
  emission fn row() -> Row
  emission fn store(row: Row)
}
extern pure fn close(file: File) = @py { pass }
extern acquire fn open() -> File undo close(result) = @py { pass }
extern emission[bank.wire] fn wire() requires approval = @py { pass }
"""

BODY = "= @py { pass }"

FORMS = f"""\
service F {{ fenced fn go()  fenced fn back()  fn loose()  emission fn pay() -> Int
  emission fn maybe() -> Int?  fn find(n: Int) -> Int?  fn paid() -> Bool }}
extern emission fn mail(file: File) {BODY}
extern pure fn unstage(path: Str) {BODY}
extern witnessed[fs] fn stage(name: Str) -> Result[Str, Str] undo unstage(result) {BODY}
component Empty {{ }}
component Empty v2 {{ }}
component Gated {{ let ok = await approval[go] }}
component Waiting {{ let a = await signal go: Int within 1h }}
component Disk requires s: S -> Int {{
  config {{ size: Int, kind: Str = "ssd", note: Str? }}
  let n = effect s.take(config.kind) undo none
  return n
}}
"""
"""More declarations, for evidence, sub-sagas and `witnessed`."""


def saga(steps, declarations=""):
    """The declarations are on line 19, and the steps start on line 21."""
    config = "config { n: Int, s: Str, o: Int?, p: Point, xs: List[Int], shape: Shape }"
    return (
        f"{PRELUDE}{declarations}\ncomponent C requires s: S {{ {config}\n{steps}\n}}"
    )


def diagnostics(source):
    try:
        return revl.compile_source(source).warnings
    except revl.RevlError as error:
        return error.diagnostics


def errors(source):
    return [each for each in diagnostics(source) if each.severity == "error"]


def refusals(source, *components):
    return unmapped(revl.compile_source(source, components=components))


def edited(source, diagnostic):
    """The source after the edits that the diagnostic proposes."""
    for span, text in sorted(diagnostic.edits, key=lambda edit: -edit.span.start):
        source = source[: span.start] + text + source[span.end :]
    return source
