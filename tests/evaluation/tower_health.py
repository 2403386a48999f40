"""A simulated tower's health over the seasons, and after its fans have slowed."""

import numpy as np

from tests.support.replay import DAY_S
from tests.tower.plants import (
    alarms,
    atlanta,
    comfort_feed,
    comfort_plant,
    example,
    hours_to,
    rows_of,
    simulated,
    table,
    warmer,
)
from thermowatch.contract import Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.learning.state import pack, unpack

PLANTS = {
    "12 cells, three stations": example("1h", ("plume_volume", "exhaust_temperature", "metered_power", "cell_pitch_m")),
    "2 cells, one station, no geometry": comfort_plant(period="1h"),
}
STATIONS = ("atlanta-fulton", "atlanta-fulton", "miami-international")
YEARS = [(title, station, 100 + at) for at, station in enumerate(STATIONS) for title in PLANTS]


def report():
    return [years(), slowed_fans(), slow_fouling()]


def year(text, weather, seed, days=364):
    """The hourly results, and how many hours 2 K more approach takes to be raised from every 15th day on."""
    plant, moments = parse_plant(text), simulated(text, days * DAY_S, seed=seed, weather=weather, start_s=weather[0][0])
    engine, results, delays_h = Engine(plant), [], []
    for at, record in enumerate(rows_of(moments)):
        if at % (15 * 24 + 5) == 5 * 24 and at + 48 < len(moments):  # at another hour each time
            twin = Engine(plant)
            twin.monitors["tower"].restore(unpack(pack(engine.monitors["tower"].state())))
            fault = [(time_s, warmer(fields), truth) for time_s, fields, truth in moments[at : at + 48]]
            delays_h.append(hours_to("high_approach", list(twin.run(rows_of(fault)))))
        results += engine.take(record)
    return results, delays_h


def medians(results, size=20 * 24):
    capability = np.array([result.values["capability_ratio"] or np.nan for result in results])
    return [float(np.nanmedian(capability[at : at + size])) for at in range(0, len(results) - size // 2, size)]


def years(trials=YEARS):
    rows = []
    for title, station, seed in trials:
        results, delays_h = year(PLANTS[title], atlanta(station), seed)
        raised, each = {name for result in results for name in alarms(result)}, medians(results)
        held = [low < 1 < high for r in results for low, high in filter(None, [r.intervals.get("capability_ratio")])]
        spans = f"{min(each):.3f} to {max(each):.3f}", f"{np.median(delays_h):.0f}, {max(delays_h):.0f}"
        rows.append((title, station, ", ".join(sorted(raised)) or "none", *spans, 100 * np.mean(held)))
    columns = ("Tower", "Weather", "Alarms", "20-day medians", "Hours to raise 2 K: median, worst", "1 in interval %")
    return Table("Healthy towers over a year (simulated, under measured weather)", columns, rows)


def slowed_fans(seeds=range(6)):
    """The baseline sees full speed alone. A quarter of the power follows for a day, and then the fault."""
    rows = []
    for load, water in ((0.08, 0.2), (0.25, 0.5), (0.8, 1.0)):
        approaches_k, capability, false, delays_h = [], [], 0, []
        for seed in seeds:
            feed = comfort_feed([1.0] * 78 + [0.25 ** (1 / 3)] * 120, seed, load, water, 1200)
            results = table(comfort_plant(period="20m"), feed[:150] + [warmer(each) for each in feed[150:]], 1200)
            approaches_k += [result.values["approach_kelvin"] for result in results[:78]]
            capability += filter(None, (result.values["capability_ratio"] for result in results[78:150]))
            false += any(result.alarms for result in results[:150])
            delays_h.append(hours_to("high_approach", results[150:]))
        spans = (
            "{:.1f} to {:.1f}".format(*np.percentile(approaches_k, [5, 95])),
            "{:.2f} to {:.2f}".format(*np.percentile(capability, [5, 95])),
        )
        rows.append((*spans, false, f"{min(delays_h):.1f} to {max(delays_h):.1f}"))
    columns = ("Approach at full speed, K", "Healthy capability", "Towers with an alarm", "Hours to raise 2 K")
    return Table(f"Fans at a quarter of their baseline's power (simulated, {len(seeds)} towers each)", columns, rows)


def slow_fouling(days=60, by_k=3.0):
    """The baseline takes in new weather as it comes, and may take some of a slow fault with it."""
    rows, weather, text = [], atlanta(), comfort_plant(period="1h")
    for seed, season, day in ((100, "February", 31), (101, "April", 90), (102, "September", 243)):
        moments = simulated(text, days * DAY_S, seed=seed, weather=weather, start_s=weather[0][0] + day * DAY_S)
        fouling = [(s, warmer(fields, by_k * at / len(moments)), {}) for at, (s, fields, _) in enumerate(moments)]
        hours = hours_to("high_approach", list(Engine(parse_plant(text)).run(rows_of(fouling))))
        rows.append((season, by_k * hours / len(moments)))
    return Table(f"{by_k:g} K more approach over {days} days (simulated)", ("From", "K when it is raised"), rows)
