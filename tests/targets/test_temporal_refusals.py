"""What Temporal's server would reject is refused before any code is written."""

import pytest

import revl
from tests.support.targets import each_temporal, refusals

TEMPLATE = """service S {{ emission fn {method}() }}
component Inner {{ let got = await signal {signal}: Int within 1s }}
component {saga} requires s: S {{ emit s.{method}()  run Inner {{}} }}"""
NAMES = {"method": "m", "signal": "g", "saga": "C"}


@each_temporal
@pytest.mark.parametrize(
    ("kind", "longest", "line"),
    [("method", 998, 1), ("signal", 1000, 2), ("saga", 1000, 3)],
)
def test_a_name_over_a_thousand_bytes_is_refused(target, kind, longest, line):
    def refused(length):
        source = TEMPLATE.format(**NAMES | {kind: "X" * length})
        return refusals(target, revl.compile_source(source))

    assert not refused(longest)
    [refusal] = refused(longest + 1)
    assert (refusal.span.line, refusal.help) == (line, "choose a shorter name")


@each_temporal
def test_a_callees_steps_count_against_the_history(target):
    step = "effect s.take() undo s.give() "
    program = revl.compile_source(f"""service S {{ fn take()  fn give() }}
      component Inner requires s: S {{ {step * 10} }}
      component C requires s: S {{ {"run Inner {} " * 10} }}""")
    loaded = revl.load_target(target)

    [refusal] = loaded.refusals(program, loaded.options({"history-limit": "1000"}))

    assert "a run of `C` and its rollback" in refusal.why[-1]
