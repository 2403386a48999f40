"""A spouted bed in batch work. Its heat transfer is a made-up law, near equation 6 but not the same."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from thermowatch.contract import Wiring
from thermowatch.physics.gas import dry_air
from thermowatch.sim.base import Frame, ProcessFault, Simulator
from thermowatch.sim.sensors import sense
from thermowatch.spouted_bed.settings import BedSettings

_BATCH_S = 2 * 3600.0
_SETTLING_S = 900.0
_LABEL_EVERY_S = 1200.0
_LABEL_NOISE = 0.03
_DEFAULT_SPOUTING_M_S = 2.5


class BedSimulator(Simulator):
    faults: ClassVar = {
        "coated_probe": ProcessFault("the probe transfers less heat, by this share", 0.3),
        "weak_blower": ProcessFault("the gas is slower, by this share", 0.7),
    }

    def __init__(self, settings: BedSettings, wiring: Wiring, rng: np.random.Generator) -> None:
        self._bed, self._rng = settings, rng
        self._spouting_m_s = settings.minimum_spouting_velocity_m_s or _DEFAULT_SPOUTING_M_S
        self._reynolds_power = 0.516 + rng.choice([-1, 1]) * rng.uniform(0.06, 0.14)
        self._archimedes_power = 0.033 + rng.uniform(0.02, 0.08)
        self._constant = rng.uniform(0.7, 1.3)
        self._target = self._now = self._new_set_point()

    def step(self, time_s: float, step_s: float, faults: Mapping[str, float]) -> Frame:
        if time_s % _BATCH_S < step_s:
            self._target = self._new_set_point()
        self._now = self._target + (self._now - self._target) * math.exp(-step_s / _SETTLING_S)
        velocity_m_s, temperature_c = self._now.tolist()
        velocity_m_s *= max(1 - faults["weak_blower"], 0.0)
        gas, diameter_m = dry_air(temperature_c), self._bed.mean_diameter_m
        kinematic_m2_s = gas.viscosity_pa_s / gas.density_kg_m3
        reynolds = velocity_m_s * diameter_m / kinematic_m2_s
        archimedes = 9.81 * diameter_m**3 / kinematic_m2_s**2 * self._bed.particle_density_kg_m3 / gas.density_kg_m3
        spouting = velocity_m_s >= self._spouting_m_s
        moving = self._constant * reynolds**self._reynolds_power * archimedes**self._archimedes_power * gas.prandtl**0.4
        nusselt = (0.3 + 0.25 * moving * spouting) * (1 - faults["coated_probe"])
        coefficient = nusselt * gas.conductivity_w_m_k / diameter_m
        labelled = time_s % _LABEL_EVERY_S < step_s
        signals = {
            "gas_velocity": sense(velocity_m_s, self._rng, 0.02, 0.01),
            "gas_temperature": sense(temperature_c, self._rng, 0.3, 0.1),
            "measured_coefficient": sense(coefficient, self._rng, _LABEL_NOISE * coefficient, 0.1)
            if labelled
            else None,
        }
        regime = "spouting" if spouting else "not_spouting"
        return Frame(signals, {"nusselt": nusselt, "coefficient_watts_per_m2_kelvin": coefficient, "regime": regime})

    def _new_set_point(self) -> np.ndarray:
        return np.array([self._spouting_m_s * self._rng.uniform(1.1, 3.0), self._rng.uniform(40, 500)])


SIMULATOR = BedSimulator
