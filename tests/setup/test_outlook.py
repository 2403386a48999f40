"""What `check` promises of a wiring, against what the models give in a simulated plant."""

import math
import re
from typing import NamedTuple

import pytest

from tests.support.replay import DAY_S, START_S, row
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES, load_kind
from thermowatch.engine.plant import parse_plant
from thermowatch.setup.outlook import best_signal, unmet
from thermowatch.sim.faults import parse_fault
from thermowatch.sim.plant import simulate

QUICK = 'baseline_time = "3h"\n'


class Run(NamedTuple):
    example: str
    added: str
    period: str
    days: float
    left_out: list[str]  # the lines that each wiring lacks
    faults: tuple[str, ...] = ()

    def plant(self, left_out="^$"):
        lines = (example_plant([self.example]) + self.added).replace('"1m"', f'"{self.period}"').splitlines()
        return parse_plant("\n".join(line for line in lines if not re.search(left_out, line.partition("#")[0])))


RUNS = {
    "tank": [
        Run("tank", "", "30m", 6, ["signals|peak_ends"]),
        Run("household_tank", "", "1h", 8, ["ambient"]),
    ],
    "exchanger": [
        Run(
            "exchanger",
            QUICK + 'signals.valve = "valve"\nsignals.fan_on = "fan_on"\n',
            "20m",
            1.5,
            ["_out_", "_out_|face_area", "water_out|valve", "humidity", "air_flow", "water_flow|air_out"],
        ),
        Run("air_handler", QUICK, "10m", 1.5, ["design|humidity", "valve", "duty|other_valve"]),
    ],
    "liquid_exchanger": [Run("liquid_exchanger", QUICK, "1h", 12, ["area|hot_flow"], ("fouling,start=1d,ramp=30d",))],
    "tower": [
        Run(
            "tower",
            QUICK + 'signals.make_up_flow = { field = "make_up", unit = "m3/h" }\n',
            "20m",
            1,
            ["signals.(?!dry|dew)", "exhaust|plume_v|make_up", "signals.water", "water_flow|_m(_s)? =", "cell_pitch"],
        )
    ],
    "spouted_bed": [Run("spouted_bed", "", "10m", 1, ["measured_coefficient"])],
}


def what_comes(plant, rows):
    """The values given and the alarms judged, and then all alarms that had a level, if only one for all clear.

    A coil that is off has no heat and no condensate whatever its wiring, so 0 and "off" do not count.
    """
    engine, values, alarms = Engine(plant), set(), {}
    (monitor,) = engine.monitors.values()
    step = monitor.model.step

    def watched(snapshot):
        estimate = step(snapshot)
        values.update(name for name, value in estimate.values.items() if value not in (0, "off"))
        for name, (level, _) in estimate.evidence.items():
            alarms.setdefault(name, set()).add(level)
        return estimate

    monitor.model.step = watched
    list(engine.run(rows))
    assert not monitor.model_errors
    judged = {name for name, levels in alarms.items() if sum(map(math.isfinite, levels)) > 1}
    return values | judged, {name for name, levels in alarms.items() if not all(map(math.isnan, levels))}


@pytest.mark.parametrize("kind", KIND_NAMES)
def test_what_is_promised_comes_and_nothing_else_does(kind):
    """A wiring need not give what that run of the plant gives no occasion for, but some run must give each name."""
    names = {output.name for output in (*load_kind(kind).values, *load_kind(kind).alarms)}
    ever = set()
    for run in RUNS[kind]:
        faults = [parse_fault(f"{run.example}:{fault}") for fault in run.faults]
        moments = simulate(run.plant(), START_S, run.days * DAY_S, faults=faults)
        rows = [row(source, each.time_s, fields) for each in moments for source, fields in each.fields.items()]
        occasions = None
        for left_out in ["^$", *run.left_out]:
            plant = run.plant(left_out)
            came, clear = what_comes(plant, rows)
            lacking = unmet(plant.assets[run.example])
            occasions = occasions or came | clear
            assert not came & {name for name, needs in lacking.items() if not needs[0].only}, left_out
            assert occasions - lacking.keys() <= came | clear, left_out
            assert lacking.keys() <= names
            ever |= came | clear
    assert ever == names


@pytest.mark.parametrize(
    ("run", "left_out", "best"),
    [
        (RUNS["tank"][0], "^$", "ambient_temperature"),
        (RUNS["exchanger"][0], "water_flow", "water_flow"),
        (RUNS["exchanger"][0], "humidity", "air_in_humidity"),
        (RUNS["liquid_exchanger"][0], "hot_flow", "hot_flow"),
        (RUNS["tower"][0], "water_out", "water_out_temperature"),
        (RUNS["spouted_bed"][0], "measured_coefficient", "measured_coefficient"),
        (RUNS["tower"][0], "^$", None),
    ],
)
def test_the_signal_that_would_add_most(run, left_out, best):
    gain = best_signal(run.plant(left_out).assets[run.example])
    assert (gain and gain.signal.name) == best
