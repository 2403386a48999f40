from functools import cache

import numpy as np
import pytest

from tests.support.replay import DAY_S, HOUR_S, START_S, replay, row
from tests.tower.plants import (
    GEOMETRY,
    METER,
    WATER_SIDE,
    accuracy,
    example,
    kloppers,
    plant,
    r_squared,
    run,
    simulated,
    table,
)
from tests.tower.theory import REFERENCE_M3, REFERENCE_W
from thermowatch.engine.records import Row
from thermowatch.formats.base import reading

UNITS = {"pressure": "hPa", "wind_speed": "m/s", "plume_volume": "m3", "water_flow": "kg/s", "metered_power": "MW"}
WEATHER = {"dry_bulb": 10.0, "dew_point": 6.0, "pressure": 1020.0, "wind_speed": 2.0, "wind_direction": 90.0}
FANS = WEATHER | {"fans_on": 12.0}
AIR = FANS | {"exhaust_temperature": 35.0}
WATER = {"water_in_temperature": 40.0, "water_out_temperature": 28.0, "water_flow": 12_000.0}
STOPPED = WATER | {"water_flow": 0.0, "fans_on": 0.0}
WATER_W = 12_000 * 4178 * 12
PAPER = ("fan_speed", *WATER_SIDE)


def wired(fields, settings=GEOMETRY, period="1m"):
    return plant(settings, period, **{name: UNITS.get(name) for name in fields})


def once(fields, settings=GEOMETRY):
    return table(wired(fields, settings), [fields])[0]


@cache
def paper_days():
    return simulated(example("30m", PAPER), 16 * DAY_S, seed=2)


def test_the_water_side_needs_no_geometry():
    result = once(WEATHER | WATER, "")
    assert result.values["power_watts"] == pytest.approx(WATER_W, rel=1e-3)
    assert result.values["power_sources"] == "water side"
    assert result.values["range_kelvin"] == 12
    assert result.values["approach_kelvin"] == pytest.approx(28 - 8.0, abs=0.1)
    assert 0.65 < result.values["evaporation_kg_per_second"] * 2.43e6 / WATER_W < 0.85


def test_the_air_side_and_the_plume_agree_on_the_reference_case():
    result = once(AIR | {"plume_volume": REFERENCE_M3})
    for name in ("power_watts", "power_from_air_watts", "power_from_plume_watts"):
        assert result.values[name] == pytest.approx(REFERENCE_W, rel=0.1)
    assert result.values["power_sources"] == "air side, plume"
    assert result.values["expected_plume_volume_cubic_meters"] == pytest.approx(REFERENCE_M3, rel=0.15)


def test_the_plume_to_expect_can_come_from_the_water_side():
    volume_m3 = once(FANS | WATER).values["expected_plume_volume_cubic_meters"]
    assert once(FANS | {"plume_volume": volume_m3}).values["power_from_plume_watts"] == pytest.approx(WATER_W, rel=0.01)


def test_an_observer_with_less_to_go_on_gets_a_wider_interval():
    def width(fields):
        low, high = once(fields).intervals["power_watts"]
        assert low < REFERENCE_W * 0.97 < high
        return high / low

    plume = {"plume_volume": REFERENCE_M3}
    assert width({"dry_bulb": 10.0, "dew_point": 6.0} | plume) > width(FANS | plume) > width(AIR) > width(AIR | WATER)


@pytest.mark.parametrize(
    ("fields", "settings", "name", "reason"),
    [
        (AIR, "", "power_from_air_watts", "needs air_flow, or cells"),
        (AIR | {"fans_on": 0.0}, GEOMETRY, "power_from_air_watts", "no fan is running"),
        (AIR | {"fans_on": 13.0}, GEOMETRY, "power_from_air_watts", "fans_on is bad"),
        (AIR | {"exhaust_temperature": 0.0}, GEOMETRY, "power_watts", "colder than the wet bulb"),
        (AIR | STOPPED, GEOMETRY, "power_from_air_watts", "no water is flowing"),
        (FANS | {"plume_volume": 0.0}, GEOMETRY, "power_watts", "no visible plume"),
        (FANS | {"plume_volume": 4e5, "dew_point": 9.6}, GEOMETRY, "power_from_plume_watts", "near saturation"),
        (FANS | {"plume_volume": 4e5}, "cells = 12\nfan_diameter_m = 9", "power_from_plume_watts", "cell_pitch_m"),
        (WEATHER | WATER | {"water_in_temperature": 20.0}, "", "power_watts", "leaves warmer"),
    ],
)
def test_it_says_why_a_power_is_unknown(fields, settings, name, reason):
    assert reason in once(fields, settings).unknown[name]


def test_a_stopped_tower_rejects_nothing():
    assert once(AIR | STOPPED).values["power_watts"] == 0


def test_impossibly_cold_water_gives_way_to_the_air_side():
    result = once(AIR | WATER | {"water_out_temperature": 3.0})
    assert result.values["power_sources"] == "air side"
    assert result.values["power_watts"] == pytest.approx(WATER_W, rel=0.1)


def test_the_interval_spans_two_sides_that_cannot_both_be_right():
    results = table(wired(AIR | WATER), [AIR | WATER] * 60 + [AIR | WATER | {"water_flow": 8000.0}])
    low, high = results[-1].intervals["power_watts"]
    assert low < WATER_W * 2 / 3 and high > 0.95 * WATER_W


def test_a_plume_ages_and_then_goes_and_its_silence_is_no_fault():
    seen = FANS | {"plume_volume": REFERENCE_M3}
    results = table(wired(seen), [seen, *[FANS | {"dew_point": 2.0}] * 70])
    first, later = results[0], results[45]
    assert later.values["power_from_plume_watts"] == first.values["power_from_plume_watts"]
    assert later.intervals["power_from_plume_watts"][1] > first.intervals["power_from_plume_watts"][1]
    assert "no recent" in results[60].unknown["power_from_plume_watts"]
    assert not any(result.bad_signals for result in results)


def test_a_plume_does_not_outlast_a_large_change_of_fans():
    seen = FANS | {"plume_volume": REFERENCE_M3}
    assert "fans have changed" in table(wired(seen), [seen, FANS | {"fans_on": 3.0}])[1].unknown["power_watts"]


def test_a_late_plume_meets_the_weather_of_its_own_time():
    seen = FANS | {"plume_volume": REFERENCE_M3}
    rows = [row("tower", START_S + 60 * at, FANS | {"dew_point": 2.0 if at else 6.0}) for at in range(20)]
    rows.insert(15, Row("tower", START_S + 890, [reading("plume_volume", START_S, REFERENCE_M3)]))
    assert replay(wired(seen), rows)[-1].values["power_from_plume_watts"] == once(seen).values["power_from_plume_watts"]


def test_one_lost_fan_signal_only_widens_the_interval():
    text = plant(GEOMETRY, dry_bulb=None, dew_point=None, exhaust_temperature=None, fans=list("abcdefghijkl"))
    fields = AIR | dict.fromkeys("abcdefghijkl", 1.0)
    whole, short = (table(text, [each])[0] for each in (fields, fields | {"c": None}))
    assert short.values["power_from_air_watts"] == whole.values["power_from_air_watts"]
    assert short.intervals["power_from_air_watts"][0] < whole.intervals["power_from_air_watts"][0]


def test_a_label_is_learned_afterwards_and_never_copied():
    labelled = AIR | {"metered_power": 700.0}
    results = table(wired(labelled, period="10m"), [labelled] * 30, 600)
    assert results[0].values["power_watts"] == table(wired(AIR, period="10m"), [AIR])[0].values["power_watts"]
    assert results[-1].values["power_watts"] == pytest.approx(700e6, rel=0.01)
    assert results[-1].values["power_from_air_watts"] == results[0].values["power_from_air_watts"]
    assert once(FANS | {"metered_power": 700.0}).values["power_watts"] is None


def test_one_wild_label_does_no_harm():
    labelled = AIR | {"metered_power": 600.0}
    records = [*[labelled] * 5, AIR | {"metered_power": 6.0}, AIR | {"metered_power": 0.0}, AIR]
    assert table(wired(labelled, period="10m"), records, 600)[-1].values["power_watts"] == pytest.approx(6e8, rel=0.01)


@pytest.mark.parametrize("fields", [AIR, AIR | WATER])
@pytest.mark.parametrize("first_mw", [0.65, 65_000.0])
def test_a_wild_first_label_does_no_harm(fields, first_mw):
    labelled = fields | {"metered_power": 620.0}
    results = table(wired(labelled, period="10m"), [fields | {"metered_power": first_mw}] + [labelled] * 12, 600)
    assert all(result.values["power_watts"] == pytest.approx(6.2e8, rel=0.06) for result in results)
    assert results[-1].values["power_watts"] == pytest.approx(6.2e8, rel=0.015)


def test_with_learners_off_labels_move_the_interval_and_not_the_power():
    labelled = AIR | {"metered_power": 800.0}
    first, *_, last = table(wired(labelled, f"{GEOMETRY}\nlearners = false", "10m"), [labelled] * 30, 600)
    assert last.values["power_watts"] == pytest.approx(last.values["power_from_air_watts"])
    assert first.intervals["power_watts"][1] < 790e6 < last.intervals["power_watts"][1]
    assert "learners" in last.unknown["power_from_network_watts"]


def test_late_labels_teach_the_papers_inputs_to_fit_with_honest_intervals():
    pairs = run(example("30m", PAPER), paper_days(), 3 * HOUR_S)[295:]
    r2, error, held = accuracy(pairs)
    assert r2 > 0.95 and 0.85 <= held <= 0.95
    assert error < accuracy(pairs, "power_from_air_watts")[1] / 2


def test_labels_improve_on_the_plume_alone():
    pairs = run(example("30m", (*PAPER, "exhaust_temperature")), paper_days())[295:]
    _, error, held = accuracy(pairs)
    assert error < 0.7 * accuracy(pairs, "power_from_plume_watts")[1] and 0.85 <= held <= 0.95


def test_without_labels_the_sites_other_plumes_improve_on_each_one():
    pairs = run(example("30m", (*PAPER, "exhaust_temperature", "metered_power")), paper_days()[:288])[96:]
    _, error, held = accuracy(pairs)
    assert error < 0.8 * accuracy(pairs, "power_from_plume_watts")[1] and held >= 0.85


def test_the_usual_load_does_not_hide_a_clear_plume_of_another():
    usual, small = ({"plume_volume": REFERENCE_M3 * share, "dew_point": 2.0} for share in (0.2, 0.01))
    last = table(wired(FANS | usual, period="1h"), [FANS | usual] * 30 + [FANS | small], HOUR_S)[-1]
    low, high = last.intervals["power_watts"]
    assert low < last.values["power_from_plume_watts"] < high


def test_the_water_side_teaches_the_network_which_then_outlives_it():
    text = example("30m", ("metered_power", "plume_volume"))
    pairs = run(text, simulated(text, 4 * DAY_S, seed=2, faults=["dead,field=water_flow,start=3d"]))[-40:]
    assert {result.values["power_sources"] for result, _ in pairs} == {"air side"}
    assert accuracy(pairs)[1] < accuracy(pairs, "power_from_air_watts")[1] / 2


def test_a_table_of_separate_points_teaches_with_every_row():
    """Rows one minute apart, which in a plant would be one sample's worth."""
    chosen = [paper_days()[at] for at in np.random.default_rng(0).permutation(len(paper_days()))[:60]]
    moments = [(START_S + 60 * at, fields, truth) for at, (_, fields, truth) in enumerate(chosen) if METER in fields]
    pairs = run(example("1m", PAPER), moments)[30:]
    assert accuracy(pairs)[1] < 0.03


def test_kloppers_air_side():
    values = [result.values for _, result in kloppers()]
    air_w, water_w = (np.array([each[f"power_from_{side}_watts"] for each in values]) for side in ("air", "water"))
    assert len(values) == 126 and r_squared(air_w, water_w) >= 0.95


@pytest.mark.parametrize("error_k", [-3, 3])
def test_a_wrong_water_thermometer_is_not_learned_by_the_air_side(error_k):
    water = WATER | {"water_out_temperature": 28.0 + error_k}
    text = plant(GEOMETRY, "1h", **{name: UNITS.get(name) for name in AIR | WATER})
    results = table(text, 48 * [AIR | WATER] + 168 * [AIR | water], HOUR_S)
    assert not any(result.alarms for result in results[:48])
    for result in results[60:]:
        low, high = result.intervals["power_watts"]
        assert low < WATER_W < high and "sides_parted" in [alarm["name"] for alarm in result.alarms]
    assert results[-1].values["power_from_network_watts"] == pytest.approx(WATER_W, rel=0.04)
