"""A `finally` waits for every newer inverse, and `attempt run` for its rollback."""

import pytest

from tests.support.finishing import QUICK_CLOCK, held
from tests.support.ledger import Pause, fails, rejects
from tests.support.outages import OUTAGES
from tests.support.scenarios import on_every_engine, with_and_without_cache


@on_every_engine
@with_and_without_cache
@pytest.mark.parametrize("action", ["retry", "dismiss"])
async def test_a_lock_is_kept_while_a_newer_inverse_is_held(lab, cache, action):
    queue = await lab.served(OUTAGES, QUICK_CLOCK, cache=cache)
    run = await queue.start("Change", {"undo plan": [rejects]})
    status = await run.until("holding")
    assert run.calls == ["do lock", "do plan", "undo plan"]

    await run.order(action, step=status["held"][0]["step"])
    await run.end()

    assert held(status)[0] == "inverse w.unbook"
    assert run.calls[3:] == ["undo plan"] * (action == "retry") + ["undo lock"]


@on_every_engine
@with_and_without_cache
@pytest.mark.parametrize(
    ("must_commit", "expected_calls"),
    [(False, ["undo cart", "undo lock"]), (True, ["undo lock", "do end"])],
)
async def test_a_callees_lock_is_kept_until_its_caller_rolls_back_or_commits(
    lab, cache, must_commit, expected_calls
):
    queue = await lab.served(OUTAGES, QUICK_CLOCK, cache=cache)
    run = await queue.start("Checkout", must_commit=must_commit)
    await run.until("waiting")
    assert run.calls == ["do lock", "do cart"]

    await run.handle.signal("resume", True)
    await run.end()

    assert run.calls[2:] == expected_calls


@on_every_engine
@with_and_without_cache
@pytest.mark.parametrize("failures", [[fails] * 7, [rejects]], ids=["retried", "held"])
async def test_an_attempt_gives_err_after_a_slow_rollback(lab, cache, failures):
    queue = await lab.served(OUTAGES, QUICK_CLOCK, cache=cache)
    run = await queue.start("Subscription", {"undo charge": failures})
    if failures == [rejects]:
        await run.until(lambda status: status["held"])
        await run.order("retry", all=True)
    end = await run.end()

    assert (end.status, end.result, run.world) == ("completed", False, ["next"])
    assert run.calls[1:] == ["undo charge"] * (len(failures) + 1) + ["do next"]


@on_every_engine
async def test_a_cancel_during_a_callees_slow_rollback_aborts_its_caller(lab):
    queue = await lab.served(OUTAGES, QUICK_CLOCK)
    sixth_attempt = Pause(then=fails)
    script = {"undo charge": [*[fails] * 5, sixth_attempt]}
    run = await queue.start("Subscription", script)
    await sixth_attempt.reached()
    await run.handle.cancel()
    sixth_attempt.resume()
    end = await run.end()

    assert (end.status, run.world) == ("cancelled", [])
    assert "do next" not in run.calls
