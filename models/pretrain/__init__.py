"""Rebuilds the shipped models from simulated plants. Each kind has a module here with a `build()`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from thermowatch.learning.shipped import FORMAT_VERSION


def ship(
    kind: str, name: str, arrays: Mapping[str, np.ndarray], *, what: str, data: str, valid: str, error: str
) -> None:
    """Write a model and its card into the kind's folder."""
    folder = Path(__file__).parents[1] / "thermowatch" / kind / "shipped"
    folder.mkdir(exist_ok=True)
    contents: dict[str, Any] = {"format_version": FORMAT_VERSION, **arrays}
    np.savez_compressed(folder / f"{name}.npz", **contents)
    card = f"# {kind}: {name}\n\n{what}\n\n- **Data:** {data}\n- **Range:** {valid}\n- **Error:** {error}\n"
    (folder / f"{name}.md").write_text(card, encoding="utf-8")
    print(card)
