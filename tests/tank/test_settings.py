"""Plant files that are wrong, and wiring that looks wrong."""

import pytest

from tests.evaluation.tank.cases import example
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import PlantError


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("height_m = 13.5", "height_m = 135", "T14 at 135 m is over `height_m`"),
        ("height_m = 13.5", "height_m = 12.5", "T13 and T14 are both at 12.5 m"),
        ('"T14"', '"T13"', "T13 is listed twice"),
        ("warm_c = 13.0", "warm_c = 4.0", "`warm_c` must be"),
        ("warm_c = 13.0", "warm_c = 13.0\nusable_limit_c = 45", "between `cold_c` and `warm_c`"),
        ("warm_c = 13.0", "warm_c = 13.0\nprofile_at_m = [15]", "`profile_at_m` must lie"),
        ("diameter_m = 20.0", "", "either `diameter_m`"),
        ("diameter_m = 20.0", "volumes = [{ height_m = 9, volume_m3 = 5 }]", "must end at `height_m`"),
        ("diameter_m = 20.0", "volumes = [{height_m=9, volume_m3=5}, {height_m=14, volume_m3=4}]", "volume rises"),
        ('timezone = "UTC"', "", "`peak_ends` needs `timezone`"),
        ('timezone = "UTC"', 'timezone = "Chicago"', "no IANA time zone"),
        ("warm_c = 13.0", "warm_c = 13.0\ncold_port_m = 9\nwarm_port_m = 2", "must lie under `warm_port_m`"),
        ("warm_c = 13.0", "warm_c = 13.0\nwarm_port_m = 15", "within 14 m"),
        ("warm_c = 13.0", "warm_c = 13.0\nforecast_hours = [3, 3]", "must rise"),
        ("warm_c = 13.0", 'warm_c = 13.0\nsignals.charge_flow = { field = "f", unit = "L/s" }', "either `flow`"),
        ('"17:00"', '"5pm"', "peak_ends"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_cause(old, new, cause):
    with pytest.raises(PlantError, match=cause):
        parse_plant(example().replace(old, new))
