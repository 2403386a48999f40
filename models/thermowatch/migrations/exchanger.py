"""A coil's earlier records."""

from thermowatch.migrations import Record


def _from_1(record: Record) -> None:
    fluid = record["settings"].get("fluid", "water")
    glycol_fraction = 0.0 if fluid == "water" else record["settings"].get("glycol_fraction", 0.3)
    record["settings"] = {"fluid": fluid, "glycol_fraction": glycol_fraction}
    if model := record.get("model"):
        record["has_baseline"] = model["health"]["main"]["baseline"]["ready"]


STEPS = {1: _from_1}
