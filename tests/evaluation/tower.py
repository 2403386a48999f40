"""The tower's figures."""

import time
from functools import partial
from itertools import product
from statistics import fmean

import numpy as np

from tests.support.replay import DAY_S, HOUR_S, START_S
from tests.tower import theory
from tests.tower.plants import (
    METER,
    WATER_SIDE,
    accuracy,
    atlanta,
    example,
    kloppers,
    pilot,
    r_squared,
    rows_of,
    run,
    simulated,
)
from thermowatch.contract import Table
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.snapshots import collect_snapshots
from thermowatch.physics import moist_air, plume
from thermowatch.physics.merkel import merkel_number

EXPECTED = "expected_water_out_celsius"
LABELS, LABELS_LATE_S = 289, 3 * HOUR_S
SEEDS = range(100, 106)
OFF = ("learners",)
NOT_IN_THE_PAPER = ("fan_speed", *WATER_SIDE)


def report():
    weather = atlanta()
    return [
        _plume(weather),
        _kloppers(),
        _fusion(weather),
        _cold_water(),
        _alarms(),
        _healthy(),
        *_training(weather),
    ]


def _cpu_s(call, times):
    call()
    start_s = time.process_time()
    for _ in range(times):
        call()
    return (time.process_time() - start_s) / times


def _plume(weather):
    row, volume_m3 = theory.RowPlume(), theory.REFERENCE_M3
    invert = partial(plume.exhaust_temperature_c, volume_m3, **row.conditions)
    fast_s = _cpu_s(invert, 300)
    slow_s = _cpu_s(lambda: theory.slow_exhaust_c(row, volume_m3), 10)
    hours = [
        {"dry_bulb_c": w.dry_bulb_c, "dew_point_c": w.dew_point_c, "wind_m_s": w.wind_m_s, "wind_from_deg": w[-1]}
        for w in weather[::7]
        if 1.61 <= w.dry_bulb_c <= 25.4 and w.wind_m_s <= 4.78
    ]
    like_the_papers = [h for h in hours if (s := theory.RowPlume(**h).size(35.0)) and 5867 <= s.volume_m3 <= 1_451_345]
    sensitivities = [each for hour in like_the_papers if (each := theory.dew_point_sensitivity(**hour))]
    water, energy = theory.imbalances(row, 35.0)
    perry = merkel_number(40.556, 29.444, moist_air.saturation_enthalpy_j_kg(25.556, 101_325.0), 0.97, 101_325.0)
    rows = [
        ("Spread in calm air, over 6φ/5", theory.spread_over_morton(), "1 ± 0.15"),
        ("Rise in wind, over Briggs'", theory.rise_over_briggs(), "1 ± 0.15"),
        ("Water gained or lost", f"{abs(water):.0e}", "0"),
        ("Energy gained or lost", f"{abs(energy):.0e}", "0"),
        ("Reference case, MW", row.power(volume_m3).watts / 1e6, "626 ± 20%"),
        (f"Dew point, % per K, over {len(sensitivities)} Atlanta hours", 100 * fmean(sensitivities), "the paper: 17"),
        ("  at 8 K of depression", 100 * theory.dew_point_sensitivity(dew_point_c=2.0), ""),
        ("  at 2 K of depression", 100 * theory.dew_point_sensitivity(dew_point_c=8.0), ""),
        ("Inversion, ms", 1e3 * fast_s, ""),
        ("  times faster than solve_ivp with brentq", slow_s / fast_s, "20 or more"),
        ("  difference in exhaust, K", invert() - theory.slow_exhaust_c(row, volume_m3), ""),
        ("Perry's Merkel number", f"{perry:.3f}", "1.71 ± 1%"),
    ]
    return Table("Physics (computed)", ("Check", "Result", "Target"), rows)


def _held(results, name, true):
    """The values, and whether each one's interval holds the truth."""
    value, low, high = np.array([(result.values[name], *result.intervals[name]) for result in results]).T
    return value, (low <= true) & (true <= high)


def _kloppers():
    results, rows = [result for _, result in kloppers()], []
    water = np.array([result.values["power_from_water_watts"] for result in results])
    for title, name in (("Air side, nothing fitted", "air"), ("Network, learning from the water side", "network")):
        given, held = _held(results, f"power_from_{name}_watts", water)
        rows.append(
            (title, len(given), r_squared(given, water), 100 * np.abs(given / water - 1).mean(), 100 * held.mean())
        )
    columns = ("", "Tests", "R²", "MRE %", "In interval %")
    return Table(
        "Kloppers' fill tests (measured), against the water side",
        columns,
        rows,
        "With learners off, only the air side remains.",
    )


def _atlanta_run(weather, seed, days):
    start_s = weather[0].time_s + (seed - SEEDS[0]) * 60 * DAY_S
    return simulated(example("30m", NOT_IN_THE_PAPER), days * DAY_S, seed=seed, start_s=start_s, weather=weather)


def _fusion(weather):
    variants = {
        "The paper's inputs": ((), "power_watts"),
        "  plume left out": (("plume_volume",), "power_watts"),
        "  exhaust temperature left out": (("exhaust_temperature",), "power_watts"),
        "  exhaust temperature and labels left out": (("exhaust_temperature", "metered_power"), "power_watts"),
        "  no labels: shipped network": (("metered_power",), "power_watts"),
        "  learners off": (OFF, "power_watts"),
        "Physics alone: air side": (("metered_power",), "power_from_air_watts"),
        "Physics alone: plume": (("metered_power",), "power_from_plume_watts"),
    }
    scores = {title: [] for title in variants}
    for seed in SEEDS:
        moments = _atlanta_run(weather, seed, 30)
        taught_s = [time_s for time_s, fields, _ in moments if METER in fields][LABELS - 1] + LABELS_LATE_S
        runs = {
            without: run(
                example("30m", NOT_IN_THE_PAPER + without) + "\nlearners = false" * (without == OFF),
                moments,
                LABELS_LATE_S,
            )
            for without in {without for without, _ in variants.values()}
        }
        for title, (without, name) in variants.items():
            later = [pair for pair in runs[without] if pair[0].time_s > taught_s]
            scores[title].append((*accuracy(later, name), fmean(r.values[name] is not None for r, _ in later)))
    rows = []
    for title, by_seed in scores.items():
        r2, mre, held, given = np.array(by_seed).T
        spans = f"{r2.min():.3f} to {r2.max():.3f}", f"{100 * held.min():.0f} to {100 * held.max():.0f}"
        rows.append((title, r2.mean(), spans[0], 100 * mre.mean(), 100 * held.mean(), spans[1], 100 * given.mean()))
    return Table(
        "Power of a simulated 12-cell tower under Atlanta's measured weather",
        ("", "R²", "R² by tower", "MRE %", "In interval %", "By tower", "Given %"),
        rows,
        f"{len(SEEDS)} towers, a month each across the year, in time order, after {LABELS} labels that come 3 h late.",
    )


def _cold_water():
    by_heat = partial(pilot, order=lambda point: float(point["Tamb"]), hide_after=70)
    trials = {
        "Pilot, each point before it is learned": (pilot, "Tin", "Tout", 1),
        "Pilot, frozen after 70 points": (partial(pilot, hide_after=70), "Tin", "Tout", 70),
        "Pilot, frozen after the 70 coolest": (by_heat, "Tin", "Tout", 70),
        "Kloppers, several fills taken for one": (kloppers, "Tw_in_C", "Tw_out_C", 1),
    }
    rows, pooled, raised = [], {True: [], False: []}, set()
    for (title, (trial, hot, cold, first)), learners in product(trials.items(), pooled):
        points, results = zip(*trial(learners=learners), strict=True)
        hot_c, cold_c = (np.array([float(point[column]) for point in points]) for column in (hot, cold))
        wet_c = np.array([result.values["wet_bulb_celsius"] for result in results])
        share, seen = (hot_c - cold_c) / (hot_c - wet_c), range(first, len(points))
        plain_c = hot_c[first:] - [share[: at if first == 1 else first].mean() for at in seen] * (hot_c - wet_c)[first:]
        expected_c, held = _held(results[first:], EXPECTED, true_c := cold_c[first:])
        misses_k, plain_k = np.abs(expected_c - true_c), np.abs(plain_c - true_c).mean()
        rows.append(
            (
                title if learners else "  learners off",
                len(seen),
                misses_k.mean(),
                misses_k.max(),
                100 * held.mean(),
                plain_k,
            )
        )
        pooled[learners] += held.tolist()
        raised |= {alarm["name"] for result in results for alarm in result.alarms} if first == 1 else set()
    return Table(
        "Expected cold water (measured), with no geometry",
        ("", "Points", "Mean K", "Worst K", "In interval %", "Constant effectiveness, mean K"),
        rows,
        f"Pooled, the interval holds {fmean(pooled[True]):.1%}, and {fmean(pooled[False]):.1%} with learners off. "
        f"Alarms that the two towers raise: {', '.join(sorted(raised)) or 'none'}.",
    )


def _alarms():
    text, rows = example("5m", ("plume_volume",)), []
    faults = {"high_approach": "fouling", "icing": "freeze", "water_below_wet_bulb": "false_cold"}
    for alarm, fault in (faults | {"sides_parted": "offset,field=hot_water,size=3"}).items():
        delays_min = []
        for seed in SEEDS[:3]:
            pairs = run(text, simulated(text, 3 * DAY_S, seed=seed, faults=[f"{fault},start=2d"]))
            raised_s = next((r.time_s for r, _ in pairs if any(a["name"] == alarm for a in r.alarms)), np.inf)
            delays_min.append((raised_s - START_S - 2 * DAY_S) / 60)
        rows.append((alarm, fault, f"{min(delays_min):.0f} to {max(delays_min):.0f}"))
    return Table("Alarms (simulated, three towers)", ("Alarm", "Fault", "Delay, minutes"), rows)


def _healthy():
    trials = [(f"A month, tower {seed}", "10m", 30, {"seed": seed}) for seed in SEEDS[:3]]
    rows = []
    for title, period, days, options in trials:
        results = [r for r, _ in run(example(period), simulated(example(period), days * DAY_S, **options))]
        capability = [r.values["capability_ratio"] for r in results if r.values["capability_ratio"]]
        raised = {alarm["name"] for result in results for alarm in result.alarms}
        rows.append((title, ", ".join(sorted(raised)) or "none", *np.percentile(capability, [5, 95])))
    return Table("Healthy towers (simulated)", ("", "Alarms", "Capability, 5%", "95%"), rows)


def _training(weather):
    plant = parse_plant(example("30m", NOT_IN_THE_PAPER))
    asset, snapshots = plant.assets["tower"], collect_snapshots(plant, "tower", rows_of(_atlanta_run(weather, 100, 10)))
    return asset.kind.train(asset.settings, asset.wiring, snapshots).report
