"""One coil from snapshot to estimate: check its signals, and then take the path that they allow."""

import math
from collections.abc import Mapping

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.exchanger import limits, regime
from thermowatch.exchanger.fan_heat import KNOWN_SIGMA_K, FanHeat
from thermowatch.exchanger.heat import HEAT, SOURCE, HeatRate
from thermowatch.exchanger.instruments import Instruments, Reading
from thermowatch.exchanger.metered import CONDENSATE, EXPECTED, OF_A_RUNNING_COIL, Metered
from thermowatch.exchanger.point import Reader
from thermowatch.exchanger.rating import rated_point
from thermowatch.exchanger.settings import FAN_SIGNALS, ExchangerSettings
from thermowatch.exchanger.unmetered import Unmetered
from thermowatch.exchanger.valves import Command
from thermowatch.learning.state import State
from thermowatch.online.baseline import Baseline
from thermowatch.online.score import Score
from thermowatch.physics.liquids import freezing_point_c


class Exchanger(Model):
    saved = ("instruments", "metered", "unmetered")

    def __init__(self, settings: ExchangerSettings, wiring: Wiring) -> None:
        self._settings, self._wiring, self._is_metered = settings, wiring, settings.is_metered(wiring)
        self._reader, self._rated = Reader(settings, wiring), rated_point(settings) if settings.rating else None
        self._heat, self._freezing_c = HeatRate(self._reader, wiring), freezing_point_c(settings.fluid, settings.glycol)
        self.metered = Metered(settings, wiring, self._reader, self._rated)
        self.unmetered = Unmetered(settings, wiring, self._rated)
        self.instruments = Instruments(settings, wiring, self._reader, self.metered.law)

    def step(self, snapshot: Snapshot) -> Estimate:
        estimate, fan_heat = Estimate(), self.instruments.fan_heat
        self.metered.gate.wait(snapshot.elapsed_s)
        self.unmetered.gate.wait(snapshot.elapsed_s)
        is_gap = self.metered.gate.is_gap

        # Check the signals. A baseline that is still being gathered starts again if the fan's heat proves different.
        reading, command = self.instruments.read(snapshot, 0.0 if is_gap else snapshot.elapsed_s, estimate)
        if not self._baseline.is_fitted and abs(fan_heat.unpinned_k) > KNOWN_SIGMA_K:
            self._start_baseline()

        # Choose the path, and end the steady running of any other.
        is_running = bool(reading.flows.air and command.runs)
        is_modelled = is_running and self._is_metered and not self._why_not_modelled(reading)
        if is_gap or not is_modelled:
            self.metered.stop(snapshot.time_s, fan_heat)
        if is_gap or not is_running:
            self.unmetered.stop(snapshot.time_s)

        own = reading if command.is_alone else reading.without_air_outlet()
        if is_modelled:
            point, surface = self.metered.step(own, fan_heat, estimate)
            self._heat.give(own.snapshot, point, own.air, surface, estimate)
        elif is_running:
            self._step_by_the_air(own, estimate)
        else:
            self._step_not_running(own, command, estimate)

        # The valve and frost are watched on every path.
        self.instruments.valves.judge(*reading, estimate)
        limits.observe_freezing(reading.snapshot, bool(reading.flows.water), self._freezing_c, estimate)
        for label in snapshot.labels:
            self.metered.condensation.learn(label)
        return estimate

    def _why_not_modelled(self, reading: Reading) -> str | None:
        if not self._is_metered:
            return "it takes both flows and the water's inlet temperature"
        is_at_zero = reading.flows.water is False
        return self._reader.why_no_inlets(reading.snapshot) or ("the water meter shows no flow" if is_at_zero else None)

    def _step_by_the_air(self, reading: Reading, estimate: Estimate) -> None:
        """A running coil that has no meters, or has lost an inlet."""
        snapshot, point, air, _ = reading
        surface = regime.by_the_air(point, self._settings.direction)
        self._heat.give(snapshot, point, air, surface, estimate)
        estimate.lack(self._why_not_modelled(reading) or "", "regime", EXPECTED, CONDENSATE, *OF_A_RUNNING_COIL)
        if surface.regime or not self._is_metered:
            estimate.give("regime", surface.regime or "running")
        if surface.regime == "dry" or (surface.regime and point.air_kg_s > 0):
            estimate.give(CONDENSATE, surface.condensed and surface.condensed * point.air_kg_s)
        if not self._is_metered:
            pinned = self._reader.with_warmer_outlet(point, self.instruments.fan_heat.unpinned_k)
            self.unmetered.step(snapshot, pinned, air, estimate)
            limits.observe_delta_t(snapshot, point, self._rated, [], estimate)

    def _step_not_running(self, reading: Reading, command: Command, estimate: Estimate) -> None:
        """Off, or not known to run."""
        snapshot, point, air, flows = reading
        if command.runs is False or (flows.air is False and not flows.water):
            self._heat.give_none(point, air, flows.air is False or flows.water is False, estimate)
        else:
            self._heat.give(snapshot, point._replace(air_out_c=math.nan), air, regime.UNTOLD, estimate)
        if flows.air is False or command.runs is False:
            estimate.values |= {"regime": "off", EXPECTED: 0.0, CONDENSATE: 0.0}
            estimate.lack("the fan is off" if flows.air is False else "no water flows", *OF_A_RUNNING_COIL)
            return
        signals = (*FAN_SIGNALS, "water_flow", "valve", "air_in_temperature", "air_out_temperature")
        why = snapshot.lacks(*(name for name in signals if name in self._wiring)) or "nothing shows whether water flows"
        estimate.lack(why, "regime", EXPECTED, CONDENSATE, *OF_A_RUNNING_COIL)
        if HEAT in estimate.unknown:
            estimate.lack(why, HEAT, SOURCE)

    def scores(self) -> Mapping[str, Score]:
        return {EXPECTED: self.metered.score}

    def adopt(self, trained: State) -> None:
        """The baseline stays: history does not say when the coil was healthy."""
        self.metered.adopt(trained)

    def baseline(self) -> Mapping[str, str | float]:
        facts = self._baseline.describe() | {"fan heat in K": self.instruments.fan_heat.typical_k}
        if ratios := self._baseline.ratios(measures=1):
            facts |= {"capacity ratio lately": ratios[0][0], "conductance ratio lately": ratios[1][0]}
        return facts

    @property
    def has_baseline(self) -> bool:
        return self._baseline.is_ready

    def reset_baseline(self) -> None:
        """The thermometers are taken as they now are, too."""
        self.instruments.fan_heat = FanHeat(self._settings, self._wiring)
        self._start_baseline()

    @property
    def _baseline(self) -> Baseline:
        return self.metered.health if self._is_metered else self.unmetered.health

    def _start_baseline(self) -> None:
        self.instruments.fan_heat.pinned_k = self.instruments.fan_heat.typical_k
        self.metered.reset_baseline()
        self.unmetered.reset_baseline()
