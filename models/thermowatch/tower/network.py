"""The multi-modal networks: the inputs of the paper's Table 3, made independent of a tower's size.

A network gives the logarithm of the true power over the physical estimate, so it starts from physics and not from
nothing. There is one for each set of signals. The paper's lapse rate is left out, as it is a constant there.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from thermowatch.learning.network import Network
from thermowatch.learning.shipped import load_shipped
from thermowatch.learning.state import State, Stateful
from thermowatch.tower.plume import Entrainment, PlumeObservation, observe
from thermowatch.tower.point import Case, OperatingPoint, Power, if_clear

Mode = Literal["both", "air", "plume"]
MODES: Mapping[Mode, str] = {"air": "exhaust alone", "both": "exhaust and plume", "plume": "plume alone"}
NODE_COUNTS = (10, 47)  # the paper's
_PLACES = 12  # along the row, whatever the number of cells


def crosswise(point: OperatingPoint) -> float:
    """The sine of the angle between wind and row, or else its mean."""
    return 2 / math.pi if math.isnan(angle_deg := point.wind_to_row_deg) else abs(math.sin(math.radians(angle_deg)))


def inputs(point: OperatingPoint, air: Power | None, plume: PlumeObservation | None) -> np.ndarray:
    """Pass None for what the network is not to see."""
    ambient, draft, cells = point.ambient, point.draft, len(point.draft.running)
    row = [ambient.dry_bulb_c, ambient.dew_point_c, ambient.pressure_pa, ambient.wind_m_s, crosswise(point)]
    row += [draft.speed, draft.share, float(draft.is_metered)]
    row += [draft.running[(2 * place + 1) * cells // (2 * _PLACES)] for place in range(_PLACES)]
    if air:
        row.append(point.exhaust_c)
    if plume:
        diameter_m = point.conditions["fan_diameter_m"]
        row += [math.log(cells), math.log(diameter_m), point.usual_outflow.velocity_m_s, plume.power.scale_sigma]
        row += [math.log(plume.volume_m3 / cells / diameter_m**3), math.log(plume.power.watts / point.usual_w)]
    if air and plume:
        row.append(math.log(plume.power.watts / air.watts))
    return np.array(row)


class Example(NamedTuple):
    case: Case
    air: Power | None
    plume: PlumeObservation | None
    inputs: np.ndarray
    physics_w: float

    @property
    def target(self) -> float:
        return math.log(self.case.watts / self.physics_w)


def examples(mode: Mode, cases: Iterable[Case], entrainment: Entrainment) -> Iterator[Example]:
    """One for each case that has the signals of this mode."""
    for case in cases:
        air = None if mode == "plume" else if_clear(case.point.air_side)
        plume = None if mode == "air" else observe(case.point, entrainment, case.volume_m3)
        if not isinstance(plume, str) and (physics := plume.power if plume and mode == "plume" else air):
            yield Example(case, air, plume, inputs(case.point, air, plume), physics.watts)


class Networks(Stateful):
    """The shipped networks, but for those that `train` fitted to this site."""

    def __init__(self, fitted: Mapping[Mode, Mapping[str, np.ndarray]] | None = None) -> None:
        self.restore({"fitted": fitted or {}})

    def log_factor(self, mode: Mode, row: np.ndarray) -> float:
        return float((self._own.get(mode) or _shipped(mode)).predict_in_range(row))

    def plume_shift(self, with_plume: np.ndarray, without: np.ndarray) -> float:
        """What the plume adds. Both networks come from the same towers, so that their biases cancel."""
        both, air = (self._own[mode] if "both" in self._own else _shipped(mode) for mode in ("both", "air"))
        return float(both.predict_in_range(with_plume) - air.predict_in_range(without))

    def state(self) -> State:
        return {"fitted": self._fitted}

    def restore(self, state: State) -> None:
        self._fitted = state["fitted"]
        self._own = {mode: Network.from_arrays(arrays) for mode, arrays in self._fitted.items()}


@cache
def _shipped(mode: Mode) -> Network:
    return Network.from_arrays(load_shipped("tower", "networks"), f"{mode}_")
