"""How each kind is told in a plant's data. A module here has:

- `EQUIPMENT`, the meanings that name such an asset, and `CORE`, the signals of which one must be its own;
- `find(own, shared, is_wanted)`, which gives the assets that these points make;
- perhaps `unusual_units(asset)`, to choose between two units that its temperatures would both fit;
- perhaps `finish(asset, celsius)`, for settings that rest on the temperatures' unit;
- perhaps `fixes(observed)`, for `check`.
"""

import importlib
from typing import Any


def finder(kind: str) -> Any:
    """None for a kind that has no module here."""
    name = f"{__name__}.{kind}"
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as missing:
        if missing.name != name:
            raise
        return None
