"""Your hosts. revl wrote this file once, and will not touch it again.

Each function may be sync or async. Raise `Rejected`, from `.interfaces`, to say
"I applied nothing". `step.id` is the same for a forward and its inverse.
"""

from . import records
from .runtime.hosts import Step


class Stock:
    def reserve(self, hold: str, sku: str, quantity: int, step: Step) -> str:
        # order.revl:7
        # May be called again with the same `hold`, and must then apply nothing more.
        raise NotImplementedError

    def release(self, hold: str, step: Step) -> None:
        # order.revl:8
        # May be called again with the same `hold`, and must then apply nothing more.
        # Reverses stock.reserve. Must be harmless if that never landed.
        raise NotImplementedError


stock = Stock()


class Risk:
    def score(self, order: str, total: int, step: Step) -> float:
        # order.revl:10
        raise NotImplementedError


risk = Risk()


class Payments:
    def charge(self, order: str, cents: int, step: Step) -> None:
        # order.revl:12
        # May be called again with the same `order`, and must then apply nothing more.
        raise NotImplementedError

    def refund(self, order: str, step: Step) -> None:
        # order.revl:13
        # May be called again with the same `order`, and must then apply nothing more.
        # Reverses payments.charge. Must be harmless if that never landed.
        raise NotImplementedError


payments = Payments()


class Carrier:
    def ship(self, order: str, step: Step) -> records.Shipment:
        # order.revl:16
        raise NotImplementedError

    def recall(self, order: str, step: Step) -> None:
        # order.revl:17
        # Reverses carrier.ship. Must be harmless if that never landed.
        raise NotImplementedError


carrier = Carrier()


class Mail:
    def send(self, to: str, text: str, step: Step) -> None:
        # order.revl:19
        raise NotImplementedError


mail = Mail()
