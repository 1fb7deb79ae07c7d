"""The project's own sources are formatted."""

from revl.workspace import files_in
from tests.support.cli import ROOT, revl


def test_our_sources_are_formatted():
    """To mend a failure, run `revl fmt` on the files that it names."""
    # The sources of recorded histories stand for what users have stored.
    kept = {"build", "replay"}
    paths = [p for p in files_in(ROOT) if not kept & {*p.relative_to(ROOT).parts}]

    call = revl("fmt", "--check", *paths)

    assert (call.status, call.out) == (0, f"{len(paths)} files are formatted already\n")
