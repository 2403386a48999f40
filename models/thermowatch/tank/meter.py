"""The flow meters: the volume that passes between profiles, and whether the probes bear it out."""

import math

from thermowatch.contract import Snapshot, Wiring
from thermowatch.learning.state import Stateful
from thermowatch.tank.kind import FLOWS
from thermowatch.tank.settings import TankSettings
from thermowatch.tank.vessel import Vessel

_SMOOTHING, _TALLY_MEMORY = 0.015, 2.0  # in turnovers
_IDLE_SPEED = 1 / 30  # of the typical speed
_JUDGE_AFTER_SEEN, _JUDGE_AFTER_METERED = 0.1, 0.5  # of what the whole tank holds between its two waters
_WORST_RATIO = 2.0
_METER_SIGMA, _CONSTANT_SIGMA = 0.03, 0.25


class Meter(Stateful):
    """Rates are in volumes a second, positive when charging."""

    saved = ("rate", "raw", "smoothed", "passed", "slack", "tallies", "strikes", "suspect")

    def __init__(self, settings: TankSettings, wiring: Wiring, vessel: Vessel) -> None:
        self._turnover_s, idle_m3_h = vessel.turnover_s, settings.idle_flow_m3_h
        self._idle_rate = idle_m3_h / 3600 / vessel.volume_m3 if idle_m3_h else _IDLE_SPEED / vessel.turnover_s
        self._scales = {
            name: sign / vessel.volume_m3 / (vessel.density_kg_m3 if name in wiring.by_mass else 1)
            for name, sign in FLOWS.items()
            if name in wiring
        }
        self.is_wired, self.sees_both_ways = bool(self._scales), "flow" in wiring or len(self._scales) == 2
        self.sigma = _CONSTANT_SIGMA if wiring.constants & self._scales.keys() else _METER_SIGMA
        self.strikes, self.suspect = 0, "flow"
        self.forget()

    def forget(self) -> None:
        self.rate = self.raw = self.smoothed = self.passed = math.nan
        self.slack = 0.0
        self.tallies = [[0.0] * 3, [0.0] * 3]  # while it reads no flow, which a coil may fill, and while it reads one

    @property
    def is_wrong(self) -> bool:
        return self.strikes >= 2 and self.suspect in self._scales

    @property
    def is_sound(self) -> bool:
        return self.rate == self.rate and not self.is_wrong

    def read(self, snapshot: Snapshot) -> None:
        elapsed_s, values = snapshot.elapsed_s, snapshot.values
        self.raw = sum(values[name] * scale for name, scale in self._scales.items()) if self._scales else math.nan
        rate = 0.0 if abs(self.raw) < self._idle_rate else self.raw
        self.passed += (rate + self.rate) / 2 * elapsed_s
        self.slack += 0.3 * abs(rate - self.rate) * elapsed_s  # the change may have come at any time in between
        if rate * self.smoothed > 0 and 0.7 < rate / self.smoothed < 1.4:
            self.smoothed -= math.expm1(-elapsed_s / self._turnover_s / _SMOOTHING) * (rate - self.smoothed)
        else:
            self.smoothed = rate
        self.rate = rate

    def take(self) -> tuple[float, float]:
        """The volumes that have passed since the last call, and their error. NaN if some may have gone unmetered."""
        taken, self.passed, self.slack = (self.passed, self.slack), 0.0, 0.0
        return taken if taken[0] or self.sees_both_ways else (math.nan, 0.0)

    def audit(self, terms: tuple[float, float, float], seconds: float, step: float, blur: float) -> None:
        """Weigh the charge that the meter claims against what the probes gained, and blame it if nothing else can be.

        `terms` are those two and what the ends gained: a coil warms the ends too, and so does a wrong guess at the
        inlet. `step` lies between the two waters, and `blur` is the least gain that is neither noise nor ripple.
        """
        if terms[0] != terms[0]:
            return
        keep = math.exp(-seconds / self._turnover_s / _TALLY_MEMORY)
        tally = self.tallies[bool(self.rate)]
        tally[:] = metered, seen, at_ends = [keep * total + term for total, term in zip(tally, terms, strict=True)]
        enough = max(_JUDGE_AFTER_SEEN * step, blur)
        if abs(seen) < enough and abs(metered) < max(_JUDGE_AFTER_METERED * step, 2 * enough):
            return
        larger, tally[:] = max(seen, metered, key=abs), [0.0] * 3
        suspect = "flow" if "flow" in self._scales else "charge_flow" if larger > 0 else "discharge_flow"
        could_be_unmetered = not self.sees_both_ways and (suspect not in self._scales or larger == metered)
        if seen * metered > 0 and 1 / _WORST_RATIO < metered / seen < _WORST_RATIO:
            self.strikes = max(self.strikes - (suspect == self.suspect), 0)
        elif abs(at_ends) < abs(larger) / 2 and not could_be_unmetered:
            self.strikes, self.suspect = min(self.strikes + 1, 3), suspect
