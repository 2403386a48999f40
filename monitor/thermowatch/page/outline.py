"""What the page is told of the plant once: each kind's declaration, and the assets."""

from collections.abc import Mapping, Sequence
from typing import Any

from thermowatch.contract import Kind
from thermowatch.engine.alarms import COMMON_ALARMS
from thermowatch.engine.plant import Plant
from thermowatch.engine.result import CONDITIONS
from thermowatch.page.units import UNITS, unit_name

Heights = Mapping[str, Sequence[float]]  # of each asset's profile


def band(kind: Kind) -> tuple[str, ...]:
    """The values X_height_meters and X_thickness_meters, if the kind has them: a layer to draw on its profile."""
    names = [value.name for value in kind.values]
    for height in names:
        thickness = height.replace("_height_meters", "_thickness_meters")
        if thickness != height and thickness in names:
            return height, thickness
    return ()


def outline(plant: Plant, heights_m: Heights) -> dict[str, Any]:
    kinds = {asset.kind.name: asset.kind for asset in plant.assets.values()}
    return {
        "clock": plant.clock,
        "system": plant.http.units,
        "units": {
            name: {system: [scale._asdict() for scale in scales] for system, scales in unit._asdict().items()}
            for name, unit in UNITS.items()
        },
        "conditions": CONDITIONS,
        "kinds": {name: _of_kind(kind) for name, kind in kinds.items()},
        "assets": [
            {"name": name, "kind": asset.kind.name, "heights": [float(height) for height in heights_m[name]]}
            for name, asset in plant.assets.items()
        ],
    }


def _of_kind(kind: Kind) -> dict[str, Any]:
    return {
        "values": {value.name: vars(value) | {"unit": unit_name(value.name)} for value in kind.published},
        "charts": [vars(chart) for chart in kind.charts],
        "band": band(kind),
        "advice": {alarm.name: alarm.advice for alarm in (*COMMON_ALARMS, *kind.alarms)},
    }
