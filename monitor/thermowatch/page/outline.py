"""What the page is told of the plant once: each kind's declaration, and the assets."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from thermowatch.contract import Kind
from thermowatch.engine.alarms import COMMON_ALARMS
from thermowatch.engine.plant import Asset, Plant
from thermowatch.engine.result import CONDITIONS
from thermowatch.history.layout import Layout
from thermowatch.page.document import as_text
from thermowatch.page.units import HEAT_IN_US, UNITS, unit_name


def band(kind: Kind) -> tuple[str, ...]:
    """The values X_height_meters and X_thickness_meters, if the kind has them: a layer to draw on its profile."""
    names = [value.name for value in kind.values]
    for height in names:
        thickness = height.replace("_height_meters", "_thickness_meters")
        if thickness != height and thickness in names:
            return height, thickness
    return ()


def outline(plant: Plant, layouts: Mapping[str, Layout], plant_path: Path) -> dict[str, Any]:
    kinds = {asset.kind.name: asset.kind for asset in plant.assets.values()}
    return {
        "clock": plant.clock,
        "system": plant.http.units,
        "units": {
            name: {
                system: [scale._asdict() for scale in scales]
                for system, scales in (unit._asdict() | {"heat": HEAT_IN_US.get(name, unit.us)}).items()
            }
            for name, unit in UNITS.items()
        },
        "conditions": CONDITIONS,
        "argument": _as_argument(as_text(plant_path)),
        "kinds": {name: _of_kind(kind) for name, kind in kinds.items()},
        "assets": [_of_asset(asset, layouts[name], plant.zones[name]) for name, asset in plant.assets.items()],
    }


def _of_kind(kind: Kind) -> dict[str, Any]:
    return {
        "values": {value.name: vars(value) | {"unit": unit_name(value.name)} for value in kind.published},
        "charts": [vars(chart) for chart in kind.charts],
        "band": band(kind),
        "health": [*kind.health, *kind.wear],
        "totals": [total.name for total in kind.totals],
        "cycles": kind.cycles and vars(kind.cycles),
        "advice": {alarm.name: alarm.advice for alarm in (*COMMON_ALARMS, *kind.alarms)},
    }


def _of_asset(asset: Asset, layout: Layout, zone: str) -> dict[str, Any]:
    return {
        "name": asset.name,
        "argument": _as_argument(asset.name),
        "kind": asset.kind.name,
        "period": layout.period_s,
        "heights": layout.heights_m,
        "hours": layout.hours_ahead,
        "zone": zone,
        "inTons": getattr(asset.settings, "stores_cold", False),
        # A name such as "probe at 5 m" must stay as it is when a sentence is put in other units.
        "verbatim": [binding.name for binding in asset.bindings if re.search(r"\d ", binding.name)],
    }


def _as_argument(text: str) -> str:
    """For this machine's shell."""
    return subprocess.list2cmdline([text]) if os.name == "nt" else shlex.quote(text)
