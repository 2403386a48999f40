"""NIST's two glycol coils (IBAL, through DrexelBSEG/HILFT; MIT licence) as a feed that a plant would send.

The files' stamps have no year and their order is unknown, so the days are laid end to end in the order given.
"""

import csv

from tests.support.replay import DAY_S, START_S, measured, row

SOURCE = ASSET = "coil"
OUTLETS = ("water_out", "air_out", "air_out_rh", "duct")
_COLUMNS = {
    "air_in": "ahu{}_in_rtd",
    "air_in_rh": "ahu{}_rh_up",
    "water_in": "pump3_out_rtd",
    "water_flow": "ahu{}_f_cc",
    "pressure": "indoor_p",
    "water_out": "ahu{}_cc_out_rtd",
    "air_out": "ahu{}_cc_rtd",
    "air_out_rh": "ahu{}_rh_down",
    "duct": "ahu{}_out_rtd",  # where the outlet humidity is measured
}
_ZONE_FLOWS = {1: ("vav3_f", "vav4_f"), 2: ("vav1_f", "vav2_f")}

PLANT = """
[sources.coil]
topic = "nist/coil"
time = "time"
temperature_unit = "degF"

[assets.coil]
kind = "exchanger"
period = "1m"
fluid = "propylene_glycol"
glycol_fraction = 0.3

[assets.coil.signals]
air_in_temperature = "air_in"
air_in_humidity = "air_in_rh"
air_flow = { field = "air_flow", unit = "cfm" }
water_in_temperature = "water_in"
water_flow = { field = "water_flow", unit = "gpm" }
pressure = { field = "pressure", unit = "psi" }
water_out_temperature = "water_out"
air_out_temperature = "air_out"
air_out_humidity = "air_out_rh"
air_out_humidity_temperature = "duct"
"""


def days(city=""):
    """The names of the days, of "Atlanta", "Buffalo" or both."""
    return sorted(path.stem for path in measured("exchanger/nist").glob(f"{city}*.csv"))


def samples(day, coil=1, start_s=START_S):
    """(time, fields) for each minute of a day."""
    with measured(f"exchanger/nist/{day}.csv").open(newline="") as file:
        header, *lines = csv.reader(file)
    places = {field: header.index(column.format(coil)) for field, column in _COLUMNS.items()}
    time_at, first_at, second_at = map(header.index, ("date_time", *_ZONE_FLOWS[coil]))
    for line in lines:
        hours, minutes, _ = line[time_at].split()[1].split(":")
        fields = {field: float(line[at]) for field, at in places.items()}
        fields["air_flow"] = float(line[first_at]) + float(line[second_at])
        yield start_s + 3600 * int(hours) + 60 * int(minutes), fields


def rows(names, coil=1, start_s=START_S, without=()):
    """Rows for the engine, of these days one after another."""
    return [
        row(SOURCE, time_s, {field: value for field, value in fields.items() if field not in without})
        for index, day in enumerate(names)
        for time_s, fields in samples(day, coil, start_s + index * DAY_S)
    ]
