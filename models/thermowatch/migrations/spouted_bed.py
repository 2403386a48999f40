"""A spouted bed's earlier records."""

import numpy as np

from thermowatch.migrations import Record
from thermowatch.migrations.parts import correction_from_1

_LABEL_SIGMA = 0.04


def _from_1(record: Record) -> None:
    settings = record["settings"]
    if cuts := settings.pop("sieve", None):
        shares = sum(cut["mass_fraction"] for cut in cuts)
        settings["particle_diameter_m"] = shares / sum(cut["mass_fraction"] / cut["diameter_m"] for cut in cuts)
    state = record.get("model") or record["trained"]
    equation, network = state["equation"], state["network"]
    equation["k_sigma"] = _LABEL_SIGMA if equation["origin"] else equation["from_table"] or _LABEL_SIGMA
    network["sigma"] = network["corrected"]["scatter"]
    for part in (equation, network):
        old = part.pop("corrected")
        part["correction"] = correction_from_1(old["correction"], old["scatter"] / _LABEL_SIGMA)
    if "awaiting" in state:  # its rows keep their operating points, for the prediction was of no one part
        gases = (row[:16] for row in state["awaiting"]["rows"])
        state["awaiting"]["rows"] = [b"" if np.isnan(np.frombuffer(gas, "<f8")[0]) else gas for gas in gases]


def _from_2(record: Record) -> None:
    if awaiting := record.get("model", {}).get("awaiting"):
        awaiting["rows"] = [np.frombuffer(row, "<f8").astype("<f4").tobytes() for row in awaiting["rows"]]


STEPS = {1: _from_1, 2: _from_2}
