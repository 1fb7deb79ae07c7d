"""Replies of each language's standard types arrive exactly, in a generated worker."""

from revl_temporal.outcome import ending
from tests.support.ledger import replies
from tests.support.packages import Project
from tests.support.scenarios import on_every_engine, scenario

LARGE_INTEGER = 2**63 + 1
SOURCE = """
type Charge = { created_at: Str, ticket: Ticket, echoed: Ticket }
service Cards {
  fn get_time() -> Str
  fn get_ticket() -> Ticket
  fn echo(ticket: Ticket) -> Ticket
}
component Pay requires cards: Cards -> Charge {
  let ticket = cards.get_ticket()
  return { created_at: cards.get_time(), ticket: ticket, echoed: cards.echo(ticket) }
}
"""
HOSTS = (
    """
from datetime import UTC, datetime
from types import SimpleNamespace

cards = SimpleNamespace(
    get_time=lambda step: datetime(2027, 1, 8, 9, 30, tzinfo=UTC),
    get_ticket=lambda step: {"id": 2**63 + 1},
    echo=lambda ticket, step: ticket,
)
""",
    """
export const hosts = {
  cards: {
    get_time: () => new Date(Date.UTC(2027, 0, 8, 9, 30)),
    get_ticket: () => ({ id: 2n ** 63n + 1n }),
    echo: (ticket) => ticket,
  },
};
""",
)


@scenario
async def test_a_date_and_a_large_integer_keep_their_values(lab):
    project = Project(lab)
    await project.emit("own", SOURCE, hosts=HOSTS)
    async with project.running("own"):
        end = await ending(await project.start("Pay"))

    assert end.result.pop("created_at").startswith("2027-01-08T09:30:00")
    assert end.result["ticket"] == end.result["echoed"] == {"id": LARGE_INTEGER}


@on_every_engine
async def test_an_inverse_gets_every_digit_of_an_opaque_reply(lab):
    ticket = {"id": LARGE_INTEGER, "text": str(LARGE_INTEGER), "ratio": 1e21}
    run, _ = await (await lab.served()).run("Ticketed", {"do b": replies(ticket)})

    assert run.requests[2].args[1] == ticket
