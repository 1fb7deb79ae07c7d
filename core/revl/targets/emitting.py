"""Emitting a program into a folder, with no option changed by accident."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from revl.diagnostics import Diagnostic, RevlError, UsageError
from revl.ir import Program
from revl.targets import output
from revl.targets.directory_lock import lock_directory
from revl.targets.hooks import Files
from revl.targets.manifest import Manifest
from revl.targets.target import Target


def recorded_options(target: Target, folder: Path) -> dict[str, str]:
    """Those of the target's options that `folder` was emitted with."""
    with output.explaining_os_errors(folder), lock_directory(folder):
        options = Manifest.read(folder).options
    if options is None:
        options = target.unrecorded_options(folder)
    known = {option.name for option in target.description.options}
    return {name: text for name, text in options.items() if name in known}


class Emission:
    """A rendered program that is ready for its folder. Making one writes nothing."""

    def __init__(
        self, program: Program, target: Target, named: Mapping[str, str], folder: Path
    ) -> None:
        self.folder = folder
        self.options = target.options(named).for_program(program)
        self._files: Files = target.render(program, self.options)
        earlier = recorded_options(target, folder)
        unnamed = {name: text for name, text in earlier.items() if name not in named}
        if changes := list(self._changes(target, unnamed)):
            raise RevlError(*changes)

    def compare(self) -> output.Written:
        return output.compare(self._files, self.folder)

    def require_room(self) -> None:
        """Raises if a file of the user's is where one of ours would go."""
        output.check_no_conflicts(self._files, self.folder)

    def write(self) -> output.Written:
        return output.write(self._files, self.folder, self.options.given)

    def _changes(
        self, target: Target, earlier: Mapping[str, str]
    ) -> Iterator[Diagnostic]:
        for option in target.description.options:
            if (text := earlier.get(option.name)) is None:
                continue
            # A value that this version does not take is a change too.
            with suppress(UsageError):
                if not self.options.differ(target.options({option.name: text}), option):
                    continue
            value = self.options[option]
            is_shown = value is not None and str(value) != text
            new = f"`{value}`" if is_shown else "its default"
            yield Diagnostic(
                code="option-changed",
                message=f"this would change `{option.name}` in {self.folder} "
                f"from `{text}` to {new}",
                why=("runs that are open may depend on the value that it has",),
                help=f"keep it with `--option {option.name}={text}`, or name the "
                "value that you want; in revl.toml it goes under `options`",
            )
