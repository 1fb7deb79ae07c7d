"""One service, and the flow of a saga that is written against it."""

import revl
from revl import flow

SERVICE = """service S {
  emission fn send(n: Int) -> Int
  emission fn recall(n: Int)
  fn look(n: Int) -> Int
  fn find(n: Int) -> Int?
  emission fenced fn put(n: Int) -> Int
  emission fenced fn drop(n: Int)
  emission fenced timeout 31m fn slow(n: Int)
  emission idempotent(key: step) fn add(n: Int)
  emission idempotent(key: step) fn cut(n: Int)
}
fn same(n: Int) -> Int { return n }
fn first(xs: List[Int]) -> Int { return xs[0] }
"""


def flow_of(body, dispatch="auto", callee=""):
    source = f"""{SERVICE}
component Inner requires s: S {{ {callee} }}
component C requires s: S {{ config {{ n: Int, xs: List[Int] }}
{body}
}}"""
    return flow.of(revl.compile_source(source, "c.revl").components[-1], dispatch)
