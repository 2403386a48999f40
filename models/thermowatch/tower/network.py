"""The multi-modal networks: the inputs of the paper's Table 3, made independent of a tower's size.

A network gives the logarithm of the true power over the physical estimate, so it starts from physics and not from
nothing. There is one for each set of signals. The paper's lapse rate is left out, as it is a constant there.
"""

import math
from collections.abc import Mapping
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from thermowatch.learning.network import Network
from thermowatch.learning.shipped import load_shipped
from thermowatch.learning.state import State, Stateful
from thermowatch.tower.balance import Power
from thermowatch.tower.draft import exhaust_at
from thermowatch.tower.plume_power import crosswise
from thermowatch.tower.scene import Scene
from thermowatch.tower.settings import TowerSettings

Mode = Literal["both", "air", "plume"]
MODES: Mapping[Mode, str] = {"air": "exhaust alone", "both": "exhaust and plume", "plume": "plume alone"}
NODE_COUNTS = (10, 47)
_PLACES = 12  # along the row, whatever the number of cells
_USUAL_EXHAUST_C, _USUAL_GAIN_J_KG = 35.0, 100e3
_MEAN_CROSSWISE = 2 / math.pi


class Sighting(NamedTuple):
    volume_m3: float
    power: Power


class Inputs:
    """One scene as the networks see it."""

    def __init__(self, settings: TowerSettings, scene: Scene) -> None:
        ambient, draft, _ = self._scene = scene
        self._diameter_m = settings.fan_diameter_m or math.nan
        usual = exhaust_at(_USUAL_EXHAUST_C, settings, draft, ambient)
        self.usual_w = usual.dry_kg_s * _USUAL_GAIN_J_KG
        self._velocity_m_s = usual.velocity_m_s
        across = crosswise(settings, ambient)
        self.across = _MEAN_CROSSWISE if across is None else across

    def row(self, air: Power | None, sighting: Sighting | None) -> list[float]:
        """Pass None for what the network is not to see."""
        ambient, draft, exhaust_c = self._scene
        cells = len(draft.running)
        row = [ambient.dry_bulb_c, ambient.dew_point_c, ambient.pressure_pa, ambient.wind_m_s, self.across]
        row += [draft.speed, draft.share, float(draft.is_metered)]
        row += [draft.running[(2 * place + 1) * cells // (2 * _PLACES)] for place in range(_PLACES)]
        if air:
            row.append(exhaust_c)
        if sighting:
            volume_m3, power = sighting
            row += [math.log(cells), math.log(self._diameter_m), self._velocity_m_s, power.relative_sigma]
            row += [math.log(volume_m3 / cells / self._diameter_m**3), math.log(power.watts / self.usual_w)]
        if air and sighting:
            row.append(math.log(sighting.power.watts / air.watts))
        return row


class Networks(Stateful):
    """The shipped networks, but for those that `train` fitted to this site."""

    def __init__(self, fitted: Mapping[Mode, Mapping[str, np.ndarray]] | None = None) -> None:
        self.restore({"fitted": fitted or {}})

    def log_factor(self, mode: Mode, row: list[float]) -> float:
        return float(held_in_range(self._own.get(mode) or _shipped(mode), np.array(row)))

    def plume_shift(self, with_plume: list[float], without: list[float]) -> float:
        """What the plume adds. Both networks come from the same towers, so that their biases cancel."""
        both, air = (self._own[mode] if "both" in self._own else _shipped(mode) for mode in ("both", "air"))
        return float(held_in_range(both, np.array(with_plume)) - held_in_range(air, np.array(without)))

    def state(self) -> State:
        return {"fitted": self._fitted}

    def restore(self, state: State) -> None:
        self._fitted = state["fitted"]
        self._own = {mode: Network.from_arrays(arrays) for mode, arrays in self._fitted.items()}


def held_in_range(network: Network, x: np.ndarray) -> np.ndarray:
    """The network's output, with each input kept within what it was trained on."""
    return network.predict(np.minimum(np.maximum(x, network.x_low), network.x_low + network.x_span))


@cache
def _shipped(mode: Mode) -> Network:
    return Network.from_arrays(load_shipped("tower", "networks"), f"{mode}_")
