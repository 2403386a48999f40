"""The declaration of one input of a kind."""

import math
from dataclasses import dataclass
from typing import Literal

# A model sees temperatures in °C, ratios from 0 to 1, angles in degrees and all else in SI units.
# A flow is in m³/s, or in kg/s where `Wiring.by_mass` says so. A `number` has no unit; ON and true read 1.
Quantity = Literal[
    "temperature", "ratio", "flow", "pressure", "length", "speed", "angle", "volume", "power", "coefficient", "number"
]


@dataclass(frozen=True)
class Signal:
    name: str
    quantity: Quantity
    help: str
    limits: tuple[float, float] = (-math.inf, math.inf)  # outside these a sample is bad
    usual: tuple[float, float] | None = None  # outside these `check` suspects the unit
    max_step: float = math.inf  # a larger jump is a spike until the next sample confirms it
    required: bool = False
    many: bool = False  # one field or a list of them; the model always sees a list
    label: bool = False  # delivered once, in `Snapshot.labels`, however late; never held
    classes: tuple[str, ...] = ()  # a text signal: the model sees the index of the word
    min_max_age_s: float = 0.0  # for slow signals such as weather, which outlive three periods
    may_rest: bool = False  # it may truly stay flat for days, so only a running flow can show it frozen
    smooth: bool = True  # False where a mean makes no sense, as for a direction or a count
