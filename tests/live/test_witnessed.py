"""A scoped `witnessed` call and its inverse go to one machine."""

from pathlib import Path
from uuid import uuid4

from tests.support.lab import outstanding
from tests.support.ledger import label, replies
from tests.support.scenarios import scenario

SOURCE = Path(__file__).with_name("witnessed.revl")
CLOCK = "test-clock=1m"
STAGES = {f"do {name}": replies({"tag": "Ok", "value": name}) for name in "ab"}
ALL_CALLS = ["do a", "do b", "undo b", "undo a"]


class Machine:
    """Notes the calls that reach its worker."""

    def __init__(self, lab, queue):
        self._lab, self._queue, self._name = lab, queue, f"machine-{uuid4()}"
        self.calls = {}
        self.record_residue = queue.record_residue

    def worker(self):
        return self._lab.worker(
            self._queue, SOURCE, CLOCK, hosts=self, machine=self._name
        )

    async def answer(self, workflow_id, request):
        self.calls.setdefault(workflow_id, []).append(label(request))
        return await self._queue.answer(workflow_id, request)


async def is_full(apply):
    return {"tag": "Err", "value": "the disk is full"}


async def staged(queue, second=STAGES["do b"]):
    run = await queue.start("Staged", STAGES | {"do b": second})
    await run.until("waiting")
    return run


@scenario
async def test_an_err_registers_nothing_and_does_not_abort(lab):
    queue = await lab.served(SOURCE, CLOCK)
    kept, dropped = [await staged(queue, is_full) for _ in range(2)]
    await kept.decide(True)
    await dropped.decide(False)

    assert (await kept.end()).result == "the disk is full"
    assert outstanding(await dropped.end()) == []
    assert dropped.calls == ["do a", "do b", "undo a"]


@scenario
async def test_an_inverse_reaches_its_machine_and_waits_for_it_to_restart(lab):
    queue = lab.queue()
    first, second = Machine(lab, queue), Machine(lab, queue)
    async with first.worker() as process:
        prompt, patient = [await staged(queue) for _ in range(2)]
        stranded = await staged(queue, is_full)
        async with second.worker():
            shared = [await staged(queue) for _ in range(4)]
            for run in (prompt, *shared):
                await run.decide(False)
                assert (outstanding(await run.end()), run.world) == ([], [])
                took = [m.calls.get(run.handle.id, []) for m in (first, second)]
                assert sorted(took) == [[], ALL_CALLS]
            assert first.calls[prompt.handle.id] == ALL_CALLS

            process.kill()
            await process.wait()
            for run in (patient, stranded):
                await run.decide(False)
            await patient.until("holding")

            # For this run, the machine never returns.
            (held,) = (await stranded.until("holding"))["held"]
            assert (held["call"], held["reason"]) == ("unstage", "inverse-failed")
            await stranded.order("dismiss", step=held["step"])
            assert outstanding(await stranded.end()) == ["inverse-failed unstage a"]

            async with first.worker():
                assert (outstanding(await patient.end()), patient.world) == ([], [])
    assert first.calls[patient.handle.id] == ALL_CALLS
    assert not {patient.handle.id, stranded.handle.id} & second.calls.keys()
