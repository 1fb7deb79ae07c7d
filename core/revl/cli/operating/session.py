"""What every operator command has at hand."""

import getpass
import json
import shlex
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from revl.diagnostics import Diagnostic, RevlError, UsageError, printable
from revl.ir import Json
from revl.operating import Found, Link, Refused, Runs


class Session:
    def __init__(self, args: Namespace, runs: Runs, repeated: Sequence[str]) -> None:
        self.args, self.runs = args, runs
        given = {flag: getattr(args, flag[2:].replace("-", "_")) for flag in repeated}
        self._flags = [word for pair in given.items() if pair[1] for word in pair]

    @property
    def as_json(self) -> bool:
        return getattr(self.args, "format", None) == "json"

    @property
    def signature(self) -> dict[str, str]:
        try:
            return {"by": self.args.by or getpass.getuser(), "note": self.args.note}
        except (KeyError, OSError):
            raise UsageError("you have no login name", "add `--by NAME`") from None

    async def find(self) -> Found:
        return await self.runs.find(self.args.id, self.args.run)

    async def open_run(self) -> Link:
        link, is_open = await self.find()
        if not is_open:
            raise operating_error(f"`{link.id}` has already ended")
        return link

    async def answering_run(self) -> tuple[Link, Json]:
        """An open run and its status, which shows that a worker is there.

        A request that no worker takes might land long after we had given up.
        """
        link = await self.open_run()
        return link, await link.status()

    @contextmanager
    def explaining(self, id: str | None) -> Iterator[None]:
        with self.runs.explaining(id):
            try:
                yield
            except Refused as refusal:
                raise operating_error(f"`{id}` refused: {refusal}") from None

    def command(self, name: str, *words: str, flags: Sequence[str] = ()) -> str:
        """A command to paste, which reaches the same server as this one."""
        flags = [*flags, *self._flags]
        if any(word.startswith("-") for word in words):
            return shlex.join(["revl", name, *flags, "--", *words])
        return shlex.join(["revl", name, *words, *flags])

    def say(self, *lines: str) -> None:
        if lines and not self.as_json:
            print(*map(printable, lines), sep="\n", flush=True)

    def give(self, value: Json) -> None:
        if self.as_json:
            print(json.dumps(value, indent=2))


def operating_error(message: str) -> RevlError:
    return RevlError(Diagnostic(code="operating", message=message))
