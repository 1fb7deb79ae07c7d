"""Jinja, set up for generating code."""

from pathlib import Path

import jinja2

from revl.cache import cache_folder


def templates(*folders: Path) -> jinja2.Environment:
    """Each template comes from the first folder that has it. An unknown name fails."""
    cache = cache_folder("templates")
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        bytecode_cache=jinja2.FileSystemBytecodeCache(str(cache)) if cache else None,
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
