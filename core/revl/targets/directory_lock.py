"""Serializes the processes and threads that read or write one output directory."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """It locks the directory itself, so a killed process leaves no lock file."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            # The directory may not exist yet, and NFS cannot lock one.
            with suppress(OSError):
                descriptor = os.open(directory, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
