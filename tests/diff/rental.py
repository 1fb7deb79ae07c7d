"""A saga with evidence, a sub-saga, state and a routed signal, and edits to it."""

from revl.diff import Verdict
from tests.diff.edits import Edit

SOURCE = """
service Bikes {
  fenced fn lock(bike: Str)
  fenced fn unlock(bike: Str)
  fenced fn charge(bike: Str)
  fenced fn unplug(bike: Str)
  attempts 3 fn battery(bike: Str) -> Int
}
service Cards {
  emission idempotent(key: step) settles 1s fn hold(id: Str, cents: Int) -> Str
  emission idempotent(key: step) retry for 2h fn release(hold: Str)
  fn find(id: Str) -> Str?
}
service Log { emission fn note(text: Str)  emission fn lost(id: Str) }

component Prepare requires bikes: Bikes -> Int {
  config { bike: Str, enough: Int = 2 }
  effect bikes.lock(config.bike) undo bikes.unlock(config.bike)
  effect bikes.charge(config.bike) undo bikes.unplug(config.bike)
  var level = 0
  for (poll of range(5)) {
    level += bikes.battery(config.bike)
    if (level >= config.enough) break
    sleep 1ms
  }
  return level
}

component Rental requires bikes: Bikes, cards: Cards, log: Log -> Str {
  config { bike: Str, hours: Int, fails: Bool }
  deadline config.hours * 1h
  let id = uuid()
  on abort log.lost(id)
  let level = run Prepare { bike: config.bike }
  progress level
  if (level < 50) { emit log.note("low") compensate none }
  let hold = emit cards.hold(id, 900) compensate cards.release(hold)
    lookup cards.find(id)
  let back = await signal back: Str where back == config.bike within config.hours * 1m
  if (config.fails) fail "it never came back"
  return id
}
"""


def _edits(verdict, replacements_by_name):
    return [Edit(name, verdict, r, SOURCE) for name, r in replacements_by_name.items()]


CHARGE = "  effect bikes.charge"
BREAK = "    if (level >= config.enough) break\n"
SLEEP = "    sleep 1ms\n"

SAFE = _edits(
    Verdict.SAFE,
    {
        "renamed callee": {"Prepare": "Ready"},
        "renamed var": {"level": "charged"},
        "renamed config field of a callee": {"enough": "target"},
        "default written out at the run": {"config.bike }": "config.bike, enough: 2 }"},
        "other progress": {"progress level": "progress { level: level }"},
        "added progress": {"  return id": '  progress "done"\n  return id'},
        "same window in other units": {"retry for 2h": "retry for 120m"},
    },
)

SILENT = _edits(
    Verdict.SILENT,
    {
        "attempts": {"attempts 3": "attempts 4"},
        "window": {"retry for 2h": "retry for 3h"},
        "default window": {" retry for 2h": ""},
        "fixed pause": {"retry for 2h": "retry for 2h every 2s"},
        "key": {"(key: step) settles": "(key: id) settles"},
        "settles": {"settles 1s": "settles 2s"},
        "dropped lookup": {" lookup cards.find(id)": ""},
        "lookup's arguments": {"find(id)": "find(config.bike)"},
        "dropped none": {" compensate none": ""},
        "arguments of on abort": {"lost(id)": "lost(config.bike)"},
        "callee's arguments": {"{ bike: config.bike }": '{ bike: "spare" }'},
        "uuid at another site": {"let id": "let started = now()\n  let id"},
        "run id for uuid": {"uuid()": "run_id()"},
        "unit of a wait": {"hours * 1m": "hours * 2m"},
        "unit of the deadline": {"hours * 1h": "hours * 2h"},
    },
)

BREAKING = _edits(
    Verdict.BREAKS,
    {
        "no longer fenced": {"fenced fn": "fn"},
        "fenced group split": {CHARGE: '  progress "locked"\n' + CHARGE},
        "added on abort": {"  let level": "  on abort log.lost(id)\n  let level"},
        "removed on abort": {"  on abort log.lost(id)\n": ""},
        "step added to a callee": {"  return level": SLEEP + "  return level"},
        "callee's result behind a condition": {"return level": "return 99"},
        "callee's default behind a condition": {"enough: Int = 2": "enough: Int = 1"},
        "removed break": {BREAK: ""},
        "moved break": {BREAK + SLEEP: SLEEP + BREAK},
        "var's update": {"level += ": "level += 5 + "},
        "var's start": {"var level = 0": "var level = 9"},
        "signal's condition": {"back == config.bike": "back != config.bike"},
    },
)

EDITS = SAFE + SILENT + BREAKING
