"""What each golden folder should hold. `scripts/refresh-goldens` writes it there.

A folder has one source, and beside it each target's files or its diagnostics. A first
line such as `// options: dispatch=local` applies to the targets that have the option.
"""

import re
import shutil
from contextlib import chdir

import revl
from revl.cli.targets import construct_table
from revl.plugin import Starter
from tests.support.cli import ROOT
from tests.support.targets import TARGETS

GOLDENS = ROOT / "goldens"
TARGETS_PAGE = ROOT / "docs" / "constructs.md"


def sources():
    return sorted(GOLDENS.glob("*/*.revl"))


def expected_files(source):
    with chdir(source.parent):
        try:
            program = revl.compile_file(source.name)
        except revl.RevlError as error:
            return {"errors.txt": f"{error}\n"}
    first_line = program.source.lines[0]
    given = dict(re.findall(r"([\w-]+)=(\S+)", first_line.partition("options:")[2]))
    files = {}
    for target in TARGETS:
        known = {option.name for option in revl.load_target(target).description.options}
        options = {name: given[name] for name in given.keys() & known}
        try:
            rendered = revl.render(program, target, options)
        except revl.RevlError as error:
            files[f"{target}.txt"] = f"{error}\n"
            continue
        for path, file in rendered.items():
            # The runtimes are copied from the plugins, where they are reviewed.
            if not path.startswith("runtime/"):
                text = file.text if isinstance(file, Starter) else file
                files[f"{target}/{path}"] = text
    return files


def expected_targets_page():
    prose, start, _ = TARGETS_PAGE.read_text(encoding="utf-8").partition("| construct ")
    assert start
    return prose + construct_table([revl.load_target(name) for name in TARGETS]) + "\n"


def refresh():
    for source in sources():
        files = expected_files(source)
        for old in set(source.parent.iterdir()) - {source}:
            shutil.rmtree(old) if old.is_dir() else old.unlink()
        for path, text in files.items():
            (source.parent / path).parent.mkdir(exist_ok=True, parents=True)
            (source.parent / path).write_bytes(text.encode())
    TARGETS_PAGE.write_bytes(expected_targets_page().encode())


if __name__ == "__main__":
    refresh()
