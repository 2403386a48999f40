"""Signals as they reach a model, with no model run."""

from collections import deque

from tests.support.replay import START_S, row
from thermowatch.contract import Estimate
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant


def observed(plant, records):
    """The one asset's snapshots as they come, each with its bad signals."""
    engine, seen = Engine(parse_plant(plant) if isinstance(plant, str) else plant), deque()
    (monitor,) = engine.monitors.values()

    def keep(each):
        seen.append((each.snapshot, each.bad))
        return each.silent_s is None or monitor.judge(each)[1]  # the alarms tell how long a silence is followed

    monitor.model.step, monitor.hand_over = lambda snapshot: Estimate(), keep
    for _ in engine.run_in_steps(records):
        while seen:
            yield seen.popleft()
    yield from seen


def checked(plant, records):
    """All the snapshots, and the bad signals of each."""
    pairs = list(observed(plant, records))
    return [snapshot for snapshot, _ in pairs], [bad for _, bad in pairs]


def rows(every_s=60.0, **columns):
    table = zip(*(list(map(_plain, column)) for column in columns.values()), strict=True)
    return [row("s", START_S + every_s * at, dict(zip(columns, cells, strict=True))) for at, cells in enumerate(table)]


def _plain(cell):
    return cell.item() if hasattr(cell, "item") else cell


def coil(source="", period="1m", **signals):
    """A coil whose signals are constants, but for those that are given."""
    wired = {
        "air_in_temperature": '{ value = 26, unit = "degC" }',
        "air_flow": '{ value = 2, unit = "m3/s" }',
        "water_in_temperature": '{ value = 7, unit = "degC" }',
        "water_flow": '{ value = 1, unit = "L/s" }',
    } | signals
    lines = "\n".join(f"signals.{name} = {given}" for name, given in wired.items())
    return f'[sources.s]\ntopic = "s"\n{source}\n[assets.a]\nkind = "exchanger"\nperiod = "{period}"\n{lines}\n'


def tank(cold_c, warm_c, probes=6, flow=False, period="1m"):
    listed = ", ".join(f'{{ field = "p{at}", height_m = {at + 0.5} }}' for at in range(probes))
    return (
        f'[sources.s]\n[assets.a]\nkind = "tank"\nperiod = "{period}"\nheight_m = {probes}\ndiameter_m = 5\n'
        f"cold_c = {cold_c}\nwarm_c = {warm_c}\nprobes = [{listed}]\n"
    ) + 'signals.flow = { field = "flow", unit = "m3/h" }\n' * flow
