"""Your hosts. revl wrote this file once, and will not touch it again.

Each function may be sync or async. Raise `Rejected`, from `.interfaces`, to say
"I applied nothing". `step.id` is the same for a forward and its inverse.
"""

from .runtime.hosts import Step


class Ledger:
    def debit(self, transfer: str, account: str, cents: int, step: Step) -> None:
        # local.revl:3
        # May be called again with the same `transfer`, and must then apply nothing more.
        raise NotImplementedError

    def undo_debit(self, transfer: str, step: Step) -> None:
        # local.revl:4
        # May be called again with the same `transfer`, and must then apply nothing more.
        # Reverses ledger.debit. Must be harmless if that never landed.
        raise NotImplementedError

    def credit(self, transfer: str, account: str, cents: int, step: Step) -> None:
        # local.revl:5
        # May be called again with the same `transfer`, and must then apply nothing more.
        raise NotImplementedError

    def undo_credit(self, transfer: str, step: Step) -> None:
        # local.revl:6
        # May be called again with the same `transfer`, and must then apply nothing more.
        # Reverses ledger.credit. Must be harmless if that never landed.
        raise NotImplementedError


ledger = Ledger()


class Mail:
    def receipt(self, transfer: str, step: Step) -> None:
        # local.revl:8
        raise NotImplementedError


mail = Mail()
