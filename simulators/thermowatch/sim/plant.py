"""A whole simulated plant: each asset's simulator, read through the plant file's fields and units."""

import importlib
import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from thermowatch.engine.plant import Asset, Plant
from thermowatch.engine.schema import suggest
from thermowatch.sim.base import Fault, Simulator
from thermowatch.sim.gateway import Fields, Gateway
from thermowatch.sim.sensors import SENSOR_FAULTS


@dataclass(frozen=True)
class Moment:
    time_s: float
    fields: dict[str, Fields]  # by source, in the plant file's units
    truth: dict[str, Mapping[str, Any]]  # by asset
    stamps_s: dict[str, float] = field(default_factory=dict)  # of the sources whose clocks are wrong
    offline: set[str] = field(default_factory=set)  # sources


def simulator_class(kind: str) -> type[Simulator]:
    simulator: type[Simulator] = importlib.import_module(f"thermowatch.sim.{kind}").SIMULATOR
    return simulator


def simulate(
    plant: Plant,
    start_s: float,
    duration_s: float,
    seed: int = 0,
    faults: Sequence[Fault] = (),
    per_period: int = 1,
    weather: Sequence[Any] | None = None,
) -> Iterator[Moment]:
    """Each asset is sampled `per_period` times a period. Raises ValueError, at once, for a fault that does not fit.

    `weather` holds `sim.tower.Weather` records, for the simulators that have a `use_weather` method.
    """
    for fault in faults:
        if fault.asset not in plant.assets:
            raise ValueError(f"there is no asset {fault.asset!r}; {suggest(fault.asset, plant.assets)}")
    assets = [
        _SimulatedAsset(asset, seed, [fault for fault in faults if fault.asset == name], start_s, per_period)
        for name, asset in plant.assets.items()
    ]
    for asset in assets:
        if weather is not None and hasattr(asset.simulator, "use_weather"):
            asset.simulator.use_weather(weather)
    return _moments(assets, start_s, duration_s)


def _moments(assets: Sequence["_SimulatedAsset"], start_s: float, duration_s: float) -> Iterator[Moment]:
    while (time_s := min(asset.next_s for asset in assets)) < start_s + duration_s:
        moment = Moment(time_s, {}, {})
        for asset in assets:
            if asset.next_s == time_s:
                asset.step(moment, time_s - start_s)
        for source in moment.offline:
            moment.fields.pop(source, None)
        yield moment


class _SimulatedAsset:
    def __init__(self, asset: Asset, seed: int, faults: Sequence[Fault], start_s: float, per_period: int) -> None:
        self._asset, self._faults = asset, faults
        rng = np.random.default_rng([seed, zlib.crc32(asset.name.encode())])
        self.simulator = simulator_class(asset.kind.name)(asset.settings, asset.wiring, rng)
        self._step_s = asset.wiring.period_s / per_period
        self._steps = math.ceil(start_s / self._step_s)
        self._gateway = Gateway(asset)
        known = [*SENSOR_FAULTS, *self.simulator.faults]
        for fault in faults:
            if fault.name not in known:
                raise ValueError(f"there is no fault {fault.name!r}; {suggest(fault.name, known)}")
            if fault.name in SENSOR_FAULTS:
                self._gateway.check(fault)

    @property
    def next_s(self) -> float:
        return round(self._steps * self._step_s, 6)

    def step(self, moment: Moment, elapsed_s: float) -> None:
        sizes = dict.fromkeys(self.simulator.faults, 0.0)
        for fault in self._faults:
            if fault.name in sizes:
                default = self.simulator.faults[fault.name].default_size
                sizes[fault.name] += fault.strength(elapsed_s) * fault.size_or(default)
        frame = self.simulator.step(moment.time_s, self._step_s, sizes)
        self._steps += 1
        active = [fault for fault in self._faults if fault.name in SENSOR_FAULTS and fault.strength(elapsed_s)]
        moment.truth[self._asset.name] = frame.truth
        moment.stamps_s.update(self._gateway.wrong_stamps_s(active, moment.time_s, elapsed_s))
        moment.offline.update(self._gateway.offline_sources(active))
        readings = self._gateway.read(frame, self._step_s, active, elapsed_s)
        for binding in self._asset.bindings:
            if (value := readings[binding.name]) is not None:
                moment.fields.setdefault(binding.source, {})[binding.field] = value
