import numpy as np
import pytest

from pretrain import exchanger as pretrain
from tests.evaluation.exchanger.clustering import SURFACES, dry_group_is_whole, paper_runs, three_gaussians
from tests.evaluation.exchanger.simulated import EXPECTED, GEOMETRY, plant_text
from tests.support.replay import DAY_S, HOUR_S, START_S, row, simulated_rows
from thermowatch.contract import TrainingError
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.snapshots import collect_snapshots
from thermowatch.exchanger.condensation import find_split
from thermowatch.exchanger.groups import Groups, name_of
from thermowatch.exchanger.kind import KIND
from thermowatch.learning import mixture
from thermowatch.learning.state import pack, unpack


def snapshots(text, rows):
    return collect_snapshots(parse_plant(text), "exchanger", rows)


def trained_model(text, rows):
    asset = parse_plant(text).assets["exchanger"]
    training = KIND.train(asset.settings, asset.wiring, snapshots(text, rows))
    model = KIND.model(asset.settings, asset.wiring)
    model.adopt(unpack(pack(training.trained)))
    return model, training.report


def fit_runs(table):
    return KIND.runs.fit(None, None, table).report


@pytest.mark.parametrize("seed", range(3))
def test_mdl_finds_three_gaussians_and_the_dry_runs(seed):
    assert len(mixture.search(three_gaussians(seed)).best.weights) == 3
    assert dry_group_is_whole(seed)


def test_mdl_finds_one_gaussian():
    assert len(mixture.search(np.random.default_rng(0).normal(size=(327, 6))).best.weights) == 1


def test_a_table_of_runs_gives_the_papers_tables():
    curve, groups, agreement, networks = fit_runs(paper_runs(0))
    assert len(curve.rows) == 20
    assert "no two heat rates" in groups.note
    (dry_column,) = (at for at, name in enumerate(agreement.columns) if name.endswith("dry"))
    assert {row[0]: row[dry_column] for row in agreement.rows} == {"dry": "100%", "dropwise": "0%", "film": "0%"}
    accepted = {row[0]: int(row[dry_column + 1][:-1]) for row in networks.rows}
    assert accepted["dry"] == 100
    assert accepted["film"] < 20


def test_runs_with_no_labels_are_cross_validated():
    table = paper_runs(0)
    del table["surface"]
    table["reynolds"][0] = None
    _, groups, networks = fit_runs(table)
    assert "left out: 1" in groups.note
    shares = np.array([[int(cell[:-1]) for cell in row[3:]] for row in networks.rows])
    assert shares.diagonal().min() > 80
    assert shares[~np.eye(3, dtype=bool)].max() < 40


def test_runs_with_two_levels_of_heat_rate_are_read_as_two_forms():
    table = paper_runs(0)
    table["heat_rate_w"] = (table["heat_rate_w"] * np.where(np.array(SURFACES) == "film", 0.7, 1)).tolist()
    assert "reads the higher as dropwise" in fit_runs(table)[1].note


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [("reynolds", "high", "not a number"), ("reynolds", 0.0, "over 0"), ("air_in_dry_bulb_c", 300.0, "in °C")],
)
def test_a_bad_table_is_refused_with_the_cause(column, cell, cause):
    table = paper_runs(0)
    table[column][5] = cell
    with pytest.raises(TrainingError, match=cause):
        fit_runs(table)


def test_too_little_history_is_refused():
    with pytest.raises(TrainingError, match="steady spells"):
        trained_model(plant_text(), simulated_rows(plant_text(), HOUR_S)[0])


def test_a_trained_coil_is_known_from_its_first_sample():
    text = plant_text("20m")
    rows, truth = simulated_rows(text, 3.5 * DAY_S, seed=1)
    model, report = trained_model(text, rows[:216])
    assert report[0].rows[0][2] < 3
    assert [table.title for table in report if "observed label" in table.title]
    last = snapshots(text, rows[-1:])[0]
    values, true = model.step(last).values, truth["exchanger", last.time_s]
    assert values[EXPECTED] == pytest.approx(true["heat_rate_watts"], rel=0.04)
    assert values["group"] == "mixed_cooling"


def test_two_wet_levels_that_take_turns_give_the_form():
    text = plant_text("1h", (*GEOMETRY, "signals.air_out", "signals.observed", "signals.pressure"))
    rng, rows, forms = np.random.default_rng(0), [], ["dropwise" if hour // 6 % 2 else "film" for hour in range(120)]
    for hour, form in enumerate(forms):
        fields = {"air_in": 27, "air_in_rh": 70, "air_flow": 9000, "water_in": 6, "water_flow": 3.0}
        fields["water_out"] = (12 if form == "dropwise" else 11.3) + rng.normal(0, 0.03)
        rows.append(row("exchanger", START_S + hour * HOUR_S, fields))
    model, _ = trained_model(text, rows[:96])
    assert [model.step(snapshot).values["condensation"] for snapshot in snapshots(text, rows[96:])] == forms[96:]


def test_a_fall_for_good_is_no_second_form():
    assert find_split(np.repeat([0.0, -0.1], 50) + np.random.default_rng(0).normal(0, 0.005, 100)) is None


def test_a_mixture_built_from_other_points_names_groups_about_as_well_as_thresholds():
    rng = np.random.default_rng(1)
    groups, trials = Groups(pretrain.fit(rng, 800)), [pretrain.draw(rng) for _ in range(600)]
    right = np.mean([(groups.assign(place) or [None])[0] == true for place, true in trials])
    assert right > np.mean([name_of(place) == true for place, true in trials]) - 0.02
