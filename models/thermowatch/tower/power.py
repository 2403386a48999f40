"""Every estimate of a tower's power, from the water side, the air side and the plume."""

import math

from thermowatch.contract import Estimate, Snapshot, Wiring
from thermowatch.learning.state import State, Stateful
from thermowatch.tower.agreement import Agreement
from thermowatch.tower.balance import WATER_METER_SIGMA, Z90, Power, water_power
from thermowatch.tower.camera import Camera, Reading
from thermowatch.tower.channel import Guess, air_guess, plume_guess
from thermowatch.tower.fusion import NETWORK, POWER, Fusion, Sources
from thermowatch.tower.network import Inputs, Networks
from thermowatch.tower.pace import Pace
from thermowatch.tower.scene import NO_WATER, Scene, water_side
from thermowatch.tower.settings import TowerSettings

SOURCES = "power_sources"
_LESSONS = ("water", "air", "plume", "water_taught")  # the part of the fusion that is not about the present


class Powers(Stateful):
    saved = ("camera", "networks", "fusion", "agreement")

    def __init__(self, settings: TowerSettings, wiring: Wiring) -> None:
        self._settings, self._wiring = settings, wiring
        self.camera, self.networks, self.fusion = Camera(settings, wiring), Networks(), Fusion(wiring)
        self.reset_baseline()

    def reset_baseline(self) -> None:
        self.agreement = Agreement(self._settings.baseline_time, self._settings.fan_m3_s(self._wiring))

    def step(
        self,
        snapshot: Snapshot,
        scene: Scene | str,
        water_kg_s: float,
        expected_cold: tuple[float, float] | None,
        pace: Pace,
        estimate: Estimate,
    ) -> None:
        """`expected_cold`, a temperature and its standard deviation, stands in for a missing cold water signal."""
        water = water_side(snapshot, water_kg_s)
        air = scene if isinstance(scene, str) else scene.air_side(self._settings, self._wiring)
        air = snapshot.lacks("exhaust_temperature") or air
        reading = self.camera.step(snapshot.time_s, scene, snapshot.labels, self.networks)
        if water_kg_s == 0:  # and then the exhaust is not saturated
            water, air, reading = Power(0.0, 0.0, 0.0), NO_WATER, NO_WATER
        plume = reading if isinstance(reading, str) else Power(reading.watts, 0.0, reading.sigma)
        for side, power in (("water", water), ("air", air), ("plume", plume)):
            _give(estimate, f"power_from_{side}_watts", power)

        # Impossibly cold water is a wrong sensor, whether the water's or the weather's. The air side suffers less.
        too_cold = estimate.intervals.get("approach_kelvin", (0.0, 0.0))[1] < 0
        if too_cold and _clear(air):
            water = "the cold water is under the wet bulb"
        elif isinstance(water, Power) and water.is_negative:
            water, expected_cold = "the water leaves warmer than it comes in", None
        measured = isinstance(water, Power)
        if not measured and expected_cold and water_kg_s > 0:
            water = water_power(water_kg_s, snapshot.values["water_in_temperature"], *expected_cold)
        is_new = "water_out_temperature" in snapshot.fresh and not too_cold
        settled = pace.is_settled(snapshot.time_s)
        shift = self._compare(_clear(water) if measured else None, _clear(air), settled, estimate)
        guesses = self._guesses(scene, _clear(air), reading, settled)
        sources = Sources(_clear(water), measured, is_new and not shift, *guesses)
        beliefs = self.fusion.believe(sources)
        _give(estimate, NETWORK, self.fusion.network(beliefs, alone=True) or _why_none(air, plume))
        sides = {"water side" if measured else "expected cold water": water, "air side": air, "plume": plume}
        if (fused := self.fusion.fused(beliefs)) and shift:  # either side may be the wrong one
            fused = fused._replace(scale_sigma=max(fused.scale_sigma, WATER_METER_SIGMA + abs(shift) / Z90))
        _give_best(estimate, fused, sides)
        self.fusion.learn(snapshot.time_s, sources, beliefs, snapshot.labels, pace)

    def restart(self) -> None:
        self.camera.restart()
        self.fusion.restart()

    def trained(self) -> State | None:
        """All that labels have taught, or None if there were none."""
        fusion = self.fusion
        if not any(channel.correction.labels for channel in (fusion.water, fusion.air, fusion.plume)):
            return None
        lessons = {name: state for name, state in fusion.state().items() if name in _LESSONS}
        return {"entrainment": self.camera.entrainment, "networks": self.networks.state(), "fusion": lessons}

    def adopt(self, trained: State) -> None:
        self.camera.entrainment = list(trained["entrainment"])
        self.camera.restart()
        self.networks.restore(trained["networks"])
        # Predictions that await labels came from the old networks, and would teach the new ones wrongly.
        self.fusion = Fusion(self._wiring)
        self.fusion.restore(self.fusion.state() | trained["fusion"])

    def _compare(self, water: Power | None, air: Power | None, settled: bool, estimate: Estimate) -> float:
        """How far the two sides have parted since the baseline, as a logarithm; 0 while they agree."""
        if not (water and air):
            return 0.0
        agreement = self.agreement
        if settled:
            agreement.add(water, air, self._wiring.period_s)
            estimate.observe("sides_parted", abs(agreement.sigmas), ratio=math.exp(agreement.shift))
        return agreement.shift if agreement.is_broken else 0.0

    def _guesses(
        self, scene: Scene | str, air: Power | None, reading: Reading | str, settled: bool
    ) -> tuple[Guess | None, Guess | None]:
        """The networks' guesses from the air side, and from the plume alone."""
        seen = None if isinstance(reading, str) else reading
        if isinstance(scene, str) or not (air or seen):
            return None, None
        inputs = Inputs(self._settings, scene)
        if not inputs.usual_w > 0:
            return None, None
        from_air = None
        if air:
            log_factor = self.networks.log_factor("air", inputs.row(air, None))
            from_air = air_guess(air, log_factor, scene, inputs, seen, settled)
        return from_air, plume_guess(seen, scene, inputs) if seen else None


def _clear(power: Power | str) -> Power | None:
    return power if isinstance(power, Power) and power.is_clear else None


def _give(estimate: Estimate, name: str, power: Power | str) -> None:
    if isinstance(power, str):
        estimate.lack(power, name)
    else:
        estimate.give(name, power.watts, power.interval)


def _give_best(estimate: Estimate, fused: Power | None, sides: dict[str, Power | str]) -> None:
    """`sides` has the most direct first. If that shows next to no load it stands alone, for fusion works in ratios."""
    known = {name: power for name, power in sides.items() if isinstance(power, Power)}
    if not known:
        estimate.lack(_why_none(*sides.values()), POWER, SOURCES)
        return
    name, first = next(iter(known.items()))
    if fused and first.is_clear:
        _give(estimate, POWER, fused)
        estimate.give(SOURCES, ", ".join(name for name, power in known.items() if power.is_clear))
    else:
        _give(estimate, POWER, first)
        estimate.give(SOURCES, name)


def _why_none(*sides: Power | str) -> str:
    reasons = (side if isinstance(side, str) else "the load is too small" for side in sides)
    return "; ".join(dict.fromkeys(reasons))
