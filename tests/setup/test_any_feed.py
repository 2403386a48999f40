"""Whatever the points are named and read, a draft is a plant file with nothing wrong in it but its blanks."""

import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import parse_plant
from thermowatch.errors import BadInput
from thermowatch.setup.plant_file import plant_text
from thermowatch.setup.survey import Field, Survey

PHRASES = (
    "T|T|T|tank|top|bottom|flow|draw|charge flow|hot in|hot out|hot flow|cold in|cold out|cold flow|steam temp|level|"
    "mat|sat|eat|lat|ewt|lwt|chwv|hwv|valve|rh|out rh|dew|air flow|water flow|fan|fan speed|fan power|fans|oat|wind|"
    "tower in|tower out|bypass|make up|pressure|gas velocity|gas temp|heat power|exhaust|supply|return|ahu"
)
NAMES = st.builds(
    "{} {} {}".format, st.sampled_from(["", "", "a", "b"]), st.sampled_from(PHRASES.split("|")), st.sampled_from(" 123")
)
POINTS = st.tuples(st.sampled_from([0, 1, 12, 12, 60, 290, 1000]), st.sampled_from(["", "", "", "F", "%", "kW", "m3"]))
UNITS = {"flow": "m3/h", "power": "kW", "heat": "kW", "speed": "m/s", "velocity": "m/s", "level": "m", "": "percent"}
ANSWERS = {"temperature_unit": '"degC"', "duty": '"cooling"', "cold_c": "5", "warm_c": "60", "height_m": "99"}


def filled(text):
    heights, keys = iter(range(1000)), [""]

    def line(old):
        key = keys[0] = keys[0] if old.startswith(" ") else old.partition(" = ")[0]  # a list goes on
        unit = next(unit for word, unit in UNITS.items() if word in key.replace("fan_speed", ""))
        if "counter = " in old:
            unit = {"m3/h": "m3", "kW": "kWh"}[unit]
        old = re.sub(r'unit = "FILL IN: (?!degC)[^"]*"', f'unit = "{unit}"', old)
        old = re.sub(r'(?<=, )height_m = "[^"]*"', lambda _: f"height_m = {next(heights) / 20}", old)
        old = re.sub(r'(field|signals.\w+) = "FILL IN[^"]*"', lambda found: f'{found[1]} = "f{next(heights)}"', old)
        return re.sub(r'"FILL IN[^"]*"', ANSWERS.get(key, "11" if "density" in key else "0.05"), old)

    return "\n".join(map(line, text.splitlines()))


@settings(max_examples=max(settings().max_examples // 3, 30))
@given(
    st.dictionaries(NAMES, POINTS, min_size=3, max_size=30), st.sampled_from([1, 3, 30]), st.sampled_from(KIND_NAMES)
)
def test_a_draft_is_sound(points, samples, kind):
    rng, survey = np.random.default_rng(0), Survey(sources={"s": []})
    for name, (size, unit) in points.items():
        values = size * (rng.uniform(0.8, 1.2, samples) if size > 1 else rng.integers(0, 2, samples) * 1.0)
        survey.fields.append(Field("s", name, ("", "", name), unit, dict(enumerate(values.tolist()))))
    assert kind in {asset.kind.name for asset in parse_plant(filled(plant_text(survey, "a", [kind]))).assets.values()}
    try:
        text = plant_text(survey, "a")
    except BadInput as refusal:
        assert "name it with --kind" in str(refusal)
    else:
        parse_plant(filled(text))
