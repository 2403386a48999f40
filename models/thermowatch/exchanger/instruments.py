"""A coil's signals, checked: without the fan's heat, and without any sensor that physics contradicts."""

import math
from typing import NamedTuple

from thermowatch.contract import Estimate, Snapshot, Wiring
from thermowatch.exchanger import running
from thermowatch.exchanger.fan_heat import MAX_DRIFT_K, Air, FanHeat
from thermowatch.exchanger.law import CoilLaw
from thermowatch.exchanger.point import OperatingPoint, Reader
from thermowatch.exchanger.running import Flows
from thermowatch.exchanger.sensors import WATER_PAIR, Sensors
from thermowatch.exchanger.settings import ExchangerSettings
from thermowatch.exchanger.valves import Command, Valves
from thermowatch.learning.state import Stateful
from thermowatch.online.sensors import without
from thermowatch.online.steady import POINT_S


class Reading(NamedTuple):
    snapshot: Snapshot
    point: OperatingPoint
    air: Air
    flows: Flows

    def without_air_outlet(self) -> "Reading":
        snapshot = without(self.snapshot, "air_out_temperature", "the other coil may be changing the air too")
        return self._replace(snapshot=snapshot, point=self.point._replace(air_out_c=math.nan))


class Instruments(Stateful):
    saved = ("fan_heat", "sensors", "valves")

    def __init__(self, settings: ExchangerSettings, wiring: Wiring, reader: Reader, law: CoilLaw) -> None:
        self._settings, self._wiring, self._reader, self._law = settings, wiring, reader, law
        self.sensors, self.valves = Sensors(settings.settling_time, reader.meters), Valves(settings, wiring)
        self.fan_heat = FanHeat(settings, wiring)

    def read(self, snapshot: Snapshot, step_s: float, estimate: Estimate) -> tuple[Reading, Command]:
        """A sensor that is contradicted is named, and is then as good as missing. `step_s` is 0 after a gap."""
        reading = first = self._read(snapshot)
        faults = self.sensors.faults(*first, self._law.fitted, step_s)
        if abs(self.fan_heat.drift_k) > MAX_DRIFT_K:  # it may be either thermometer, but health rests on this one
            faults["air_out_temperature"] = "drifted"
        estimate.bad_signals = {(name, 0): fault for name, fault in faults.items()}
        if self.sensors.doubts_water:
            faults = dict.fromkeys(WATER_PAIR, "in doubt") | faults
        for name, fault in faults.items():
            snapshot = without(snapshot, name, f"{name} is {fault}")
        if faults:
            reading = self._read(snapshot)
        if "air_flow" in faults:
            reading = reading._replace(flows=reading.flows._replace(air=first.flows.air is not None))
        command = self.valves.see(*reading, step_s)
        if command.is_idle and not self.sensors.no_water.is_proven:
            self.fan_heat.learn_idle(first.air, min(step_s, POINT_S), is_proven=first.flows.water is False)
        return reading, command

    def _read(self, snapshot: Snapshot) -> Reading:
        point = self._reader.read(snapshot)
        air = self.fan_heat.see(snapshot, point)
        point = point._replace(air_out_c=point.air_out_c - air.fan_heat_k)
        flows = running.flows(snapshot, point, self._law.highest_flows, self._settings, self._wiring)
        return Reading(snapshot, point, air, flows)
