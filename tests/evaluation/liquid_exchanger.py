"""The liquid exchanger on two measured exchangers, and on simulated ones."""

import numpy as np

from tests.liquid_exchanger.plants import SIX, WIRINGS, plant, psa_condenser, psa_plate
from tests.support.replay import HOUR_S, column, replay_simulated
from thermowatch.contract import Table

HEAT, EXPECTED = "heat_rate_watts", "expected_heat_rate_watts"
UA, RATIO = "conductance_watts_per_kelvin", "conductance_ratio"
_LOADED_W = 50e3  # a fifth of the plate's highest


def report():
    return [_plate(), _condenser(), _simulated()]


def _plate():
    results, plain = psa_plate(SIX[:5]), psa_plate(SIX[:5], "learners = false")
    days, heat_w = np.array([result.as_dict()["time"][:10] for result in results]), column(results, HEAT)
    low, high = np.array([result.intervals.get(EXPECTED, (np.nan, np.nan)) for result in results]).T
    rows = []
    for day in np.unique(days):
        on = (days == day) & (heat_w > _LOADED_W) & np.isfinite(low)
        errors = (
            100 * np.abs(column(each, EXPECTED) / np.where(on, heat_w, 1) - 1)[on].mean() for each in (results, plain)
        )
        medians = np.nanmedian(column(results, UA)[on]) / 1e3, column(results, RATIO)[on][-1]
        rows.append((str(day), *medians, *errors, 100 * ((low < heat_w) & (heat_w < high))[on].mean()))
    columns = (
        "Day",
        "UA, kW/K",
        "Ratio at its end",
        "Expected heat rate: error, %",
        "Learners off",
        "In the interval, %",
    )
    return Table("Plate exchanger with no cold meter, over 50 kW (measured)", columns, rows)


def _condenser():
    results, heat_w, conductance_w_k, condensed_w = psa_condenser()
    shares = {
        "Heat rate over that by hand": column(results, HEAT) / heat_w,
        "Conductance over that by hand": column(results, UA) / conductance_w_k,
        "Heat rate over the condensate's": column(results, HEAT) / condensed_w,
    }
    rows = [(name, share.min(), np.median(share), share.max()) for name, share in shares.items()]
    return Table("Steam condenser, 15 points (measured)", ("", "Least", "Median", "Most"), rows)


def _simulated():
    rows = []
    for name, signals in WIRINGS.items():
        healthy, uncorrected, delays_h, ends = [], [], [], []
        for seed in range(12):
            onset = 6 * (96 + 2 * seed)
            faults = ["a:low_flow,start=3d", f"a:fouling,start={onset // 6}h,size=0.4"]
            results = [
                r for r, _ in replay_simulated(plant(signals), (onset / 6 + 12) * HOUR_S, seed=seed, faults=faults)
            ]
            healthy += [*column(results[:onset], RATIO)]
            uncorrected += [*column(results[72:onset], UA) / np.nanmean(column(results[:72], UA))]
            raised = (at for at, result in enumerate(results) if any(a["name"] == "fouling" for a in result.alarms))
            delays_h.append((next(raised) - onset) / 6)
            ends.append(results[-1].values[RATIO])
        ranges = (healthy, uncorrected, delays_h, ends)
        rows.append((name, *(f"{np.nanmin(each):.3g} to {np.nanmax(each):.3g}" for each in ranges)))
    columns = ("", "Healthy ratio", "UA over its first 12 h", "Alarm after a 40% loss, h", "Ratio 12 h after it")
    return Table("12 simulated exchangers each, at 25 to 100% load; flows fall by a tenth on day 4", columns, rows)
