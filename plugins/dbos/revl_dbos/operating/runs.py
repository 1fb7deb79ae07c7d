"""The runs in one database."""

import re
from argparse import Namespace
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager

from dbos import error as errors
from sqlalchemy.exc import DBAPIError

from revl.operating import Found, Link, Listed, NeedKind, TimelineEntry

from ..errors import dbos_error
from ..runtime.database import URL_VARIABLE, Client
from ..runtime.link import NotFound, NoWorker, RunLink
from ..runtime.listing import list_runs
from .timeline import timeline

ANSWER_SECONDS = 20
_PASSWORD = re.compile(r"(?<=://)([^:/@]*):.*@|(?<=[?&])password=[^&]*&?")


@asynccontextmanager
async def opened(url: str | None, *, create: bool) -> AsyncIterator[Client]:
    try:
        client = Client(url)
    except ValueError as error:
        raise dbos_error("that is not a database's URL", help=str(error)) from None
    with closing(client):
        with _explained():
            if create:
                await client.call(client.prepare)
            elif not await client.call(client.has_tables):
                raise dbos_error(
                    f"DBOS has never run on {_without_password(client.url)}",
                    help=f"name your database with `--database` or {URL_VARIABLE}",
                )
        yield client


@asynccontextmanager
async def connect(args: Namespace) -> AsyncIterator["DbosRuns"]:
    url = args.database
    args.database = url and _without_password(url)  # Printed commands repeat it.
    async with opened(url, create=False) as client:
        yield DbosRuns(client)


class DbosRuns:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def find(self, id: str, run: str | None) -> Found:
        link = RunLink(self._client, id)
        link.patience = ANSWER_SECONDS
        row = await link.row()
        if run and run != row.input["run"]:
            raise dbos_error(f"there is no run {run} of `{id}`")
        return Found(link, row.is_open)

    def list(
        self, kinds: Collection[NeedKind], saga: str | None
    ) -> AsyncIterator[Listed]:
        return list_runs(self._client, kinds, saga)

    async def timeline(self, link: Link) -> Sequence[TimelineEntry]:
        row = await RunLink(self._client, link.id).row()
        return timeline(await self._client.log(row))

    @contextmanager
    def explaining(self, id: str | None) -> Iterator[None]:
        with _explained():
            yield


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (NotFound, NoWorker, errors.DBOSException) as error:
        raise dbos_error(str(error)) from None
    except DBAPIError as error:
        why = str(error.orig).strip().splitlines()[:1]
        raise dbos_error("cannot use the database", *why) from None


def _without_password(url: str) -> str:
    return _PASSWORD.sub(lambda found: "" if found[1] is None else f"{found[1]}@", url)
