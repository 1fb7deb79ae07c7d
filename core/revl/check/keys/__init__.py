"""Finds keys and approvals that two different requests would share."""
