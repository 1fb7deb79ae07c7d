"""Your hosts. revl wrote this file once, and will not touch it again.

Each function may be sync or async. Raise `Rejected`, from `.interfaces`, to say
"I applied nothing". `step.id` is the same for a forward and its inverse.
"""

from . import records
from .runtime.hosts import Step


class Accounts:
    def open(self, tenant: str, step: Step) -> records.Account:
        # tenant.revl:8
        raise NotImplementedError

    def close(self, id: str, step: Step) -> records.Closed:
        # tenant.revl:9
        # Reverses accounts.open. Must be harmless if that never landed.
        raise NotImplementedError


accounts = Accounts()


class Storage:
    def create(self, account: str, step: Step) -> None:
        # tenant.revl:12
        raise NotImplementedError

    def drop(self, account: str, step: Step) -> None:
        # tenant.revl:13
        # Reverses storage.create. Must be harmless if that never landed.
        raise NotImplementedError


storage = Storage()


class Db:
    def create(self, account: str, step: Step) -> None:
        # tenant.revl:12
        raise NotImplementedError

    def drop(self, account: str, step: Step) -> None:
        # tenant.revl:13
        # Reverses db.create. Must be harmless if that never landed.
        raise NotImplementedError


db = Db()


class Dns:
    def publish(self, tenant: str, step: Step) -> None:
        # tenant.revl:16
        raise NotImplementedError

    def withdraw(self, tenant: str, step: Step) -> None:
        # tenant.revl:17
        # Reverses dns.publish. Must be harmless if that never landed.
        raise NotImplementedError


dns = Dns()
