"""A tank's earlier records."""

from thermowatch.migrations import Record


def _from_1(record: Record) -> None:
    given = record["settings"]
    record["settings"] = {
        "stores": given.get("stores") or ("cold" if given["cold_c"] + given["warm_c"] < 40 else "heat"),
        **{key: given.get(key) for key in ("height_m", "diameter_m", "cold_c", "warm_c")},
        "volumes": sorted([level["height_m"], level["volume_m3"]] for level in given.get("volumes", ())),
        "probes": sorted(probe["height_m"] for probe in given["probes"]),
        "cutoff": given.get("cutoff", 0.1),
    }
    if model := record.get("model"):
        record["has_baseline"] = bool(model["passes"]["thicknesses_m"])


STEPS = {1: _from_1}
