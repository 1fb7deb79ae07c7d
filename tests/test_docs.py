"""Every example in the manual works.

A `revl` block compiles, or with `error=CODE` gives that code. A block with `file=NAME`
is saved in a scratch folder. Each `$ revl` or `$ python` line of a `console` block runs
there, and must print the lines that follow it, in order; `...` skips some. Each
must exit with 0, except that the last one of a block tagged `exit=N` must exit with N.
A block tagged `server` has a Temporal server, and a line that ends in `&` runs until
the block's end.
"""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

import revl
from tests.support.cli import EXAMPLES, ROOT
from tests.support.cli import revl as cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROSE = sorted({*PAGES, *ROOT.glob("*.md"), *EXAMPLES.rglob("*.md")})
BLOCK = re.compile(r"^(`{3,})(\w*) ?([^\n]*)\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
PROGRAMS = {"revl": [sys.executable, "-m", "revl"], "python": [sys.executable]}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.mark.slow
@each_page
def test_examples_work(page, tmp_path, request):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    for _, language, info, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        tags = dict(tag.partition("=")[::2] for tag in info.split())
        path = tmp_path / tags.get("file", "example.revl")
        if "file" in tags or language == "revl":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        if language == "revl" and "fragment" not in tags:
            check_source(path, tags.get("error"))
        elif language == "console":
            server = "server" in tags and request.getfixturevalue("temporal_server")
            environment = server.environment if server else None
            check_console(text, tmp_path, environment, int(tags.get("exit", 0)))


@pytest.mark.parametrize("page", PROSE, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]

    assert broken == []


def test_every_page_is_linked_from_another():
    linked = {target for page in PROSE for target, _ in links(page) if target != page}

    assert set(PAGES) - linked <= {ROOT / "README.md"}


def test_the_readme_shows_todays_diagram():
    drawn = cli("explain", EXAMPLES / "trip.revl", "--format", "mermaid").out

    assert drawn in (ROOT / "README.md").read_text(encoding="utf-8")


def links(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """The ids that GitHub gives to the headings."""
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def check_source(path, code):
    try:
        diagnostics = revl.compile_file(path).warnings
    except revl.RevlError as error:
        assert code, error
        diagnostics = error.diagnostics
    assert not code or code in [diagnostic.code for diagnostic in diagnostics]


def check_console(text, folder, environment, last_status):
    sessions = re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]
    with ExitStack() as background:
        for number, session in enumerate(sessions, 1):
            command, *shown = session.replace("\\\n", "").splitlines()
            program, *args = shlex.split(command.removesuffix("&"))
            argv = [*PROGRAMS[program], *args]
            if command.endswith("&"):
                process = subprocess.Popen(argv, cwd=folder, env=environment)
                background.enter_context(process)
                background.callback(process.terminate)
            else:
                status = last_status if number == len(sessions) else 0
                check_command(command, argv, shown, status, folder, environment)


def check_command(command, argv, shown, status, folder, environment):
    done = subprocess.run(
        argv,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=240,
        check=False,
    )
    assert "Traceback" not in done.stdout, done.stdout
    # A shell gives 128 + N for a process that the signal N has killed.
    assert done.returncode in (status, 128 - status if status > 128 else status), (
        f"`{command}` exited with {done.returncode}:\n{done.stdout}"
    )
    printed = (line.strip() for line in done.stdout.splitlines())
    for line in (line.strip() for line in shown):
        if line not in ("", "..."):
            assert line in printed, (
                f"`{command}` did not print {line!r}:\n{done.stdout}"
            )
