"""Hosts for shop.revl, on SQLite.

`@fence` makes a repeated call, an inverse with no forward, and a forward that comes
after its inverse all change nothing.
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

# A generated package has its own copy, as `fence.Fence`, and needs nothing of revl's.
from revl.codegen.python.runtime.fence import Fence
from revl.codegen.python.runtime.fence_table import TABLE

KETTLES, CENTS = 10, 20_000
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS stock (sku TEXT PRIMARY KEY, quantity INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS wallets (customer TEXT PRIMARY KEY, cents INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS charges (purchase TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS parcels (purchase TEXT NOT NULL);
INSERT OR IGNORE INTO stock VALUES ('kettle', {KETTLES});
INSERT OR IGNORE INTO wallets VALUES ('ada', {CENTS});
"""

database = Path("shop.db")
scratch = None


class Rejected(Exception):
    """Nothing was applied. revl knows this exception by its name."""


def connect():
    db = sqlite3.connect(database, timeout=30)
    db.executescript(f"{SCHEMA} {TABLE};")
    return db


fence = Fence.sqlite(connect)


class Stock:
    ADD = "UPDATE stock SET quantity = quantity + :n WHERE sku = :sku"

    @fence
    def take(self, sku, quantity, step):
        take = f"{self.ADD} AND quantity + :n >= 0"
        if not fence.db.execute(take, {"n": -quantity, "sku": sku}).rowcount:
            raise Rejected("out of stock")

    @fence
    def put_back(self, sku, quantity, step):
        fence.db.execute(self.ADD, {"n": quantity, "sku": sku})


class Wallets:
    ADD = "UPDATE wallets SET cents = cents + :n WHERE customer = :who"

    @fence
    def charge(self, order, customer, cents, step):
        # The fence covers one run. This keeps a second run from charging the order.
        claim = "INSERT OR IGNORE INTO charges VALUES (?)"
        if not fence.db.execute(claim, [order]).rowcount:
            raise Rejected("the order is paid already")
        charge = f"{self.ADD} AND cents + :n >= 0"
        if not fence.db.execute(charge, {"n": -cents, "who": customer}).rowcount:
            raise Rejected("not enough money")  # The claim is rolled back too.

    @fence
    def refund(self, order, customer, cents, step):
        fence.db.execute("DELETE FROM charges WHERE purchase = ?", [order])
        fence.db.execute(self.ADD, {"n": cents, "who": customer})


class Parcels:
    @fence
    def book(self, order, step):
        fence.db.execute("INSERT INTO parcels VALUES (?)", [order])

    @fence
    def cancel(self, order, step):
        fence.db.execute("DELETE FROM parcels WHERE purchase = ?", [order])


stock, wallets, parcels = Stock(), Wallets(), Parcels()


# Only `revl verify` calls these two: one before each case, and one after it.


def reset_world():
    """Move to a new scratch database, so that a sweep never touches shop.db."""
    global database, scratch
    if scratch:
        scratch.cleanup()
    scratch = tempfile.TemporaryDirectory(prefix="shop-")
    database = Path(scratch.name, "shop.db")


def check_world(ending):
    """The database shows each standing step once, and no trace of any other."""
    taken = sum(r.args[1] for r in ending.standing if r.call == "stock.take")
    paid = sum(r.args[2] for r in ending.standing if r.call == "wallets.charge")
    with closing(connect()) as db:
        (kettles,) = db.execute("SELECT quantity FROM stock").fetchone()
        (cents,) = db.execute("SELECT cents FROM wallets").fetchone()
        (booked,) = db.execute("SELECT count(*) FROM parcels").fetchone()
    assert kettles == KETTLES - taken, f"{kettles} kettles, not {KETTLES - taken}"
    assert cents == CENTS - paid, f"{cents} cents, not {CENTS - paid}"
    assert booked == ending.stands("parcels.book"), f"{booked} booked"
