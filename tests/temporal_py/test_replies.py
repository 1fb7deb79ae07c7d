"""What a Python host may return, in a generated worker and under `--host` alike."""

import sqlite3
from collections import deque, namedtuple
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum, StrEnum
from fractions import Fraction
from ipaddress import ip_address
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import NamedTuple
from uuid import UUID

import attrs
import pydantic
import pytest

import revl
from revl import testing
from revl.codegen.python.runtime import wire

SOURCE = """
type Line = { id: Str, from: Str, note: Str? }
type Bill = { lines: List[Line], by: Map[Str, Line], first: Result[Line, Str] }
service Bank { emission fn bill() -> Bill }
component Pay requires bank: Bank -> Bill {
  let bill = emit bank.bill() compensate none
  return bill
}
"""
LINE = wire.record({"id": wire.STR, "from": wire.STR, "note": wire.Opt(wire.STR)})
BILL = wire.record(
    {
        "lines": wire.list_of(LINE),
        "by": wire.map_of(LINE),
        "first": wire.variant({"Ok": LINE, "Err": wire.STR}),
    }
)

ID = UUID(int=7)
SENT = {"id": str(ID), "from": "shop", "note": None}


class Place(Enum):
    SHOP = "shop"


class Tag(StrEnum):
    OK = "Ok"


@dataclass
class Data:
    id: UUID
    from_: Place
    connection: object = ...  # Not in the type, and not JSON.


@attrs.define
class Attrs:
    id: UUID
    from_: Place


class Model(pydantic.BaseModel):
    from_: Place

    @pydantic.computed_field
    def id(self) -> UUID:
        return ID


class Tuple(NamedTuple):
    id: UUID
    from_: Place


@dataclass
class Case:
    tag: Tag
    value: object


def in_a_worker(reply):
    try:
        return BILL.encode(reply)
    except wire.TypeMismatch:
        return None


def under_host(reply):
    hosts = SimpleNamespace(bank=SimpleNamespace(bill=lambda step: reply))
    return testing.run(revl.compile_source(SOURCE), hosts=hosts).result


def bill(line):
    return {"lines": (line,), "by": {ID: line}, "first": Case(Tag.OK, line)}


@pytest.mark.parametrize("send", [in_a_worker, under_host])
@pytest.mark.parametrize("kind", [Data, Attrs, Model, Tuple])
def test_a_model_stands_for_a_record_at_any_depth(send, kind):
    assert send(bill(kind(id=ID, from_=Place.SHOP))) == {
        "lines": [SENT],
        "by": {str(ID): SENT},
        "first": {"tag": "Ok", "value": SENT},
    }


@pytest.mark.parametrize("send", [in_a_worker, under_host])
@pytest.mark.parametrize(
    "line",
    [Data(ID, Enum("Number", ["ONE"]).ONE), Data, Case(Tag.OK, 1), "text"],
    ids=["enum-of-int", "class", "other-model", "text"],
)
def test_anything_else_is_still_a_bad_reply(send, line):
    assert send(bill(line)) is None


def test_an_opaque_value_may_hold_models():
    value = {"lines": [Attrs(ID, Place.SHOP)]}

    assert wire.OPAQUE.encode(value) == {"lines": [{"id": str(ID), "from_": "shop"}]}


def fetch_sqlite_row():
    with closing(sqlite3.connect(":memory:")) as db:
        db.row_factory = sqlite3.Row
        return db.execute("SELECT 7 AS n").fetchone()


CODECS = {
    "Str": wire.STR,
    "Int": wire.INT,
    "Float": wire.FLOAT,
    "List[Int]": wire.list_of(wire.INT),
    "Count": wire.record({"n": wire.INT}),
    "Opaque": wire.OPAQUE,
}
# The declared type, the reply, and its wire format. None: it is a bad reply.
STANDARD_REPLIES = [
    ("Str", Decimal("19.90"), "19.90"),
    ("Str", date(2027, 1, 8), "2027-01-08"),
    ("Str", datetime(2027, 1, 8, 0, 0, 1, 5, UTC), "2027-01-08T00:00:01.000005+00:00"),
    ("Str", PurePosixPath("a/b"), "a/b"),
    ("Str", ip_address("192.0.2.1"), "192.0.2.1"),
    ("Int", Decimal("1999.00"), 1999),
    ("Int", Fraction(4, 2), 2),
    ("Float", Decimal("0.1"), 0.1),
    ("List[Int]", deque([1, 2]), [1, 2]),
    ("Count", SimpleNamespace(n=7), {"n": 7}),
    ("Count", fetch_sqlite_row(), {"n": 7}),
    ("Opaque", {"amount": Decimal("19.90")}, {"amount": "19.90"}),
    ("Count", namedtuple("Row", "n keys")(7, []), {"n": 7}),
    ("Float", Decimal(2**53 + 1), None),
    ("Int", Decimal("19.99"), None),
    ("Int", Decimal("NaN"), None),
    ("Int", Decimal("1e999999999"), None),
    ("Float", Decimal("0.12345678901234567890"), None),
    ("Str", b"bytes", None),
    ("List[Int]", b"\x01", None),
]


@pytest.mark.parametrize(("type_name", "reply", "expected"), STANDARD_REPLIES)
def test_a_standard_type_fits_if_it_converts_exactly(type_name, reply, expected):
    program = revl.compile_source(f"""
        type Count = {{ n: Int }}
        service Bank {{ fn read() -> {type_name} }}
        component Read requires bank: Bank -> {type_name} {{ return bank.read() }}
    """)
    hosts = SimpleNamespace(bank=SimpleNamespace(read=lambda step: reply))

    assert testing.run(program, hosts=hosts).result == expected
    if expected is None:
        with pytest.raises(wire.TypeMismatch):
            CODECS[type_name].encode(reply)
    else:
        assert CODECS[type_name].encode(reply) == expected
