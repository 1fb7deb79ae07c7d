"""The sources of this repository as they were at a git ref."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from revl.diagnostics import Diagnostic, RevlError
from revl.project import PROJECT_FILE
from revl.targets.manifest import MANIFEST

SOURCE_SUFFIXES = (".revl", ".rvl")
_SYMLINK, _SUBMODULE = "120000", "160000"
_REPOSITORY_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"),
    "GIT_PREFIX",
)


class Checkout:
    """A temporary copy of the sources, revl.toml and generated directories at a ref."""

    def __init__(self, ref: str, top: Path, scratch: Path) -> None:
        self.ref, self._top, self._scratch = ref, top, scratch
        self.root = scratch / "tree"
        self.directory = self.root / Path.cwd().resolve().relative_to(top)
        """The copy of the current directory."""
        self._repositories = {top}
        self._unavailable: dict[Path, str] = {}
        """The paths in the copy that could not be checked out, and why."""

    def find(self, file: Path) -> Path | None:
        """The copy of `file`, relative to `directory`. None if the ref did not have it.

        Raises `RevlError` if the ref cannot tell what the file was.
        """
        real = file.resolve()
        candidates = [Path(os.path.normpath(self.directory / file))]
        if real.is_relative_to(self._top):
            # The link that leads to it may be new, or not tracked.
            candidates.append(self.root / real.relative_to(self._top))
        for candidate in candidates:
            copy = candidate.resolve()
            if why := next(
                filter(None, map(self._unavailable.get, (copy, *copy.parents))), None
            ):
                raise self._create_error(file, why)
            if copy.is_relative_to(self.root) and copy.is_file():
                return Path(os.path.relpath(candidate, self.directory))
        if real.exists() and (why := self._explain_untracked(real)):
            raise self._create_error(file, why)
        return None

    def list_sources(self) -> Iterator[Path]:
        """All that the ref had, relative to `directory`."""
        for copy in sorted(self.root.rglob("*")):
            if copy.suffix in SOURCE_SUFFIXES and copy.is_file():
                yield Path(os.path.relpath(copy, self.directory))

    def extract(self, repository: Path, tree: str) -> None:
        """Copy the files of `tree`, and of the commits of its submodules."""
        copy = self.root / repository.relative_to(self._top)
        index = Path(tempfile.mkdtemp(dir=self._scratch), "index")

        def run(*words: str, input: str = "") -> str:
            is_top = repository == self._top
            return _git(
                repository, None, *words, index=index, input=input, is_top=is_top
            )

        def check_out(paths: set[str]) -> None:
            command = ("checkout-index", "-z", "--stdin", f"--prefix={copy}/")
            run(*command, input="\0".join(sorted(paths)))

        run("read-tree", "--no-sparse-checkout", tree)
        rows = (row.split("\t", 1) for row in run("ls-files", "-sz").split("\0") if row)
        entries = {path: about.split()[:2] for about, path in rows}
        links = {path for path, (mode, _) in entries.items() if mode == _SYMLINK}
        generated = {os.path.dirname(p) for p in entries if p.endswith(MANIFEST)}
        selected = links | {
            path
            for path in entries
            if path.endswith((*SOURCE_SUFFIXES, PROJECT_FILE))
            or os.path.dirname(path) in generated
        }
        check_out(selected)
        for link in sorted(links):
            self._confine_link(copy / link)
        targets = (
            os.path.relpath(os.path.realpath(copy / link), copy) for link in links
        )
        check_out({path for path in targets if path in entries} - selected)
        for path, (mode, commit) in entries.items():
            if mode == _SUBMODULE:
                self._extract_submodule(repository / path, commit)

    def _confine_link(self, link: Path) -> None:
        """A link must not lead to a file as it is now."""
        original = self._top / link.relative_to(self.root)
        target = Path(os.path.normpath(original.parent / link.readlink()))
        if not target.is_relative_to(self._top):
            target = Path(os.path.realpath(target))
        link.unlink()
        if target.is_relative_to(self._top):
            link.symlink_to(self.root / target.relative_to(self._top))
        else:
            self._unavailable[link] = "it is behind a link that leaves the repository"

    def _extract_submodule(self, repository: Path, commit: str) -> None:
        copy = self.root / repository.relative_to(self._top)
        try:
            if (repository / ".git").exists():
                self._repositories.add(repository)
                return self.extract(repository, commit)
        except RevlError:
            pass
        self._unavailable[copy] = f"its submodule lacks the commit {commit}: fetch it"

    def _explain_untracked(self, real: Path) -> str | None:
        """Why the absence of `real` at the ref does not show that it is new."""
        if not real.is_relative_to(self._top):
            return "it is outside the repository"
        owners = (p for p in real.parents if p == self._top or (p / ".git").exists())
        repository = next(owners)
        is_top = repository == self._top
        if repository not in self._repositories:
            path = os.path.relpath(repository, self._top)
            is_added = _git(self._top, None, "ls-files", "--", path)
            return None if is_added else f"it is in another repository, {path}"
        listing = ("ls-files", "--others", "--ignored", "--exclude-standard", "--")
        is_ignored = _git(repository, None, *listing, str(real), is_top=is_top)
        return "git ignores it" if is_ignored else None

    def _create_error(self, file: Path, why: str) -> RevlError:
        return RevlError(
            Diagnostic(
                code="git",
                message=f"cannot read {file} as it was at `{self.ref}`",
                why=(why,),
                help="compare it with a copy of the deployed file: `revl diff OLD NEW`",
            )
        )


@contextmanager
def checked_out(ref: str) -> Iterator[Checkout]:
    """The user's index and working tree are not touched."""
    help = "run it inside a git repository, or compare two files: `revl diff OLD NEW`"
    top = Path(_git(Path(), help, "rev-parse", "--show-toplevel").rstrip("\r\n"))
    help = f"name a commit, tag or branch; a shallow checkout may need to fetch `{ref}`"
    verify = ("rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}")
    missing = f"this repository has no commit `{ref}`"
    tree = _git(top, help, *verify, failure=missing).strip()
    with tempfile.TemporaryDirectory(prefix="revl-") as scratch:
        checkout = Checkout(ref, top.resolve(), Path(scratch).resolve())
        checkout.extract(top.resolve(), tree)
        checkout.directory.mkdir(parents=True, exist_ok=True)
        yield checkout


def _get_environment(*, is_top: bool) -> dict[str, str]:
    """A hook exports `GIT_DIR` alone, so git would take any directory for the top."""
    environment = {
        k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES
    }
    names = ("GIT_DIR", "GIT_WORK_TREE")
    if is_top and all(map(os.environ.get, names)):
        located = {name: os.path.abspath(os.environ[name]) for name in names}
        # In a hook they may be relative to a directory that the script has since left.
        is_absolute = all(os.path.isabs(os.environ[name]) for name in names)
        if is_absolute or not os.environ.get("GIT_INDEX_FILE"):
            environment |= located
    return environment


def _git(
    folder: Path,
    help: str | None,
    *words: str,
    index: Path | None = None,
    input: str = "",
    failure: str | None = None,
    is_top: bool = True,
) -> str:
    environment = _get_environment(is_top=is_top)
    try:
        output = subprocess.run(
            ["git", "--literal-pathspecs", "-C", folder, *words],
            input=os.fsencode(input),
            env=environment | ({"GIT_INDEX_FILE": str(index)} if index else {}),
            capture_output=True,
            check=True,
        ).stdout
    except OSError as error:
        message, help = f"cannot run git: {error.strerror}", "install git"
    except subprocess.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").partition("\n")[0]
        message = failure or f"git failed: {said.removeprefix('fatal: ')}"
    else:
        return os.fsdecode(output)
    raise RevlError(Diagnostic(code="git", message=message, help=help))
