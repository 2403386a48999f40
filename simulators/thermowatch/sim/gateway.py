"""One asset's devices, read together, with the faults that have been put into them."""

from collections.abc import Iterator, Sequence

from thermowatch.engine.plant import Asset
from thermowatch.engine.schema import suggest
from thermowatch.sim.base import Fault, Frame
from thermowatch.sim.devices import Device
from thermowatch.sim.sensors import NEEDS_FIELD

Fields = dict[str, float | str | None]
_RESET_C = 85.0


class Gateway:
    def __init__(self, asset: Asset) -> None:
        weights: dict[tuple[str, int], list[float]] = {}
        for binding in asset.bindings:
            weights.setdefault((binding.signal.name, binding.entry), []).append(binding.weight)
        self._devices = {each.name: Device(each, weights[each.signal.name, each.entry]) for each in asset.bindings}
        self._last: Fields = {}
        self._resets_done: set[Fault] = set()

    def check(self, fault: Fault) -> None:
        """Raises ValueError if it does not fit the asset."""
        if (fault.target or fault.name in NEEDS_FIELD) and fault.target not in self._devices:
            raise ValueError(
                f"{fault.name} needs a field of {fault.asset}; {suggest(fault.target or '', self._devices)}"
            )
        if fault.name == "swapped" and fault.target:
            self._swap_partner(fault.target)
        if fault.name == "reset" and not any(device.binding.counter for device in self._struck(fault).values()):
            raise ValueError("reset needs a field with `counter = true`")

    def read(self, frame: Frame, step_s: float, faults: Sequence[Fault], elapsed_s: float) -> Fields:
        errors = dict.fromkeys(self._devices, 0.0)
        for fault in faults:
            if fault.name == "offset" and fault.target:
                errors[fault.target] += fault.strength(elapsed_s) * fault.size_or(2.0)
            elif fault.name == "reset" and fault not in self._resets_done:
                self._resets_done.add(fault)
                for device in self._struck(fault).values():
                    device.total = fault.size_or(0.0)
        readings = {name: device.read(frame, step_s, errors[name]) for name, device in self._devices.items()}
        for fault in faults:
            for name, device in self._struck(fault).items():
                readings |= self._spoiled(fault, name, device, readings)
        self._last = readings
        return readings

    def wrong_stamps_s(self, faults: Sequence[Fault], time_s: float, elapsed_s: float) -> Iterator[tuple[str, float]]:
        for fault in faults:
            stamps_s = {"clock": time_s - 3600 * fault.size_or(6.0), "clock_1970": elapsed_s - fault.start_s + 60}
            if fault.name in stamps_s:
                yield from ((device.binding.source, stamps_s[fault.name]) for device in self._struck(fault).values())

    def offline_sources(self, faults: Sequence[Fault]) -> set[str]:
        struck = (self._struck(fault).values() for fault in faults if fault.name == "offline")
        return {device.binding.source for devices in struck for device in devices}

    def _struck(self, fault: Fault) -> dict[str, Device]:
        return {fault.target: self._devices[fault.target]} if fault.target else self._devices

    def _spoiled(self, fault: Fault, name: str, device: Device, readings: Fields) -> Fields:
        binding = device.binding
        match fault.name:
            case "dead":
                return {name: None}
            case "stuck":
                return {name: self._last.get(name, readings[name])}
            case "zero":
                return {name: 0.0}
            case "error_code" if fault.target or fault.size is not None:
                return {name: fault.size_or(-127.0)}
            case "error_code" if binding.signal.quantity == "temperature":
                return {name: round((_RESET_C - binding.offset) / binding.gain, 6)}
            case "swapped":
                other = self._swap_partner(name)
                return {name: readings[other], other: readings[name]}
        return {}

    def _swap_partner(self, name: str) -> str:
        own = self._devices[name].binding
        for other, device in self._devices.items():
            if device.binding.signal is own.signal and device.binding.entry == own.entry + 2:
                return other
        raise ValueError(f"{name} has no next but one in its list to be swapped with")
