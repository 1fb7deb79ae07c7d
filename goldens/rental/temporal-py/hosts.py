"""Your hosts. revl wrote this file once, and will not touch it again.

Each function may be sync or async. Raise `Rejected`, from `.interfaces`, to say
"I applied nothing". `step.id` is the same for a forward and its inverse.
"""

from .runtime.hosts import Step


class Depot:
    def take(self, item: str, label: str, step: Step) -> None:
        # rental.revl:11
        # Must write through the fence, which drops repeats and latecomers.
        raise NotImplementedError

    def put_back(self, item: str, label: str, step: Step) -> None:
        # rental.revl:12
        # Must write through the fence, which drops repeats and latecomers.
        # Reverses depot.take. Must be harmless if that never landed.
        raise NotImplementedError

    def is_ready(self, van: str, step: Step) -> bool:
        # rental.revl:13
        raise NotImplementedError


depot = Depot()


class Desk:
    def cancel(self, rental: str, step: Step) -> None:
        # rental.revl:6
        # Must write through the fence, which drops repeats and latecomers.
        raise NotImplementedError

    def log(self, text: str, step: Step) -> None:
        # rental.revl:7
        raise NotImplementedError


desk = Desk()


class Cards:
    def hold(self, rental: str, cents: int, step: Step) -> str:
        # rental.revl:17
        # May be called again with the same `step.key`, and must then apply nothing more.
        # No request may land over 30s after this gives it up.
        raise NotImplementedError

    def release(self, hold: str, step: Step) -> None:
        # rental.revl:18
        # May be called again with the same `step.key`, and must then apply nothing more.
        # Reverses cards.hold. Must be harmless if that never landed.
        raise NotImplementedError

    def find_hold(self, rental: str, step: Step) -> str | None:
        # rental.revl:19
        raise NotImplementedError


cards = Cards()
