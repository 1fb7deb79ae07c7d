"""Starting driver.ts, the worker process of `revl run` and `revl verify`."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from .toolchain import prepare_scratch, program

DRIVER = Path(__file__).with_suffix(".ts")

# Node cannot redirect its own output. This keeps descriptor 3 for messages, and sends
# all else that prints to the log.
_IN_FOLDER = 'cd "$1" && shift && exec "$@" 3>&1 1>&2'


def command(folder: Path) -> Sequence[str]:
    """Makes `folder`, which must be a scratch one, ready to run."""
    node = [program("node"), "--require", "tsx/cjs", DRIVER.name]
    prepare_scratch(folder)
    shutil.copy(DRIVER, folder)
    return ["sh", "-c", _IN_FOLDER, "sh", str(folder.absolute()), *node]
