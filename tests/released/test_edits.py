"""An edit of the plant file costs only what it outdates, whether this release saved the state or 0.1.0 did."""

import re
import shutil

import pytest

from tests.cli.calling import call, squeezed
from tests.released.opening import END, HEALTH, PLANT, PUBLISHED, carry_on, edited, raised, started, unpack_into
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import PlantError

T01, T02 = '{ field = "T01", height_m = 0.5 }', '{ field = "T02", height_m = 1.5 }'
HARMLESS = [
    ("face_area_m2 = 2.4", "face_area_m2 = 2.5"),
    ("rows = 6", "rows = 8\nglycol_fraction = 0.0"),
    (f"{T01}, {T02}", f"{T02}, {T01}"),
    ('stores = "cold"', "cutoff = 0.1"),
    ('{ field = "mast_wind", unit = "m/s" }, ', ""),
    ('"mast_wind_from", ', ""),
    ("cells = 12", "elevation_m = 300"),
    ("particle_diameter_m = 0.00077", "sieve = [{ diameter_m = 0.00077, mass_fraction = 3 }]"),
]
CORRECTIONS = [
    ("diameter_m = 20.0", "diameter_m = 20.4"),
    ("warm_c = 13.0", "warm_c = 13.2"),
    ('{ field = "T13", height_m = 12.5 }, ', ""),
    ("height_m = 6.5", "height_m = 6.55"),
    ("fan_diameter_m = 10.06", "fan_diameter_m = 11.5"),
    ("row_azimuth_deg = 30", "row_azimuth_deg = 60\ndraft_height_m = 6"),
    ('"airport_wind", unit = "knot"', '"airport_wind", unit = "mph"'),
]
RENAMED = ("[assets.exchanger]", "[assets.ahu]")
INHERITING = ('kind = "exchanger"', 'kind = "exchanger"\nrenamed_from = "exchanger"')


@pytest.fixture(scope="module", params=["as 0.1.0 left it", "saved again"])
def stored(request, tmp_path_factory):
    folder = unpack_into(tmp_path_factory.mktemp("stored")).parent
    if request.param == "saved again":
        with started(folder):
            pass
    return folder


@pytest.fixture
def folder(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / "copy")


def assert_health_is_kept(results, names=None):
    for kind, value in HEALTH.items():
        then, now = PUBLISHED[kind, END], results[(names or {}).get(kind, kind), END]
        assert raised(now) == raised(then)
        assert now["values"][value] == pytest.approx(then["values"][value], rel=0.05)


def test_harmless_edits_set_nothing_aside(folder):
    with started(folder, edited(*HARMLESS)) as durable:
        assert durable.store.set_aside_times_s() == {}
        assert_health_is_kept(carry_on(durable.engine))


def test_corrected_sizes_keep_the_baselines(folder, caplog):
    with started(folder, edited(*CORRECTIONS)) as durable:
        assert_health_is_kept(carry_on(durable.engine))
    assert "the calibration of power of tower is set aside" in caplog.text and "the baseline of" not in caplog.text


@pytest.mark.parametrize(
    ("kind", "edit", "cause"),
    [
        ("exchanger", ('fluid = "water"', 'fluid = "ethylene_glycol"'), "fluid, glycol_fraction changed"),
        ("exchanger", ('unit = "L/s"', 'unit = "L/s", scale = 1.2'), "the unit or scale of water_flow changed"),
        ("tank", ('stores = "cold"', "cutoff = 0.2"), "cutoff changed"),
        ("tower", ('signals.water_flow = { field = "water_flow", unit = "m3/h" }', ""), "its signals changed"),
    ],
)
def test_a_baseline_that_has_to_go_says_so_and_comes_back_with_the_old_plant_file(folder, kind, edit, cause):
    with started(folder, edited(edit)):
        pass
    with started(folder, edited(edit)) as durable:
        result = carry_on(durable.engine, kind)[kind, "2026-07-06T11:00:00Z"]
    assert cause in result["unknown"][HEALTH[kind]]
    assert raised(result).keys() == {*raised(PUBLISHED[kind, END]), "baseline_lost"}
    assert cause in result["alarms"][-1]["message"]
    with started(folder) as durable:
        monitor = durable.engine.monitors[kind]
        assert monitor.model.has_baseline and not monitor.baseline_lost


def test_heights_that_were_given_in_feet_cost_a_tank_its_baseline(folder):
    tank, rest = PLANT.split("[sources.exchanger]")
    in_metres = re.sub(r"height_m = ([\d.]+)", lambda given: f"height_m = {float(given[1]) * 0.3048}", tank)
    with started(folder, f"{in_metres}[sources.exchanger]{rest}") as durable:
        assert durable.engine.monitors["tank"].baseline_lost == "the probes' spacing changed"


@pytest.mark.parametrize("at_once", [True, False])
def test_a_renamed_asset_is_named_and_can_take_over_its_learning(folder, caplog, at_once):
    if not at_once:
        with started(folder, edited(RENAMED)):
            assert 'renamed_from = "exchanger"' in caplog.text and "WARNING" in caplog.text
    caplog.clear()
    with started(folder, edited(RENAMED, INHERITING)) as durable:
        assert_health_is_kept(carry_on(durable.engine), {"exchanger": "ahu"})
        durable.engine.monitors["ahu"].reset_baseline()
    for text in (edited(RENAMED, INHERITING), edited(RENAMED)):
        with started(folder, text) as durable:
            assert not durable.engine.monitors["ahu"].model.has_baseline  # it took over only once
    assert not caplog.text


def test_a_former_name_belongs_to_one_asset():
    copy = '[assets.copy]\nlike = "ahu"\n'
    assert parse_plant(edited(RENAMED, INHERITING) + copy).assets["copy"].renamed_from is None
    for name, cause in [("exchanger", "another asset too"), ("tank", "still an asset")]:
        with pytest.raises(PlantError, match=cause):
            parse_plant(f'{edited(RENAMED, INHERITING)}{copy}renamed_from = "{name}"')


def test_an_import_takes_the_parts_that_fit_and_names_the_others(tmp_path, capsys):
    path = unpack_into(tmp_path)
    path.write_text(edited(("sphericity = 0.8", "sphericity = 0.7"), RENAMED, INHERITING), encoding="utf-8")
    assert call("state", "import", path, tmp_path / "learned.export") == 0
    assert "spouted_bed keeps its own calibration, as sphericity changed. Imported 4 assets." in squeezed(capsys)
    path.write_text(edited(('unit = "W/(m^2*K)"', 'unit = "kW/(m^2*K)"')), encoding="utf-8")
    assert call("state", "import", path, tmp_path / "learned.export") == 2
    assert "nothing was imported" in squeezed(capsys)


def test_an_asset_that_takes_over_late_keeps_its_own_total(folder):
    """Prometheus would take a leap to the former total for energy that was used that day."""
    with started(folder) as durable:
        durable.engine.monitors["exchanger"].energy.totals_j["heat_joules_total"] = 1e12
        durable.checkpoint()
    with started(folder, edited(RENAMED)) as durable:
        durable.engine.monitors["ahu"].energy.totals_j["heat_joules_total"] = 5.0
        durable.checkpoint()
    with started(folder, edited(RENAMED, INHERITING)) as durable:
        assert durable.engine.monitors["ahu"].energy.totals_j == {"heat_joules_total": 5.0}
