"""Your hosts. revl wrote this file once, and will not touch it again.

Each function may be sync or async. Raise `Rejected`, from `.interfaces`, to say
"I applied nothing". `step.id` is the same for a forward and its inverse.
"""

from .runtime.hosts import Step


class Flights:
    def reserve(self, trip: str, route: str, step: Step) -> str:
        # trip.revl:4
        raise NotImplementedError

    def cancel(self, trip: str, step: Step) -> None:
        # trip.revl:5
        # Reverses flights.reserve. Must be harmless if that never landed.
        raise NotImplementedError


flights = Flights()


class Payments:
    def charge(self, trip: str, cents: int, step: Step) -> str:
        # trip.revl:8
        raise NotImplementedError

    def refund(self, trip: str, cents: int, step: Step) -> None:
        # trip.revl:9
        # Reverses payments.charge. Must be harmless if that never landed.
        raise NotImplementedError


payments = Payments()


class Notify:
    def send(self, trip: str, step: Step) -> None:
        # trip.revl:11
        raise NotImplementedError


notify = Notify()
