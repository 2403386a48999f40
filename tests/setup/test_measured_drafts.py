"""Measured exports and the demo's broker each give a file that replays with no edit beyond what it asks for."""

import dataclasses
import threading

import pytest

from tests.setup.drafting import asked, draft, filled, is_marked, known_share, replayed, wiring
from tests.support.replay import START_S, measured
from thermowatch.cli.demo import ASSETS
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import PlantError
from thermowatch.files.recording import write_recording
from thermowatch.sim import player
from thermowatch.sim.broker import embedded_broker
from thermowatch.sim.plant import simulate


def part(folder, name, first, count):
    header, *rows = measured(name).read_text().splitlines(keepends=True)
    (path := folder / "part.csv").write_text("".join([header, *rows[first : first + count]]))
    return path


def test_the_campus_tank(tmp_path):
    text = draft(tmp_path, measured(name := "tank/campus-9-days.csv"))
    assert asked(text) == {"height_m", "diameter_m", "unit"}
    with pytest.raises(PlantError, match=r"probes\[each\].height_m: m over the floor\n.*flow.unit: its unit"):
        parse_plant(text)
    text = filled(text, {"flow": "L/s"}, height_m=8.4352)
    pipes = {"warm_pipe_temperature": "warm_pipe", "cold_pipe_temperature": "cold_pipe"}
    assert wiring(text) == {"probes": [f"T{n:02}" for n in range(1, 17)], "flow": "discharge_flow", **pipes}
    (results,) = replayed(text, part(tmp_path, name, 0, 24)).values()
    assert {(result.status, result.values["mode"]) for result in results[3:]} == {("ok", "charging")}


def test_a_water_heater(tmp_path):
    text = draft(tmp_path, measured(name := "tank/heaters/re2hp50-day.csv"))
    assert asked(text) == {"height_m", "diameter_m", "unit"} and is_marked(text, "cold_c")
    text = filled(text, {"draw": "gpm"}, height_m=1.069, diameter_m=0.45)
    probes = [f"T{n}" for n in range(1, 7)]
    assert wiring(text) == {"probes": probes, "discharge_flow": "draw", "ambient_temperature": "ambient"}
    (results,) = replayed(text, part(tmp_path, name, 0, 30)).values()
    assert results[2].values["mode"] == "discharging" and results[-1].time_s - results[0].time_s == 29 * 60


def test_nists_two_coils(tmp_path):
    text = draft(tmp_path, measured(name := "exchanger/nist/Atlanta_Eff_Default.csv"))
    assert asked(text) == {"start", "timezone", "unit"} and 'each = ["1", "2"]' in text
    assert is_marked(text, "air_flow") and is_marked(text, "fluid")  # only a part of the air, and a glycol
    text = filled(text, {"f_sa": "cfm", "f_cc": "gpm"}, start="2026-01-01")
    assert wiring(text, "coil-2") == {
        "air_in_temperature": "ahu2_in_rtd",
        "air_in_humidity": "ahu2_rh_up",
        "air_flow": "ahu2_f_sa",
        "air_out_temperature": "ahu2_out_rtd",
        "air_out_humidity": "ahu2_rh_down",
        "fan_on": "ahu2_on",
        "water_in_temperature": "pump3_out_rtd",
        "water_out_temperature": "ahu2_cc_out_rtd",
        "water_flow": "ahu2_f_cc",
    }
    results = replayed(text, part(tmp_path, name, 798, 10))
    # 5.84 gpm that warm by 9.22 °F
    assert results["coil-1"][0].values["heat_rate_watts"] == pytest.approx(7900, rel=0.02)


@pytest.mark.parametrize("name", ["exchanger/lbnl/SZCAV.csv", "exchanger/lbnl/MZVAV-2-1.csv"])
def test_lbnls_air_handlers(tmp_path, name):
    text = draft(tmp_path, part(tmp_path, name, 0, 3000))
    assert asked(text) == {"timezone"} and 'temperature_unit = "degF"' in text and text.count('unit = "ratio"') == 6
    text = filled(text)
    assert wiring(text, "heating-coil") == {
        "air_in_temperature": "AHU: Mixed Air Temperature",
        "air_out_temperature": "AHU: Supply Air Temperature",
        "valve": "AHU: Heating Coil Valve Control Signal",
        "other_valve": "AHU: Cooling Coil Valve Control Signal",
        "fan_speed": "AHU: Supply Air Fan Speed Control Signal",
        "fan_on": "AHU: Supply Air Fan Status",
    }
    results = replayed(text, part(tmp_path, name, 790, 20))
    assert [known_share(each, "regime") for each in results.values()] == [1, 1]


@pytest.mark.parametrize("kind", [(), ("--kind", "liquid_exchanger")])
def test_the_plate_exchanger(tmp_path, kind):
    text = draft(tmp_path, measured(name := "exchanger/psa/plate-and-tanks.csv"), *kind)
    text = filled(text, {"q": "m3/h"}, height_m=3, diameter_m=2.4)
    assert wiring(text, "liquid_exchanger") == {
        "hot_in_temperature": "Thx_p_in",
        "hot_out_temperature": "Thx_p_out",
        "hot_flow": "qhx_p",
        "cold_in_temperature": "Thx_s_in",
        "cold_out_temperature": "Thx_s_out",
        "cold_flow": "qhx_s_original",
    }
    results = replayed(text, part(tmp_path, name, 790, 12))
    assert known_share(results["liquid_exchanger"], "effectiveness_ratio") == 1
    assert len(results) == (1 if kind else 3)
    assert kind or wiring(text, "tank-h")["probes"] == ["Tts_h_b", "Tts_h_m", "Tts_h_t"]


def test_the_demos_broker(tmp_path):
    with embedded_broker() as url:
        plant = parse_plant(example_plant(ASSETS, "feed", url))
        messages = list(player.moments_as_messages(plant, simulate(plant, START_S + 9 * 3600, 1800)))
        plant = dataclasses.replace(plant, mqtt=plant.mqtt.model_copy(update={"version": "3.1.1"}))
        ended = threading.Event()
        again = (message for _ in iter(ended.is_set, True) for message in messages if not ended.wait(0.001))
        (feeder := threading.Thread(target=player.play, args=(plant, again, float("inf"), ended.is_set))).start()
        try:
            text = draft(tmp_path, f"{url}/#", "--duration", "2s")
        finally:
            ended.set()
            feeder.join()
    truth = {b.field: b for asset in plant.assets.values() for b in asset.bindings}
    bed = plant.assets["spouted_bed"].settings.model_dump()
    answers = {"temperature_unit": "degC", "cold_c": 5, "warm_c": 13, "scale": 1, **bed}
    units = {"water_flow": "m3/h"} | {
        f: truth[f].unit for f in sorted(truth, key=len, reverse=True) if f != "water_flow"
    }
    drafted = parse_plant(text := filled(text, units, **answers))
    assert drafted.clock == "feed" and drafted.mqtt.url == url
    wired, real = (
        {(b.source, b.field, b.signal.name, b.entry * (b.signal.name in ("probes", "fans"))) for b in each}
        for each in ([b for asset in one.assets.values() for b in asset.bindings] for one in (drafted, plant))
    )
    other_coil = {("air_handler", "heating_valve", "valve", 0), ("air_handler", "cooling_valve", "other_valve", 0)}
    assert wired - real == other_coil
    assert {field for _, field, _, _ in real - wired} <= {"surface", "plume", "heat_rejected", "probe_coefficient"}
    write_recording(recording := tmp_path / "demo.jsonl", messages[: len(messages) // 3])
    results = replayed(text, recording)
    assert len(results) == len(ASSETS) + 1 and all(each[-1].status != "blind" for each in results.values())
