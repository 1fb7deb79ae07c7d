"""The rules of a run, on DBOS."""
