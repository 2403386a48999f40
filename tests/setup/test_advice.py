"""`check` names what is wrong in a wiring, and its lines mend it."""

import re
from functools import cache

import pytest

from tests.cli.calling import call
from tests.support.replay import DAY_S, START_S
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import parse_plant
from thermowatch.files.table_writer import write_table
from thermowatch.sim.plant import simulate


def sound(example):
    return example_plant([example]).replace('"1m"', '"20m"')


@cache
def moments(example):
    return list(simulate(parse_plant(sound(example)), START_S, 2.1 * DAY_S))


def checked(folder, capsys, example, text):
    if not (data := folder / "a.csv").exists():
        write_table(data, parse_plant(sound(example)), moments(example))
    (folder / "plant.toml").write_text(text, encoding="utf-8")
    assert call("check", folder / "plant.toml", data) == 0
    return capsys.readouterr().out


def pasted(text, shown):
    for key, value in re.findall(r"(?ms)^    ([\w.]+) = (\[\n.*?^    \]|[^\n]*)$", shown[shown.index("Doubt") :]):
        text, count = re.subn(rf"(?ms)^{key} = (\[ .*?^\]|[^\n]*)$", f"{key} = {value}", text)
        assert count == 1
    return text


def exchanged(one, other):
    return lambda text: re.sub(f'"({one}|{other})"', lambda found: f'"{other if found[1] == one else one}"', text)


def replaced(old, new):
    return lambda text: text.replace(old, new)


@pytest.mark.parametrize("example", [*KIND_NAMES, "air_handler", "household_tank"])
def test_a_sound_wiring_raises_no_doubt(tmp_path, capsys, example):
    shown = checked(tmp_path, capsys, example, sound(example))
    assert "Doubt" not in shown and f"What {example} will give" in shown


MISTAKES = [
    ("tank", replaced('unit = "m3/h"', 'unit = "m3/h", scale = -1'), "its sign is wrong"),
    ("tank", replaced('unit = "m3/h"', 'unit = "L/min"'), "times the flow"),
    ("tank", lambda text: re.sub(r'"T(\d\d)"', lambda found: f'"T{15 - int(found[1]):02}"', text), "upside down"),
    ("tank", exchanged("warm_pipe", "cold_pipe"), "cold pipe is warmer"),
    ("exchanger", exchanged("water_in", "water_out"), "the water leaves further"),
    ("exchanger", replaced('"L/s"', '"gpm"'), "times the heat"),
    ("exchanger", replaced('"hPa"', '"kPa"'), "Is its unit hPa?"),
    ("air_handler", exchanged("cooling_valve", "heating_valve"), "the other's duty"),
    ("liquid_exchanger", exchanged("hot_in", "hot_out"), "hot liquid leaves warmer"),
    ("tower", exchanged("hot_water", "cold_water"), "the hot water goes in"),
    ("tower", replaced('"water_flow", unit', '"water_flow", scale = -1, unit'), "may run backwards"),
]


@pytest.mark.parametrize(("example", "mistake", "words"), MISTAKES)
def test_a_mistake_is_named_and_the_lines_undo_it(tmp_path, capsys, example, mistake, words):
    shown = checked(tmp_path, capsys, example, text := mistake(sound(example)))
    assert words in shown

    def meaning(text):
        asset = parse_plant(text).assets[example]
        heights_m = [probe.height_m for probe in getattr(asset.settings, "probes", ())]
        return {
            (b.field, b.signal.name, b.gain, b.signal.name == "probes" and heights_m[b.entry]) for b in asset.bindings
        }

    assert meaning(pasted(text, shown)) == meaning(sound(example))


def test_design_temperatures_that_the_data_never_reaches(tmp_path, capsys):
    shown = checked(tmp_path, capsys, "tank", text := sound("tank").replace("warm_c = 13.0", "warm_c = 18.0"))
    assert parse_plant(pasted(text, shown)).assets["tank"].settings.warm_c == pytest.approx(13, abs=1)
    assert "cold_c =" not in shown


def test_advice_for_one_of_like_assets_is_for_the_table_that_the_file_has(tmp_path, capsys):
    right = sound("tank").replace("[assets.tank]", '[assets."tank {}"]\neach = ["flow", "other"]')
    right = right.replace('field = "flow"', 'field = "{}"')
    shown = checked(tmp_path, capsys, "tank", text := right.replace('"m3/h"', '"L/min"'))
    assert 'under [assets."tank {}"], which changes all 2 of its assets, write:' in shown
    mended, wanted = (parse_plant(each).assets["tank other"].bindings for each in (pasted(text, shown), right))
    assert mended == wanted


def test_a_unit_is_doubted_for_what_its_scale_makes_of_a_reading(tmp_path, capsys):
    shown = checked(tmp_path, capsys, "exchanger", sound("exchanger").replace('"hPa"', '"hPa", scale = 0.1'))
    assert re.search(r"reads \d+\.\d+ hPa, .* Is its unit kPa\?", shown) and shown.count("hPa") == 1


def test_a_command_from_0_to_1_and_a_file_that_has_a_table_of_signals(tmp_path, capsys):
    text = sound("air_handler").replace('"cooling_valve"', '{ field = "cooling_valve", scale = 0.01 }')
    head, _, signals = text.partition("signals.")
    shown = checked(
        tmp_path, capsys, "air_handler", f"{head}[assets.air_handler.signals]\n{signals.replace('signals.', '')}"
    )
    assert (
        '[assets.air_handler.signals] write:\n    valve = { field = "cooling_valve", scale = 0.01, unit = "ratio" }'
        in shown
    )
