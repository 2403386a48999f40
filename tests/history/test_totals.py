"""Energy totals, days and cycles."""

from datetime import UTC, datetime
from itertools import pairwise

import pytest

from tests.history.kept import TANK, days_of, keep, tank_results
from tests.support.replay import DAY_S, HOUR_S, START_S, replay, simulated_rows
from thermowatch.contract import Cycles
from thermowatch.engine.cycles import CycleFinder
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.files.metrics import AssetMetrics
from thermowatch.history.reader import Span, stored_history

CHARGED, DISCHARGED, LOST = (f"{word}_joules_total" for word in ("charged", "discharged", "lost"))


def test_a_gap_adds_nothing_and_shows_in_the_known_ratio(tmp_path):
    rows = simulated_rows(TANK, 3 * DAY_S, seed=1)[0]
    results = replay(TANK, [row for row in rows if not 12 * HOUR_S <= row.time_s - START_S < 54 * HOUR_S])
    first, silent, third = days_of(keep(tmp_path, TANK, results))
    assert [day.known_ratio for day in (first, silent, third)] == pytest.approx([0.5, 0.0, 0.75], abs=0.015)
    assert not silent.energies_j
    known = [result for result in results if result.status != "blind"]
    assert all(result.values[DISCHARGED] is None for result in results if result not in known) and known != results
    for before, after in pairwise(known):
        power_w = after.values["power_watts"] or 0.0
        for name, sign in ((CHARGED, 1), (DISCHARGED, -1)):
            assert after.values[name] - before.values[name] == pytest.approx(300 * max(sign * power_w, 0), abs=2e5)


@pytest.mark.parametrize(
    ("zone", "start", "hours"),
    [
        ("Europe/Berlin", "2026-03-27T23:00", [24, 23, 24]),
        ("America/Chicago", "2026-10-31T05:00", [24, 25, 24]),
        ("America/Santiago", "2026-09-05T04:00", [24, 23, 24]),  # whose midnight does not come
        ("Asia/Kathmandu", "2026-06-30T18:15", [24, 24, 24]),
    ],
)
def test_days_are_local_and_a_change_of_the_clocks_makes_one_longer_or_shorter(tmp_path, zone, start, hours):
    text = f'timezone = "{zone}"\n' + example_plant(["liquid_exchanger"], "feed").replace('"1m"', '"15m"')
    start_s = datetime.fromisoformat(start).replace(tzinfo=UTC).timestamp()
    results = replay(text, simulated_rows(text, sum(hours) * HOUR_S, start_s=start_s)[0])
    found = days_of(keep(tmp_path, text, results, gathered=zone < "B"), "liquid_exchanger")
    heats_w = [result.values["heat_rate_watts"] for result in results]
    for at, day in enumerate(found):
        own_w = heats_w[4 * sum(hours[:at]) :][: 4 * hours[at]]
        assert day.energies_j["heat_joules_total"] == pytest.approx(900 * sum(abs(w or 0) for w in own_w), rel=1e-6)
        assert day.known_ratio == pytest.approx(1 - own_w.count(None) / len(own_w), abs=1e-4)
    assert len(found) == 3


def test_the_zone_of_the_days_is_found_in_the_plant_file():
    def zones(top="", source="", tank=""):
        text = example_plant(["tank", "tower"])
        text = "\n".join(line for line in text.splitlines() if not line.startswith(("timezone", "peak_")))
        text = text.replace("[sources.tower]", f"[sources.tower]\n{source}")
        return list(parse_plant(f"{top}\n" + text.replace("[assets.tank]", f"[assets.tank]\n{tank}")).zones.values())

    oslo, lima, utc = (f'timezone = "{zone}"' for zone in ("Europe/Oslo", "America/Lima", "UTC"))
    assert zones() == ["UTC"] * 2
    assert zones(source=oslo) == zones(tank=oslo, source=utc) == zones(oslo, lima, lima) == ["Europe/Oslo"] * 2
    assert zones(source=oslo, tank=lima) == ["America/Lima", "Europe/Oslo"]


def test_a_coil_whose_heat_is_known_only_while_it_is_off_has_no_total(tmp_path):
    text = example_plant(["air_handler"])
    text = "\n".join(line for line in text.splitlines() if not line.startswith("design_"))
    results = replay(text, simulated_rows(text, 15 * HOUR_S)[0])
    assert {each.values["heat_rate_watts"] for each in results} == {None, 0}
    for each in results:
        assert each.values["heat_joules_total"] is None
        assert each.unknown["heat_joules_total"] == each.unknown.get(
            "heat_rate_watts", "no energy has been counted yet"
        )
    assert not days_of(keep(tmp_path, text, results), results[0].asset)[0].energies_j


def test_a_tank_has_no_total_of_its_loss_until_it_has_shown_one(tmp_path):
    text = example_plant(["household_tank"]).replace('"1m"', '"5m"')
    engine = Engine(parse_plant(text))
    metrics, (monitor,) = AssetMetrics(engine), engine.monitors.values()
    monitor.energy.restore({"totals_j": {LOST: 0.0}})  # as it was once saved
    results = list(engine.run(simulated_rows(text, 2 * DAY_S)[0]))
    shown = next(at for at, each in enumerate(results) if each.values["heat_loss_watts"])
    for each in results[:shown]:
        assert each.values[LOST] is None and "to show its loss" in each.unknown[LOST]
    assert all(each.values[LOST] > 0 for each in results[shown:])
    assert LOST.encode() not in metrics.render([results[shown - 1]])
    assert LOST.encode() in metrics.render([results[shown]])
    assert not any(LOST in day.energies_j for day in days_of(keep(tmp_path, text, results[:shown]), "household_tank"))


def test_each_charge_and_discharge_is_listed_with_its_energy_merit_and_thickness(tmp_path):
    results = tank_results()
    with stored_history(keep(tmp_path, TANK, results)) as history:
        cycles = history.cycles(["tank"], Span())
    assert [cycle.mode for cycle in cycles] == ["charging", "discharging"] * 3 + ["charging"]
    assert [(cycle.start_s - START_S) / HOUR_S % 24 for cycle in cycles[1:]] == [9, 22] * 3
    for mode, total in (("charging", CHARGED), ("discharging", DISCHARGED)):
        energy_j = sum(cycle.energy_j for cycle in cycles if cycle.mode == mode)
        assert energy_j == pytest.approx(results[-1].values[total], rel=1e-5)
    merits = {result.values["figure_of_merit_ratio"] for result in results} - {None}
    assert {cycle.merit for cycle in cycles[1::2]} == merits and {cycle.merit for cycle in cycles[::2]} == {None}
    assert all(0.8 < cycle.thickness_m < 2 and cycle.known_ratio == 1 for cycle in cycles)


def test_a_cycle_outlasts_a_pause_a_short_reversal_and_a_short_gap_but_not_a_long_one():
    finder, found, fill = CycleFinder(Cycles("mode", "power", "fill", "none", "none"), 600.0), {}, 0.2
    steps = {"c": ("charging", 1), "d": ("discharging", -1), "-": ("idle", 0), "?": (None, 0)}
    for at, (mode, way) in enumerate(map(steps.get, "cccc--ccddccc??cc-dddddd???????ddddd")):
        fill += 0.02 * way
        values = {"mode": mode, "power": mode and way / 600, "fill": fill, "none": None}
        found |= {cycle.start_s: cycle for cycle in finder.add(START_S + 600 * at, values)}
    listed = [(c.mode, *((t - START_S) / 600 for t in c[1:3]), c.energy_j, c.unknown_s) for c in found.values()]
    assert listed == [("charging", 0, 17, 11, 1200), ("discharging", 18, 24, 6, 0), ("discharging", 31, 36, 5, 0)]
