"""Your hosts. revl wrote this file once, and will not touch it again.

Each function may be sync or async. Raise `Rejected`, from `.interfaces`, to say
"I applied nothing". `step.id` is the same for a forward and its inverse.
"""

from . import records
from .runtime.hosts import Step


class Locks:
    def take(self, name: str, step: Step) -> None:
        # tour.revl:7
        raise NotImplementedError

    def give(self, name: str, step: Step) -> None:
        # tour.revl:8
        # Reverses locks.take. Must be harmless if that never landed.
        raise NotImplementedError


locks = Locks()


class Post:
    def price(self, grams: int, step: Step) -> int:
        # tour.revl:11
        raise NotImplementedError

    def label(self, parcel: records.Parcel, step: Step) -> str:
        # tour.revl:12
        raise NotImplementedError

    def void(self, label: str, refund: int, step: Step) -> None:
        # tour.revl:13
        # Reverses post.label. Must be harmless if that never landed.
        raise NotImplementedError

    def book(self, id: str, step: Step) -> str:
        # tour.revl:14
        raise NotImplementedError

    def unbook(self, booking: str, step: Step) -> None:
        # tour.revl:15
        # Reverses post.book. Must be harmless if that never landed.
        raise NotImplementedError

    def wire(self, cents: int, step: Step) -> None:
        # tour.revl:16
        raise NotImplementedError


post = Post()


class Courier:
    def book(self, id: str, step: Step) -> str:
        # tour.revl:14
        raise NotImplementedError

    def unbook(self, booking: str, step: Step) -> None:
        # tour.revl:15
        # Reverses courier.book. Must be harmless if that never landed.
        raise NotImplementedError


courier = Courier()
