import math

import numpy as np
import pytest

from tests.evaluation.spouted_bed import COEFFICIENT, PLANT, after_60_labels
from tests.support.replay import DAY_S, START_S, replay, replay_simulated, row, simulated_rows
from thermowatch.contract import TrainingError
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.snapshots import collect_snapshots
from thermowatch.learning.state import pack, unpack
from thermowatch.physics.gas import dry_air
from thermowatch.physics.nusselt import reynolds
from thermowatch.spouted_bed.kind import KIND, PRINTED

ASSET = parse_plant(PLANT).assets["spouted_bed"]


def rows(*points):
    names = ("gas_velocity", "gas_temperature", "probe_coefficient")
    return [
        row("spouted_bed", START_S + 600 * i, dict(zip(names, point, strict=False))) for i, point in enumerate(points)
    ]


@pytest.mark.parametrize(
    ("kelvin", "coolprop"),
    [(300, (1.17700, 1.85373e-5, 0.0263845, 0.70706)), (773.15, (0.456395, 3.65305e-5, 0.0557953, 0.71524))],
)
def test_air_matches_coolprop(kelvin, coolprop):
    assert dry_air(kelvin - 273.15) == pytest.approx(coolprop, rel=0.007)


def test_each_correlation_matches_a_value_worked_out_with_bc():
    # The example bed at 5 m/s and 300 K, with CoolProp's air: Re 244.45, Pr 0.70706, Ar 7,573.
    (result,) = replay(PLANT, rows((5, 26.85)))
    assert result.values["archimedes_number"] == pytest.approx(7572.6, rel=0.003)
    assert [result.values[name] for name in PRINTED] == pytest.approx([0.48898, 4.7321, 2.2070], rel=0.003)


def test_equation_6_is_equation_5_with_the_learned_constant():
    first, second = replay(PLANT, rows((5, 26.85, 200), (10, 26.85)))
    assert first.unknown == dict.fromkeys([COEFFICIENT, "nusselt", "nusselt_saldarriaga"], "not calibrated")
    assert second.values["nusselt_saldarriaga"] == pytest.approx(200 * 0.00077 / 0.0263845 * 2**0.516, rel=0.002)
    assert second.values[COEFFICIENT] == pytest.approx(200 * 2**0.516, rel=0.002)


def test_a_sieve_analysis_gives_the_reciprocal_mean():
    sieve = "sieve = [{ diameter_m = 0.0005, mass_fraction = 25 }, { diameter_m = 0.001, mass_fraction = 75 }]"
    bed = parse_plant(PLANT.replace("particle_diameter_m = 0.00077", sieve)).assets["spouted_bed"].settings
    assert bed.mean_diameter_m == pytest.approx(0.0008)


def test_a_bed_that_is_not_spouting_gives_no_number_and_learns_nothing():
    still, spouting = replay(PLANT, rows((2, 100, 20), (5, 100)))
    assert (still.status, still.values["regime"], still.unknown["nusselt"]) == ("ok", "not_spouting", "not spouting")
    assert spouting.unknown["nusselt"] == "not calibrated"


def test_gas_at_85_degrees_is_no_error_code():
    assert [result.status for result in replay(PLANT, rows((5, 70), (5, 85)))] == ["ok", "ok"]


def test_on_the_axis_nothing_is_infinite():
    _, result = replay(PLANT.replace("probe_radius_m = 0.03", "probe_radius_m = 0"), rows((5, 100, 200), (5, 100)))
    assert result.values[COEFFICIENT] == pytest.approx(200, rel=0.001)
    assert set(result.unknown) == {"nusselt_kmiec_kucharski", "nusselt_saldarriaga"}


def test_a_late_label_is_learned_at_the_operating_point_of_its_own_time():
    records = rows((5, 100), (10, 300), (10, 300), (5, 100))
    records.insert(3, row("spouted_bed", START_S, {"probe_coefficient": 200}))
    assert replay(PLANT, records)[-1].values[COEFFICIENT] == pytest.approx(200, rel=0.001)


def test_one_wild_label_is_not_believed():
    results = replay(PLANT, rows(*[(5, 100, 200)] * 10, (5, 100, 2000), (5, 100)))
    assert results[-1].values[COEFFICIENT] == pytest.approx(200, rel=0.01)


@pytest.mark.parametrize("factor", [1e-3, 0.1, 0.5, 3, 100])
def test_a_wrong_first_label_is_outvoted_by_the_next_two(factor):
    history, truth = simulated_rows(PLANT, DAY_S)
    labelled = [at for at, record in enumerate(history) if len(record.readings) == 3]
    first = history[labelled[0]]
    fields = {field: value * (factor if field == "probe_coefficient" else 1) for field, _, value, _ in first.readings}
    history[labelled[0]] = row(first.source, first.time_s, fields)
    results = replay(PLANT, history)
    errors = [
        r.values[COEFFICIENT] / truth["spouted_bed", r.time_s][COEFFICIENT] - 1 for r in results[labelled[2] + 1 :]
    ]
    assert np.abs(errors).max() < 0.25 and np.abs(errors).mean() < 0.03
    assert "contradict" in results[labelled[2]].unknown[COEFFICIENT]
    assert (results[labelled[1]].values[COEFFICIENT] is None) == (factor in (1e-3, 100))


@pytest.mark.parametrize("seed", range(3))
def test_sixty_labels_give_the_coefficient_within_5_percent(seed):
    (corrected, _), (constant, _) = after_60_labels(seed), after_60_labels(seed, learners=False)
    assert np.percentile(corrected, 95) < 0.05
    assert corrected.mean() < constant.mean()


def test_the_coefficient_follows_a_bed_that_changes():
    run = replay_simulated(PLANT, 10 * DAY_S, faults=["spouted_bed:coated_probe,start=8d"])
    errors = [abs(result.values[COEFFICIENT] / truth[COEFFICIENT] - 1) for result, truth in run[-144:]]
    assert np.mean(errors) < 0.03


def test_a_healthy_month_raises_no_alarm():
    assert not any(result.alarms for result, _ in replay_simulated(PLANT, 30 * DAY_S))


def adopted(training):
    engine = Engine(parse_plant(PLANT))
    engine.monitors["spouted_bed"].model.adopt(unpack(pack(training.trained)))
    return engine


def test_training_on_a_history_calibrates_from_the_first_result():
    history, truth = simulated_rows(PLANT, 2 * DAY_S)
    snapshots = collect_snapshots(parse_plant(PLANT), "spouted_bed", history)
    (result,) = adopted(KIND.train(ASSET.settings, ASSET.wiring, snapshots)).run(history[-1:])
    assert result.values[COEFFICIENT] == pytest.approx(truth["spouted_bed", result.time_s][COEFFICIENT], rel=0.04)


def test_on_runs_of_many_geometries_the_network_beats_the_correlations():
    def law(velocity_m_s, height_m, radius_m):
        return 20 * reynolds(velocity_m_s, 0.00077, 100) ** 0.4 * (1 + height_m) * math.exp(-8 * radius_m)

    rng = np.random.default_rng(0)
    points = rng.uniform([3, 0.05, 0], [8, 0.2, 0.1], (120, 3))
    columns = dict(zip(("gas_velocity_m_s", "probe_height_m", "probe_radius_m"), points.T.tolist(), strict=True))
    columns["gas_temperature_c"] = [100.0] * 120
    columns["coefficient_w_m2_k"] = [law(*point) * rng.normal(1, 0.03) for point in points]
    training = KIND.runs.fit(ASSET.settings, ASSET.wiring, columns)
    search, comparison = training.report
    errors = {method: mean_percent for method, _, mean_percent, _ in comparison.rows}
    assert [size for size, _ in search.rows] == list(range(3, 21))
    assert errors["Network 9-5-1"] < 5 < errors["Equation 6, k fitted"]
    inside, outside = adopted(training).run(rows((5, 100), (5, 600)))
    assert inside.values[COEFFICIENT] == pytest.approx(law(5, 0.15, 0.03), rel=0.04)
    assert outside.unknown[COEFFICIENT] == "not calibrated at this operating point"


def test_a_bad_run_is_named():
    columns = {"gas_velocity_m_s": [5.0, "n/a"], "gas_temperature_c": [20.0] * 2, "coefficient_w_m2_k": [90.0] * 2}
    with pytest.raises(TrainingError, match="run 2: gas_velocity_m_s"):
        KIND.runs.fit(ASSET.settings, ASSET.wiring, columns)
