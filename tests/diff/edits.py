"""Kinds of edit to the saga whose histories are on record, and the verdict on each."""

from pathlib import Path
from typing import NamedTuple

import pytest

from revl.diff import Verdict

ORIGINAL = (Path(__file__).parent.parent / "replay" / "order.revl").read_text("utf-8")


class Edit(NamedTuple):
    name: str
    verdict: Verdict
    replacements: dict[str, str]
    original: str = ORIGINAL

    @property
    def source(self):
        text = self.original
        for old, new in self.replacements.items():
            assert old in text, old
            text = text.replace(old, new)
        return text


def _edits(verdict, replacements_by_name):
    return [Edit(name, verdict, each) for name, each in replacements_by_name.items()]


TAKE = "  effect locks.take(config.order) finally locks.free(config.order)\n"
SHIP = "  emit carrier.ship(config.order) compensate carrier.recall(config.order)\n"
MAIL = "  attempt emit mail.send(`shipped ${config.order}`)\n"
TOTAL = "  let total = total_of(config.items)\n"
SIGNAL = "  let picked = await signal picked: Bool within 1d\n"
LABELS = "    effect labels.prepare(config.order) undo labels.discard(config.order)\n"
BOXES = "    effect boxes.prepare(config.order) undo boxes.discard(config.order)\n"
SECOND = "  effect stock.reserve(config.second)"
RESTOCK = "component Restock"

SAFE = _edits(
    Verdict.SAFE,
    {
        "comments": {TAKE: "  // One worker at a time.\n" + TAKE},
        "layout": {" compensate ": "\n      compensate ", "\n  ": "\n\t"},
        "moved declarations": {
            "type Charge = { id: Str }\n": "",
            RESTOCK: "type Charge = { id: Str }\n" + RESTOCK,
            "  deadline 7d\n": "",
            "  on compensated": "  deadline 7d\n  on compensated",
        },
        "renamed bindings": {
            "let charge": "let paid",
            "charge.id": "paid.id",
            "charge?.id": "paid?.id",
            "(item of": "(line of",
            "item.": "line.",
            "sum": "running",
        },
        "renamed function": {"total_of": "price"},
        "renamed parameters": {"key: sku": "key: code", "(sku: Str)": "(code: Str)"},
        "renamed types": {"Item": "Line", "Charge": "Payment", "Desk": "Bench"},
        "reordered fields": {"sku: Str, cents: Int }": "cents: Int, sku: Str }"},
        "same duration in other units": {"7d": "168h"},
        "unused function": {
            RESTOCK: "fn twice(n: Int) -> Int { return n * 2 }\n" + RESTOCK
        },
        "unused method": {"service Mail {": "service Mail { emission fn page()"},
        "unused let": {TOTAL: TOTAL + "  let lines = config.items.length\n"},
        "unreachable step": {
            'fail "the order is empty"': (
                '{ fail "the order is empty"; emit mail.send("never") }'
            )
        },
        "named subexpression": {
            "send(`shipped ${config.order}`)": "send(text)",
            "  commit\n": "  commit\n  let text = `shipped ${config.order}`\n",
        },
        "named condition": {
            "  if (is_risky(risk.score(config.order)))": (
                "  let score = risk.score(config.order)\n  if (is_risky(score))"
            )
        },
        "new optional config field": {"note: Str?": "note: Str?, rush: Bool = false"},
        "default for a required field": {"{ order: Str,": '{ order: Str = "none",'},
        "claim that earns no retry": {
            "emission fn ship": "emission idempotent fn ship"
        },
        "new component": {RESTOCK: "component Idle { sleep 1s }\n" + RESTOCK},
        "new version": {RESTOCK: "component Order v2 { sleep 1s }\n" + RESTOCK},
    },
)

SILENT = _edits(
    Verdict.SILENT,
    {
        "forward's arguments": {"total + config.tip": "total * 2"},
        "inverse's arguments": {"recall(config.order)": 'recall("all")'},
        "read's arguments": {"score(config.order)": 'score("anyone")'},
        "function behind an argument": {"sum += item.cents": "sum += item.cents + 1"},
        "retry policy": {"emission fn ship": "emission idempotent(key: order) fn ship"},
        "timeout": {"emission fn ship": "emission timeout 5s fn ship"},
        "renamed inverse": {"compensate carrier.recall": "compensate carrier.divert"},
        "dropped inverse": {" compensate carrier.recall(config.order)": ""},
        "swapped inverses": {
            "undo labels.discard": "undo  boxes.discard",
            "undo boxes.discard": "undo labels.discard",
        },
        "undo for finally": {"finally locks": "undo locks"},
        "return value": {"return charge.id": "return config.order"},
        "failure message": {"the order is empty": "nothing to ship"},
        "result of on compensated": {"charge?.id": "config.note"},
        "default behind an argument": {"tip: Int = 0": "tip: Int = 100"},
        "deadline's length": {"7d": "8d"},
        "sleep's length": {"10ms": "20ms"},
        "gate's length": {"within 2d": "within 3d"},
        "gate's fields": {"{ total: total }": "{ order: config.order }"},
        "wider reply": {"{ id: Str }": "{ id: Str, fee: Int? }"},
        "wider input": {"cents: Int }": "cents: Int, colour: Str? }"},
    },
)

BREAKING = _edits(
    Verdict.BREAKS,
    {
        "reordered steps": {TAKE: "", "  parallel {": TAKE + "  parallel {"},
        "renamed step": {"take": "seize"},
        "renamed key": {"carrier": "courier"},
        "inserted step": {SHIP: '  emit mail.send("packing")\n' + SHIP},
        "appended step": {MAIL: MAIL + '  emit mail.send("thanks")\n'},
        "removed last step": {MAIL: ""},
        "inserted read, which shifts activity ids": {
            TOTAL: TOTAL + '  if (config.gift) { let unused = risk.score("gift") }\n'
        },
        "fail instead of return": {"return charge.id": 'fail "no"'},
        "return instead of fail": {'fail "the order is empty"': 'return "empty"'},
        "added guard": {TOTAL: TOTAL + '  if (total > 100) fail "too dear"\n'},
        "condition": {"length == 0": "length < 3"},
        "function behind a condition": {"score > 0.8": "score > 0.05"},
        "default behind a condition": {"gift: Bool = false": "gift: Bool = true"},
        "loop's items": {
            "for (item of config.items)": "for (item of config.items.slice(0, 1))"
        },
        "unused let that can fault": {TOTAL: TOTAL + "  let third = config.items[2]\n"},
        "argument that can fault": {
            "total + config.tip": "total.div_floor(config.tip)"
        },
        "assertion in a function": {"return sum": "assert sum < 100\n  return sum"},
        "swapped branches": {LABELS + BOXES: BOXES + LABELS},
        "parallel made sequential": {
            "parallel {\n" + LABELS + BOXES + "  }": LABELS + BOXES
        },
        "parallel limit": {"limit 2": "limit 1"},
        "removed commit": {"  commit\n": ""},
        "best effort made strict": {"attempt emit mail": "emit mail"},
        "removed deadline": {"  deadline 7d\n": ""},
        "added deadline": {"rest: List[Str] }": "rest: List[Str] }\n  deadline 1d"},
        "removed sleep": {"  sleep 10ms\n": ""},
        "removed signal": {SIGNAL: ""},
        "renamed signal": {"signal picked": "signal packed"},
        "signal's type": {"picked: Bool": "picked: Str"},
        "renamed gate": {"[fraud]": "[manager]"},
        "gate without its timer": {" within 2d": ""},
        "new required config field": {"note: Str?": "note: Str?, shop: Str"},
        "removed config field": {", note: Str? }": " }"},
        "removed default": {"tip: Int = 0": "tip: Int"},
        "narrower input": {"cents: Int }": "cents: Int, grams: Int }"},
        "narrower reply": {"{ id: Str }": "{ id: Str, fee: Int }"},
        "reply where there was none": {
            "fn ship(order: Str)": "fn ship(order: Str) -> Str"
        },
        "renamed component": {"component Order": "component Purchase"},
        "version in place of the original": {"component Order": "component Order v2"},
        "local group split in two": {SECOND: "  let unused = 1\n" + SECOND},
    },
)

EDITS = SAFE + SILENT + BREAKING


def each_edit(edits):
    return pytest.mark.parametrize("edit", edits, ids=lambda edit: edit.name)
