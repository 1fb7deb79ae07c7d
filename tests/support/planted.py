"""Targets with a bug in their output."""

from importlib import import_module
from types import SimpleNamespace

import revl
from revl.plugin import hookimpl


def planted(name, file, old, new):
    """The plugin, with an edit to one file of its output."""
    plugin = import_module(f"revl_{name.replace('-', '_')}")

    @hookimpl
    def revl_render(program, options):
        files = dict(revl.load_target(name).render(program, options))
        (path,) = (path for path in files if path.endswith(file))
        assert old in files[path], f"{path} no longer has the text to replace"
        return files | {path: files[path].replace(old, new)}

    hooks = {key: hook for key, hook in vars(plugin).items() if "revl_" in key}
    return SimpleNamespace(**hooks | {"revl_render": revl_render})
