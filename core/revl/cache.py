"""A private folder for what makes start-up faster. revl works without it."""

import os
from pathlib import Path

from revl.version import __version__


def cache_folder(name: str) -> Path | None:
    """A writable folder of this user's, or None if there can be none."""
    import platformdirs

    folder = platformdirs.user_cache_path("revl", version=__version__) / name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None
