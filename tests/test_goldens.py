"""A golden shows only that bytes changed. `scripts/refresh-goldens` accepts them."""

import pytest

from tests.support import goldens
from tests.support.cli import tree


@pytest.mark.parametrize("source", goldens.sources(), ids=lambda path: path.stem)
def test_output_is_what_was_reviewed(source):
    found = {path: data.decode() for path, data in tree(source.parent).items()}
    del found[source.name]

    assert found == goldens.expected_files(source)


def test_the_manual_lists_what_each_target_maps():
    page = goldens.TARGETS_PAGE.read_text(encoding="utf-8")

    assert page == goldens.expected_targets_page()
