"""Starting a run: under its declared `id`, and on a worker older than the client."""

from uuid import uuid4

import pytest

from tests.support.clients import ClientError, client_of
from tests.support.scenarios import on_every_engine, scenario

SOURCE = """
type Address = { city: Str }
service World { emission idempotent(key: name) fn book(name: Str) }
component Order requires w: World {
  config { order: Str, address: Address? }
  id `order-${config.order}`
  emit w.book(config.order) compensate none
}
"""
NEWER_SOURCE = SOURCE.replace(
    "Address? }", "Address?, note: Str?, size: Int = 1 }"
).replace("city: Str", "city: Str, floor: Int?")


async def write_source(lab, text):
    source = lab.folder() / "order.revl"
    source.write_text(text)
    return source


async def serve_order(lab):
    return await lab.served(await lab.once(write_source, SOURCE))


async def create_client(lab, text):
    options = f"task-queue={(await serve_order(lab)).name}"
    return await client_of(lab, await lab.once(write_source, text), options)


@on_every_engine
async def test_a_run_under_another_id_makes_no_call(lab):
    run = await (await serve_order(lab)).start("Order", order="17")
    end = await run.end()

    assert (end.status, run.calls) == ("invalid-input", [])
    assert "another id than the `id` that it declares" in end.message


@scenario
async def test_a_client_derives_the_id_so_a_second_run_cannot_start(lab):
    client, order = await create_client(lab, SOURCE), uuid4().hex
    run = (await serve_order(lab)).expect(id=f"order-{order}")

    assert await client("Order", "start", None, {"order": order}) == run.handle.id
    assert (await run.end()).status == "completed"
    with pytest.raises(ClientError, match="AlreadyStarted"):
        await client("Order", "start", None, {"order": order})
    with pytest.raises(ClientError, match=f"declares the id .order-{order}"):
        await client("Order", "start", "other", {"order": order})


@scenario
async def test_an_older_worker_takes_an_input_without_the_new_fields(lab):
    client, order = await create_client(lab, NEWER_SOURCE), uuid4().hex
    run = (await serve_order(lab)).expect(id=f"order-{order}")
    address = {"city": "Oslo", "floor": None}

    await client("Order", "start", None, {"order": order, "address": address})

    assert ((await run.end()).status, run.calls) == ("completed", [f"do {order}"])
