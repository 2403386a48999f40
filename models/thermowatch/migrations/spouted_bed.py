"""A spouted bed's earlier records."""

from thermowatch.migrations import Record


def _from_1(record: Record) -> None:
    settings = record["settings"]
    if cuts := settings.pop("sieve", None):
        shares = sum(cut["mass_fraction"] for cut in cuts)
        settings["particle_diameter_m"] = shares / sum(cut["mass_fraction"] / cut["diameter_m"] for cut in cuts)


STEPS = {1: _from_1}
