"""Hundreds of sagas under faults, judged from a ledger outside the workers."""
