"""Running TypeScript on a machine that is not ready for it."""

import pytest

from revl.plugin import RevlError
from revl_temporal_ts.driver import command


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Put only the given shell scripts on PATH, and start with an empty cache."""

    def install(**scripts):
        for name, script in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return install


def test_a_missing_node_is_named(programs, tmp_path):
    with pytest.raises(RevlError, match="needs `node`"):
        command(tmp_path)


def test_a_failed_install_is_tried_again_and_a_good_one_is_not(programs, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    second.mkdir()
    programs(node="", npm="/bin/mkdir -p node_modules/half; echo offline >&2; exit 1")
    with pytest.raises(RevlError, match="(?s)npm could not install.*offline"):
        command(first)

    programs(npm="/bin/mkdir -p node_modules/whole")
    command(first)
    programs(npm="exit 1")
    command(second)

    assert [path.name for path in second.glob("node_modules/*/")] == ["whole"]
