"""A whole simulated plant: each asset's simulator, read through the plant file's fields and units."""

import importlib
import math
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from thermowatch.engine.bindings import Binding
from thermowatch.engine.plant import Asset, Plant
from thermowatch.engine.schema import suggest
from thermowatch.sim.base import Fault, Flow, Frame, Simulator
from thermowatch.sim.sensors import SENSOR_FAULTS

Fields = dict[str, float | str | None]


@dataclass(frozen=True)
class Moment:
    time_s: float
    fields: dict[str, Fields]  # by source, in the plant file's units
    truth: dict[str, Mapping[str, Any]]  # by asset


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
        yield moment


class _SimulatedAsset:
    def __init__(self, asset: Asset, seed: int, faults: Sequence[Fault], start_s: float, per_period: int) -> None:
        self._asset, self._faults = asset, faults
        rng = np.random.default_rng([seed, zlib.crc32(asset.name.encode())])
        self.simulator = simulator_class(asset.kind.name)(asset.settings, asset.wiring, rng)
        self._step_s = asset.wiring.period_s / per_period
        self._steps = math.ceil(start_s / self._step_s)
        self._parts = Counter((binding.signal.name, binding.entry) for binding in asset.bindings)
        self._last: Fields = {}
        for fault in faults:
            self._check(fault)

    @property
    def next_s(self) -> float:
        return round(self._steps * self._step_s, 6)

    def step(self, moment: Moment, elapsed_s: float) -> None:
        sizes = dict.fromkeys(self.simulator.faults, 0.0)
        active = [(fault, strength) for fault in self._faults if (strength := fault.strength(elapsed_s))]
        for fault, strength in active:
            if fault.name in sizes:
                sizes[fault.name] += strength * _size(fault, self.simulator.faults[fault.name].default_size)
        frame = self.simulator.step(moment.time_s, self._step_s, sizes)
        self._steps += 1
        readings = {binding.name: self._read(frame, binding) for binding in self._asset.bindings}
        for fault, strength in active:
            if fault.name in SENSOR_FAULTS:
                self._spoil(readings, fault, strength)
        self._last = readings
        moment.truth[self._asset.name] = frame.truth
        for binding in self._asset.bindings:
            if (value := readings[binding.name]) is not None:
                moment.fields.setdefault(binding.source, {})[binding.field] = value

    def _read(self, frame: Frame, binding: Binding) -> float | str | None:
        value: Any = frame.signals.get(binding.signal.name)
        if value is not None and binding.signal.many:
            value = value[binding.entry]
        if isinstance(value, Flow):
            value = value.kg_s if binding.by_mass else value.m3_s
        if value is None or isinstance(value, str):
            return value
        raw = (value / self._parts[binding.signal.name, binding.entry] - binding.offset) / binding.gain
        return float(f"{raw:.7g}")

    def _spoil(self, readings: Fields, fault: Fault, strength: float) -> None:
        if fault.target is None:
            readings.update(dict.fromkeys(readings))
            return
        name, value = fault.target, readings[fault.target]
        if fault.name == "dead":
            readings[name] = None
        elif fault.name == "stuck":
            readings[name] = self._last.get(name, value)
        elif fault.name == "error_code":
            readings[name] = _size(fault, -127.0)
        elif fault.name == "swapped":
            other = self._swap_partner(name)
            readings[name], readings[other] = readings[other], value
        elif isinstance(value, float):
            readings[name] = round(value + strength * _size(fault, 2.0) / self._binding(name).gain, 6)

    def _binding(self, name: str) -> Binding:
        return next(binding for binding in self._asset.bindings if binding.name == name)

    def _swap_partner(self, name: str) -> str:
        own = self._binding(name)
        for binding in self._asset.bindings:
            if binding.signal is own.signal and binding.entry == own.entry + 2:
                return binding.name
        raise ValueError(f"{name} has no next but one in its list to be swapped with")

    def _check(self, fault: Fault) -> None:
        known = [*SENSOR_FAULTS, *self.simulator.faults]
        if fault.name not in known:
            raise ValueError(f"there is no fault {fault.name!r}; {suggest(fault.name, known)}")
        fields = [binding.name for binding in self._asset.bindings]
        if fault.name in SENSOR_FAULTS and (fault.target or fault.name != "dead") and fault.target not in fields:
            raise ValueError(f"{fault.name} needs a field of {fault.asset}; {suggest(fault.target or '', fields)}")
        if fault.name == "swapped" and fault.target:
            self._swap_partner(fault.target)


def _size(fault: Fault, default: float) -> float:
    return default if fault.size is None else fault.size
