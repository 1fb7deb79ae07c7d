"""Sagas of any size. The seed changes daily, so that nothing is tuned to them."""

import random
import time

WORDS = "order stock ledger parcel seat room card invoice tenant route".split()  # noqa: SIM905


def generated(components: int, steps: int, *, rich: bool = False) -> str:
    """`steps` a component. Only `rich` ones compute, so Grove maps the others."""
    pick = random.Random(int(time.time() // 86_400))
    methods = [f"{pick.choice(WORDS)}_{number}" for number in range(20)]
    lines = ["type Receipt = { id: Str, cents: Int }", "service Api {"]
    for method in methods:
        key = pick.choice(["", "idempotent(key: id) "])
        lines.append(f"  emission {key}fn {method}(id: Str, cents: Int) -> Receipt")
        undo_key = key.replace("id)", "ref)")
        lines.append(f"  emission {undo_key}fn undo_{method}(ref: Str)")
    lines.append("}")
    for component in range(components):
        lines.append(f"component Saga{component} requires api: Api {{")
        lines.append("  config { id: Str, cents: Int }")
        lines += (_step(pick, methods, number, rich) for number in range(steps))
        lines.append("}")
    return "\n".join(lines) + "\n"


def _step(pick: random.Random, methods: list[str], number: int, rich: bool) -> str:
    method = pick.choice(methods)
    id_ = f'"order-{number}"'  # no two steps may share a key
    cents = pick.choice(["config.cents", str(pick.randrange(10_000))])
    if rich:
        id_ = pick.choice([id_, f"`${{config.id}}/{number}`"])
        cents = pick.choice([cents, f"config.cents * {number} + 1"])
    forward = f"emit api.{method}({id_}, {cents})"
    if pick.random() < 0.2:
        return f"  let r{number} = {forward} compensate api.undo_{method}(r{number}.id)"
    return f"  {forward} compensate api.undo_{method}({id_})"
