import numpy as np
import pytest

from tests.evaluation.exchanger import measured
from tests.evaluation.exchanger.simulated import (
    EXPECTED,
    GEOMETRY,
    HUMIDITIES,
    alarms_of,
    given,
    handler,
    plant_text,
    soft_sensor,
)
from tests.support import nist
from tests.support.replay import DAY_S, HOUR_S, START_S, replay, replay_simulated, row
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import PlantError
from thermowatch.exchanger.groups import Groups, name_of
from thermowatch.exchanger.kind import KIND
from thermowatch.exchanger.regime import Onset
from thermowatch.online.balance import MAX_MISMATCH
from thermowatch.online.baseline import FOULED, MAX_UNEXPLAINED
from thermowatch.physics import moist_air
from thermowatch.sim.exchanger.coil import Inlet, rate

WET = {"air_in": 27, "air_in_rh": 60, "air_flow": 9000, "water_in": 6, "water_flow": 3.0, "pressure": 1013}
WET |= {"water_out": 11.5, "air_out": 12.5, "air_out_rh": 97}


def held(fields, text=None, minutes=20):
    """The last result of a coil that holds still."""
    rows = [row("exchanger", START_S + 60 * minute, fields) for minute in range(minutes)]
    return replay(text or plant_text(), rows)[-1]


def test_the_first_sample_gives_heat_rate_regime_and_condensate():
    values = held(WET, minutes=1).values
    assert values["heat_rate_watts"] == pytest.approx(3.0 * 4200 * 5.5, rel=0.005)
    assert values["regime"] == "wet"
    assert values["condensate_kg_per_second"] == pytest.approx(2.88 * (0.01342 - 0.00875), rel=0.02)


@pytest.mark.parametrize("idle", [{"water_flow": 0.01}, {"water_flow": -0.02}, {"air_flow": 10}, {"air_flow": 0}])
@pytest.mark.parametrize("learned_minutes", [0, 20])
def test_a_meter_that_reads_nearly_nothing_means_off(idle, learned_minutes):
    fields = [WET] * learned_minutes + [WET | idle]
    values = replay(plant_text(), [row("exchanger", START_S + 60 * i, f) for i, f in enumerate(fields)])[-1].values
    assert (values["regime"], values[EXPECTED], values["group"]) == ("off", 0, None)


def test_the_flow_that_counts_as_off_can_be_set():
    assert held(WET, plant_text(extra="water_off_kg_s = 3.5")).values["regime"] == "off"
    assert held(WET, plant_text(extra="air_off_kg_s = 3.5")).values["regime"] == "off"


def test_water_over_the_dew_point_is_dry_whatever_the_sensors_say():
    assert held(WET | {"water_in": 20, "water_out": 21, "air_out": 22, "air_out_rh": 40}).values["regime"] == "dry"


def test_with_no_humidity_the_heat_balance_tells_the_regime():
    text = plant_text(without=(*GEOMETRY, *HUMIDITIES))
    wet, dry = held(WET, text), held(WET | {"water_out": 9.4}, text)
    assert (wet.values["regime"], dry.values["regime"]) == ("wet", "dry")
    assert "humidity" in wet.unknown[EXPECTED]
    assert dry.values[EXPECTED] == pytest.approx(dry.values["heat_rate_watts"], rel=0.02)


def test_only_geometry_gives_an_expectation_with_no_outlets():
    outlets = ("signals.air_out", "signals.water_out")
    assert "not been learned" in held(WET, plant_text(without=(*GEOMETRY, *outlets))).unknown[EXPECTED]
    expected_w, true_w = np.array(
        [
            (result.values[EXPECTED], true["heat_rate_watts"])
            for result, true in replay_simulated(plant_text("1h", outlets), 20 * HOUR_S)
        ]
    ).T
    assert expected_w == pytest.approx(true_w, rel=0.2)


@pytest.mark.parametrize(
    ("without", "attributes"),
    [((), {}), (("signals.air_out",), {}), (("signals.water_out",), {"noise": 0}), (HUMIDITIES, {"heating": True})],
)
def test_it_goes_on_as_a_soft_sensor(without, attributes):
    with handler(**attributes):
        error_percent, right_regime = soft_sensor(plant_text("20m", (*GEOMETRY, *without)), 1, learn_days=1, days=3)
    assert error_percent < 3
    assert right_regime > 0.9


def test_a_quick_feed_is_learned_too():
    expected_w, true_w = np.array(
        [(r.values[EXPECTED], true["heat_rate_watts"]) for r, true in replay_simulated(plant_text("1s"), 1500)[-200:]]
    ).T
    assert expected_w.mean() == pytest.approx(true_w.mean(), rel=0.04)


def test_a_table_of_unrelated_points_is_learned():
    rng, rows = np.random.default_rng(0), []
    for hour in range(80):
        air_c, relative, air_kg_s, water_c, water_l_s = rng.uniform([22, 0.3, 1, 4, 0.5], [34, 0.7, 3, 10, 3])
        humidity = moist_air.humidity_ratio(air_c, 101_325, relative_humidity=relative)
        inlet = Inlet(air_c, humidity, air_kg_s, water_c, 4200 * water_l_s)
        fields = {"air_in": air_c, "air_in_rh": 100 * relative, "water_in": water_c, "water_flow": water_l_s}
        fields["air_flow"] = 3600 * air_kg_s / moist_air.dry_air_density_kg_m3(air_c, humidity, 101_325)
        fields["water_out"] = rate(inlet, 3000 * air_kg_s**0.7, 7000 * water_l_s**0.6, 6).water_c
        rows.append(row("exchanger", START_S + HOUR_S * hour, {name: float(value) for name, value in fields.items()}))
    for result in replay(plant_text("1h", (*GEOMETRY, "signals.air_out", "signals.pressure")), rows)[40:]:
        assert result.values[EXPECTED] == pytest.approx(result.values["heat_rate_watts"], rel=0.05)


def test_the_interval_holds_nine_in_ten_and_labels_give_the_form():
    pairs = replay_simulated(plant_text("10m"), 5 * DAY_S, seed=3)[144:]
    running = [result for result, true in pairs if true["regime"] != "off"]
    inside = [r.intervals[EXPECTED][0] < r.values["heat_rate_watts"] < r.intervals[EXPECTED][1] for r in running]
    assert 0.82 < np.mean(inside) < 0.98
    form, true_form = given(pairs, "condensation")
    assert len(form) > 100
    assert np.mean(form == true_form) > 0.85
    assert not alarms_of(pairs)


def test_with_no_labels_the_form_is_unknown():
    assert "site labels" in held(WET).unknown["condensation"]


def test_groups_follow_a_coil_and_keep_their_names():
    groups, wet, rng = Groups(), np.array([1, 0.6, 0.3, 0.7]), np.random.default_rng(0)
    names, before = [name_of(mean) for mean in groups.mixture.means], groups.mixture.distances2(wet[None]).min()
    for _ in range(500):
        groups.learn(wet + rng.normal(0, [0, 0.02, 0.02, 0.02]), 600)
    assert groups.mixture.distances2(wet[None]).min() < before
    assert [name_of(mean) for mean in groups.mixture.means] == names
    assert groups.assign(wet)[0] == "mixed_cooling"
    assert groups.assign(np.array([-1, -0.5, 0, 0.5]))[0] == "heating"


def test_without_learners_the_group_comes_from_thresholds():
    result = held(WET, plant_text(extra="learners = false"))
    assert result.values["group"] == "mixed_cooling"
    assert "thresholds" in result.unknown["group_probability_ratio"]
    assert result.values[EXPECTED] == pytest.approx(result.values["heat_rate_watts"], rel=0.03)


def test_the_alarms_limits_are_those_that_hold_back_learning():
    limits = {alarm.name: alarm.raise_at for alarm in KIND.alarms}
    assert [limits[name] for name in ("fouling", "off_baseline", "sides_disagree")] == [
        FOULED,
        MAX_UNEXPLAINED,
        MAX_MISMATCH,
    ]


def test_a_point_that_fits_no_group_says_so():
    assert held(WET | {"water_out": 26}).unknown["group"] == "this point fits no group"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (plant_text(extra="glycol_fraction = 0.3"), "needs fluid"),
        (plant_text(without=("signals.air_out_temperature",)), "needs `air_out_temperature`"),
    ],
)
def test_settings_that_cannot_work_are_refused(text, cause):
    with pytest.raises(PlantError, match=cause):
        parse_plant(text)


def test_nist_coil_learned_in_one_city_serves_in_the_other():
    _, unseen, _ = measured.nist_split(nist.days("Atlanta_Eff"), nist.days("Buffalo_Eff")[:4])
    assert unseen.error_percent() < 6
    assert unseen.balanced_accuracy() > 0.85


@pytest.mark.parametrize("coil", ["Cooler", "Reheater"])
def test_on_aachens_coils_the_blend_is_near_its_best_part(coil):
    _, unseen, model = measured.aachen_split(coil)
    assert unseen.error_percent() < min(1.1 * min(measured.part_errors(model, unseen)), 6)


def spells(text, *hours_and_fields):
    """The last result of some spells of steady running, with a row every quarter of an hour."""
    fields = [each for hours, each in hours_and_fields for _ in range(4 * hours)]
    return replay(text, [row("exchanger", START_S + 900 * i, each) for i, each in enumerate(fields)])[-1]


@pytest.mark.parametrize(("water_out", "taken"), [(11.5, True), (10.3, False)])
def test_the_baseline_takes_in_nothing_new_once_fouling_was_proven(water_out, taken):
    text = plant_text("15m", without=(*GEOMETRY, "signals.air_out"))
    part_load = WET | {"air_flow": 4000, "water_flow": 1.0, "water_out": 14.5}
    result = spells(
        text, (16, WET), (8, WET | {"water_out": water_out}), (12, WET), (2, part_load), (8, WET), (1, part_load)
    )
    low, high = result.intervals["capacity_ratio"]
    assert (high - low < 0.06) == taken


@pytest.mark.parametrize("learners", ["true", "false"])
@pytest.mark.parametrize("water_out", [6.2, 17])
def test_a_first_outlet_reading_that_is_wildly_wrong_is_outvoted(water_out, learners):
    text = plant_text("15m", (*GEOMETRY, "signals.air_out"), f"learners = {learners}")
    fields = [WET | {"water_out": water_out}, *[WET] * 4]
    values = replay(text, [row("exchanger", START_S + 900 * i, each) for i, each in enumerate(fields)])[-1].values
    assert values[EXPECTED] == pytest.approx(values["heat_rate_watts"], rel=0.03)


def test_a_coil_that_is_often_wet_is_not_expected_to_be_dry():
    text = plant_text("15m", without=(*GEOMETRY, *HUMIDITIES))
    dry, inlets = WET | {"water_out": 9.4}, WET | {"water_out": None, "air_out": None}
    assert spells(text, (8, dry), (2, inlets)).values[EXPECTED] > 0
    assert "often wet" in spells(text, (4, dry), (4, WET), (2, inlets)).unknown[EXPECTED]


def test_a_regime_that_the_outlets_have_contradicted_is_not_given():
    onset = Onset()
    assert (onset.tell(0.0), onset.tell(2e-3)) == ("dry", "wet")
    onset.learn(0.0, wet=True, seconds=10 * HOUR_S)
    assert (onset.tell(0.0), onset.tell(2e-3)) == (None, "wet")
