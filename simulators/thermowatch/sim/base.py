"""What a kind's simulator gives, and the faults that can be put into it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from thermowatch.contract import Wiring


class Flow(NamedTuple):
    """Both readings of a flow; the plant file's unit picks one."""

    kg_s: float
    m3_s: float


@dataclass(frozen=True)
class Fault:
    """A fault in one asset, of its sensors (see `sensors.py`) or of its process (see `Simulator.faults`)."""

    asset: str
    name: str
    target: str | None = None  # the field, for a sensor fault
    start_s: float = 0.0  # from the start of the run
    ramp_s: float = 0.0  # to reach its full size
    lasts_s: float = math.inf
    size: float | None = None  # None: the fault's own default

    def size_or(self, default: float) -> float:
        return default if self.size is None else self.size

    def strength(self, elapsed_s: float) -> float:
        """From 0, before and after the fault, to 1."""
        since_s = elapsed_s - self.start_s
        if not 0 <= since_s < self.lasts_s:
            return 0.0
        return min(since_s / self.ramp_s, 1.0) if self.ramp_s else 1.0


class ProcessFault(NamedTuple):
    help: str
    default_size: float


@dataclass(frozen=True)
class Frame:
    # What the sensors read, with their noise and steps, in the units that models see. A `many` signal is a list
    # with an entry for each wired field, and a text signal is its word. What is left out or None is not sent now.
    signals: Mapping[str, float | str | Flow | Sequence[float | None] | None]
    truth: Mapping[str, Any]  # by the names of the kind's values, where there is one


class Simulator(ABC):
    """One asset of any valid settings and wiring. It shares no estimator code with the kind's model."""

    faults: ClassVar[Mapping[str, ProcessFault]] = {}

    @abstractmethod
    def __init__(self, settings: Any, wiring: Wiring, rng: np.random.Generator) -> None: ...

    @abstractmethod
    def step(self, time_s: float, step_s: float, faults: Mapping[str, float]) -> Frame:
        """Move on by `step_s` to `time_s` (since the epoch). `faults` has the present size of each, 0 if absent."""
