import numpy as np
import pytest

from tests.support.replay import DAY_S
from tests.tower.plants import WATER_SIDE, accuracy, example, rows_of, simulated
from tests.tower.theory import REFERENCE, ROW
from thermowatch.contract import TrainingError
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.snapshots import collect_snapshots
from thermowatch.learning.network import fit_wide_network
from thermowatch.learning.state import pack, unpack
from thermowatch.physics import plume
from thermowatch.tower.draft import Draft
from thermowatch.tower.entrainment import calibrate, dds
from thermowatch.tower.network import Networks
from thermowatch.tower.plume import Entrainment, conditions
from thermowatch.tower.point import Case, OperatingPoint


def train(text, moments):
    plant = parse_plant(text)
    asset = plant.assets["tower"]
    return asset.kind.train(asset.settings, asset.wiring, collect_snapshots(plant, "tower", rows_of(moments)))


def served(text, moments, trained=None):
    engine = Engine(parse_plant(text))
    if trained:
        engine.monitors["tower"].model.adopt(unpack(pack(trained)))
    return list(zip(engine.run(rows_of(moments)), (truth for *_, truth in moments), strict=True))


def test_dds_finds_a_minimum_and_keeps_its_bounds():
    low, high, aim = np.zeros(3), np.ones(3), np.array([0.3, 0.8, 1.5])
    best = dds(lambda x: float(np.sum((x - aim) ** 2)), low, low, high, 400, np.random.default_rng(0))
    assert best == pytest.approx([0.3, 0.8, 1.0], abs=0.03) and best[2] <= 1


def test_all_three_searches_find_the_coefficients_that_made_the_plumes():
    true, cases = Entrainment(0.11, 0.5), []
    for wind_m_s in (0.6, 1.0, 2.0, 4.0, 7.0, 0.8, 3.0):
        point = OperatingPoint(ROW, REFERENCE._replace(dew_point_c=4.0, wind_m_s=wind_m_s), Draft((True,) * 12))
        cases.append(Case(point, plume.size(35.0, **conditions(point, true)).volume_m3, point.air_watts(35.0)))
    chosen, table = calibrate(cases)
    default, *searches = (row[3] for row in table.rows)
    assert chosen == pytest.approx(true, rel=0.02)
    assert len(searches) == 3 and max(searches) < default / 4


def test_a_sites_network_survives_saving_and_ignores_what_never_varied():
    x = np.column_stack([np.linspace(0, 1, 200), np.ones(200)])
    networks = Networks()
    networks.restore(unpack(pack(Networks({"air": fit_wide_network(x, x[:, 0] ** 2, 10).arrays()}).state())))
    assert networks.log_factor("air", [0.5, 1.0]) == pytest.approx(0.25, abs=0.05)
    assert networks.log_factor("air", [0.5, 9.0]) == networks.log_factor("air", [0.5, 1.0])
    assert networks.log_factor("air", [7.0, 1.0]) == networks.log_factor("air", [1.0, 1.0])


def test_a_trained_tower_is_better_from_its_first_result():
    labelled, unlabelled = example("1h", WATER_SIDE), example("1h", (*WATER_SIDE, "metered_power"))
    moments = simulated(labelled, 4 * DAY_S, seed=2)
    training = train(labelled, moments[:48])
    assert [len(table.rows) for table in training.report] == [4, 5, 5, 5]
    before, after = (accuracy(served(unlabelled, moments[48:], trained))[1] for trained in (None, training.trained))
    assert after < before / 2


def test_water_temperatures_alone_train_the_characteristic_and_leave_the_baseline():
    text = example("1h", ("plume_volume", "exhaust_temperature", "metered_power"))
    moments = simulated(text, 3 * DAY_S)
    training = train(text, moments[:60])
    result, truth = served(text, moments[60:], training.trained)[0]
    assert result.values["expected_water_out_celsius"] == pytest.approx(truth["expected_water_out_celsius"], abs=0.7)
    assert "being gathered" in result.unknown["capability_ratio"]


def test_a_history_with_nothing_to_learn_from_is_refused():
    text = example("1h", (*WATER_SIDE, "metered_power"))
    with pytest.raises(TrainingError, match="metered_power"):
        train(text, simulated(text, 2 * DAY_S))
