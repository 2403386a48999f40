"""Simulated coils through the engine: accuracy, fouling, the alarms, and their silence on a healthy coil."""

import time
from unittest import mock

import numpy as np

from tests.support.replay import DAY_S, HOUR_S, START_S, replay_simulated, simulated_rows, take_all
from thermowatch.contract import Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.snapshots import collect_snapshots
from thermowatch.learning.state import pack, unpack
from thermowatch.sim.exchanger import AirHandler

EXPECTED = "expected_heat_rate_watts"
GEOMETRY = ("face_area_m2", "rows")
OUTLET_FIELDS = ("water_out", "air_out", "air_out_rh")
HUMIDITIES = ("signals.air_in_humidity", "signals.air_out_humidity")
ALARM_FAULTS = {
    "fouling": "fouling",
    "low_delta_t": "bypass",
    "sides_disagree": "flow_meter",
    "off_baseline": "offset,field=water_out,size=1",
}


def plant_text(period="1m", without=GEOMETRY, extra=""):
    """The example, less the keys that start so. With no geometry, the seed sets the simulated coil's size."""
    text = example_plant(["exchanger"]).replace('period = "1m"', f'period = "{period}"')
    return "\n".join(line for line in text.splitlines() if not line.startswith(tuple(without))) + f"\n{extra}\n"


def handler(**attributes):
    """A context in which the simulator is another plant."""
    return mock.patch.multiple(AirHandler, **{"heating": False} | attributes)


def with_restart(text, duration_s, restart_s, **options):
    """As `replay_simulated`, with the service stopped and restored from its saved state on the way."""
    rows, truth = simulated_rows(text, duration_s, **options)
    first, second = Engine(parse_plant(text)), Engine(parse_plant(text))
    cut = round(len(rows) * restart_s / duration_s)
    results = take_all(first, rows[:cut])
    second.monitors["exchanger"].restore(unpack(pack(first.monitors["exchanger"].state())))
    return [(result, truth[result.asset, result.time_s]) for result in [*results, *second.run(rows[cut:])]]


def given(pairs, name):
    """The value and its truth, wherever the coil runs and the value is known."""
    known = [
        (r.values[name], true[name]) for r, true in pairs if true["regime"] != "off" and r.values[name] is not None
    ]
    return np.array(known).reshape(-1, 2).T


def alarms_of(pairs):
    return sorted({alarm["name"] for result, _ in pairs for alarm in result.alarms})


def delay_h(pairs, alarm, fault_s):
    raised = (result.time_s for result, _ in pairs if any(a["name"] == alarm for a in result.alarms))
    return (next(raised, np.inf) - START_S - fault_s) / HOUR_S


def soft_sensor(text, seed=0, learn_days=3, days=10):
    """Mean heat-rate error in percent, and the share of right regimes, once the outlet sensors have died."""
    faults = [f"exchanger:dead,field={field},start={learn_days}d" for field in OUTLET_FIELDS if f'"{field}"' in text]
    pairs = replay_simulated(text, days * DAY_S, seed=seed, faults=faults)
    pairs = [(r, true) for r, true in pairs if r.time_s > START_S + learn_days * DAY_S and true["regime"] != "off"]
    expected_w, true_w = np.array([(r.values[EXPECTED] or 0, true["heat_rate_watts"]) for r, true in pairs]).T
    right = np.mean([result.values["regime"] == true["regime"] for result, true in pairs])
    return float(100 * np.abs(expected_w - true_w).mean() / np.abs(true_w).mean()), float(right)


def _accuracy():
    glycol = 'fluid = "ethylene_glycol"\nglycol_fraction = 0.4'
    cases = {
        "Cooling": (plant_text("5m"), {}),
        "Cooling, hourly": (plant_text("1h"), {}),
        "Cooling, four times the noise": (plant_text("5m"), {"noise": 4.0}),
        "Cooling, glycol": (plant_text("5m", (*GEOMETRY, "fluid"), glycol), {}),
        "Cooling, water outlet only": (plant_text("5m", (*GEOMETRY, "signals.air_out")), {}),
        "Cooling, air outlets only": (plant_text("5m", (*GEOMETRY, "signals.water_out")), {}),
        "Heating, no humidity": (plant_text("5m", (*GEOMETRY, *HUMIDITIES)), {"heating": True}),
    }
    rows = []
    for name, (text, attributes) in cases.items():
        with handler(**attributes):
            (error, right), (error_off, _) = soft_sensor(text), soft_sensor(f"{text}learners = false")
        rows.append((name, error, error_off, right))
    title = "Simulated: a week with no outlet sensors, after three days with them"
    return Table(title, ("Coil", "Mean heat-rate error, %", "Learners off", "Right regime"), rows)


def _fouling():
    rows = []
    for name, ramp_days in (("Sudden", 0), ("Over 60 days", 60)):
        for seed, start_days in enumerate((2, 20)):
            fault = f"exchanger:fouling,start={start_days}d,ramp={ramp_days}d,size=0.15"
            duration_s = (start_days + ramp_days + 32) * DAY_S
            pairs = with_restart(plant_text("15m"), duration_s, duration_s - 3 * DAY_S, seed=seed, faults=[fault])
            last = pairs[-2 * 96 :]
            (capacity, true), (conductance, _) = given(last, "capacity_ratio"), given(last, "conductance_ratio")
            held = all("fouling" in alarms_of([pair]) for pair in last)
            delay = delay_h(pairs, "fouling", start_days * DAY_S)
            means = (float(np.mean(ratios)) for ratios in (capacity, true, conductance))
            rows.append((f"{name}, from day {start_days}", *means, delay, "yes" if held else "no"))
    columns = ("Loss", "Capacity", "True capacity", "Conductance", "Alarm after, h", "Still raised")
    return Table("Simulated: 15% of conductance lost, a month later and after a restart", columns, rows)


def _alarms():
    rows = []
    for alarm, fault in ALARM_FAULTS.items():
        pairs = replay_simulated(plant_text(), 40 * HOUR_S, faults=[f"exchanger:{fault},start=24h"])
        rows.append((alarm, fault, delay_h(pairs, alarm, DAY_S), ", ".join(alarms_of(pairs))))
    return Table("Simulated: faults a day after a cold start", ("Alarm", "Fault", "Delay, h", "All raised"), rows)


def _healthy():
    runs = {"A year": (365, "15m", 0, {}), "A month, heating": (30, "10m", 1, {"heating": True})}
    runs |= {f"A month, noise × {noise}": (30, "10m", 2 + noise, {"noise": noise}) for noise in (0, 1, 4)}
    rows = []
    for name, (days, period, seed, attributes) in runs.items():
        with handler(**attributes):
            pairs = replay_simulated(plant_text(period), days * DAY_S, seed=seed)
        capacity, _ = given(pairs, "capacity_ratio")
        judged = len(capacity) / sum(true["regime"] != "off" for _, true in pairs)
        forms = [r.values["condensation"] == true["condensation"] for r, true in pairs if r.values["condensation"]]
        rows.append(
            (
                name,
                float(np.mean(forms)) if forms else "",
                judged,
                capacity.min(),
                capacity.max(),
                ", ".join(alarms_of(pairs)) or "none",
            )
        )
    return Table(
        "Simulated: healthy coils",
        ("Run", "Right condensation", "Share judged", "Least capacity", "Most", "Alarms"),
        rows,
    )


def _speed():
    plant = parse_plant(plant_text())
    snapshots = collect_snapshots(plant, "exchanger", simulated_rows(plant_text(), 5 * DAY_S)[0])
    asset = plant.assets["exchanger"]
    model, started_s = asset.kind.model(asset.settings, asset.wiring), time.process_time()
    for snapshot in snapshots:
        model.step(snapshot)
    step_us = 1e6 * (time.process_time() - started_s) / len(snapshots)
    row = (step_us, len(pack(model.state())) / 1000)
    return Table("Simulated: cost over five days at one minute", ("CPU for a step, µs", "Saved state, kB"), [row])


def report():
    return [_accuracy(), _fouling(), _alarms(), _healthy(), _speed()]
