"""Which way the water flows and how fast, from the meter or from the profile."""

import math
from typing import Literal, NamedTuple

from thermowatch.contract import Snapshot, Wiring
from thermowatch.learning.state import Stateful
from thermowatch.tank.front import Tracker
from thermowatch.tank.settings import TankSettings
from thermowatch.tank.vessel import Vessel

Mode = Literal["charging", "discharging", "idle"]
# Times are in turnovers and rates in shares of the typical speed (see `vessel.py`).
_QUICK, _SLOW = 0.015, 0.15
_CLEAR_QUICKLY, _CLEAR_SLOWLY = 0.12, 0.03
_CLEAR_SIGMAS = 3.5  # with noisy probes, a flow must also stand this far out of the noise
_CALM, _JITTER_SAMPLES = 0.6, 40  # in a faster flow, a change of rate need not be noise
_JITTER_PER_SIGMA = 1.95  # the mean size of a second difference of white noise
_JUDGE_AFTER_SEEN, _JUDGE_AFTER_METERED = 0.1, 0.5  # of the capacity
_TALLY_MEMORY = 2.0
_WORST_RATIO = 2.0
_IDLE_SPEED = 1 / 30
_MIDDLE = (0.15, 0.85)  # here a front has to move with the flow; nearer an end it may be past the port
_AT_THE_END, _NEARLY_SPENT = 0.04, 0.3
_SMALLEST_DIFFERENCE = 0.15  # between the ends, for the power to tell the flow

Ends = tuple[float, float]  # the warmth of the water that enters or leaves at the bottom and at the top


class Operation(NamedTuple):
    mode: Mode
    power: float  # in design capacities a second, positive when charging
    rate: float  # in volumes a second, smoothed, of the same sign
    supply: float  # the warmth at the end that a discharge draws from
    inlet_charge: float  # of the water at the other end: 0 at the design return, 1 at the design supply


def _noise_gain(first: float, second: float) -> float:
    """How much of white noise is left in its differences, once they are smoothed by each of these shares."""
    return first * second * math.sqrt(2 / ((2 - first) * (2 - second) * (first + second - first * second)))


class Trend(Stateful):
    """The power that the profile shows. Slow flows stand out from the noise only over a longer time."""

    saved = ("rate", "latest", "quick", "slow", "watched", "jitter", "samples", "least_quick", "least_slow")

    def __init__(self) -> None:
        self.jitter, self.samples = 0.0, 0
        self.least_quick, self.least_slow = _CLEAR_QUICKLY, _CLEAR_SLOWLY
        self.forget()

    def forget(self) -> None:
        self.rate = self.latest = self.quick = self.slow = self.watched = 0.0

    @property
    def is_clear(self) -> bool:
        return abs(self.quick) > self.least_quick

    def add(self, gained: float, elapsed: float) -> None:
        self.watched += elapsed
        first, quickly = self._share(elapsed, _QUICK / 3), self._share(elapsed, _QUICK)
        slowly, before, surprise = -math.expm1(-elapsed / _SLOW), abs(self.quick), abs(gained - self.rate * elapsed)
        # Smoothed twice, since differences of noisy readings are noisiest over the shortest times.
        self.rate = gained / elapsed
        self.latest += first * (self.rate - self.latest)
        self.quick += quickly * (self.latest - self.quick)
        self.slow += slowly * (self.latest - self.slow)
        if max(before, abs(self.quick)) < _CALM:
            self.samples = min(self.samples + 1, _JITTER_SAMPLES)
            self.jitter += (surprise - self.jitter) / self.samples
        noise = _CLEAR_SIGMAS * self.jitter / _JITTER_PER_SIGMA / elapsed
        self.least_quick = max(_CLEAR_QUICKLY, min(noise * _noise_gain(first, quickly), _CALM))
        self.least_slow = max(_CLEAR_SLOWLY, noise * _noise_gain(first, slowly))
        # Or a flow would seem to go on for hours after it stops. Noise alone may make a slow one just clear.
        if abs(self.quick) > min(2 * self.least_quick, _CALM):
            self.slow = 0.0

    def _share(self, elapsed: float, memory: float) -> float:
        """Until the memory has filled, this gives the plain mean."""
        return math.expm1(-elapsed / memory) / math.expm1(-self.watched / memory)

    def power(self) -> float | None:
        """In design capacities for each turnover; None until the profile has been watched for long enough."""
        if self.watched < _QUICK / 2:
            return None
        if self.is_clear:
            return self.quick
        return self.slow if abs(self.slow) > self.least_slow else 0.0


class Meter(Stateful):
    """The flow meter's volume between profiles, and whether the profile bears it out."""

    saved = ("rate", "smoothed", "passed", "slack", "metered", "seen", "strikes")

    def __init__(self, vessel: Vessel) -> None:
        self._turnover_s = vessel.turnover_s
        self.strikes = 0
        self.forget()

    def forget(self) -> None:
        self.rate = self.smoothed = self.passed = math.nan  # volumes, positive when charging
        self.slack = self.metered = self.seen = 0.0

    @property
    def is_wrong(self) -> bool:
        return self.strikes >= 2

    @property
    def is_sound(self) -> bool:
        return self.rate == self.rate and not self.is_wrong

    def read(self, rate: float, elapsed_s: float) -> None:
        self.passed += (rate + self.rate) / 2 * elapsed_s
        self.slack += 0.3 * abs(rate - self.rate) * elapsed_s  # the change may have come at any time in between
        if rate * self.smoothed > 0 and 0.7 < rate / self.smoothed < 1.4:
            self.smoothed -= math.expm1(-elapsed_s / self._turnover_s / _QUICK) * (rate - self.smoothed)
        else:
            self.smoothed = rate
        self.rate = rate

    def take(self) -> tuple[float, float]:
        """The volumes that have passed since the last call, and their error."""
        taken, self.passed, self.slack = (self.passed, self.slack), 0.0, 0.0
        return taken

    def audit(self, metered: float, seen: float, elapsed: float, spacing: float) -> None:
        """Weigh the charge that the meter claims against what the profile gained. It catches gross faults only.

        Between two probes the profile takes the meter's word, so the tally has to span most of a `spacing`.
        """
        if metered != metered:
            return
        keep = math.exp(-elapsed / _TALLY_MEMORY)
        self.metered, self.seen = keep * self.metered + metered, keep * self.seen + seen
        if abs(self.seen) > max(_JUDGE_AFTER_SEEN, 0.8 * spacing) or abs(self.metered) > _JUDGE_AFTER_METERED:
            agree = self.seen * self.metered > 0 and 1 / _WORST_RATIO < self.metered / self.seen < _WORST_RATIO
            self.strikes = max(self.strikes - 1, 0) if agree else min(self.strikes + 1, 3)
            self.metered = self.seen = 0.0


class Flow(Stateful):
    """The meter while it is sound, and otherwise the trend."""

    saved = ("meter", "trend", "charge")

    def __init__(self, settings: TankSettings, wiring: Wiring, vessel: Vessel) -> None:
        self._vessel, idle_m3_h = vessel, settings.idle_flow_m3_h
        self._volumes_per_flow = 1 / vessel.volume_m3 / (vessel.density_kg_m3 if "flow" in wiring.by_mass else 1)
        self._idle_rate = idle_m3_h / 3600 / vessel.volume_m3 if idle_m3_h else _IDLE_SPEED / vessel.turnover_s
        self.meter, self.trend = Meter(vessel), Trend()
        self.charge = math.nan  # at the last step

    def forget(self) -> None:
        self.meter.forget()
        self.trend.forget()
        self.charge = math.nan

    def read(self, snapshot: Snapshot) -> None:
        rate = snapshot.values["flow"] * self._volumes_per_flow
        self.meter.read(0.0 if abs(rate) < self._idle_rate else rate, snapshot.elapsed_s)

    def ends(self, snapshot: Snapshot, bottom: float, top: float) -> Ends:
        """The pipes' water, or else that of the tank's ends. A pipe tells nothing unless water flows through it."""
        vessel, meter = self._vessel, self.meter
        flow = meter.rate if meter.is_sound else self.trend.power()
        if not flow:
            return bottom, top
        # Until what comes in has reached a probe, the design temperature is the better guess.
        if flow * vessel.charging_rise > 0:
            bottom = bottom if bottom < 0.5 else 0.0
        else:
            top = top if top > 0.5 else 1.0
        cold_c, warm_c = snapshot.values["cold_pipe_temperature"], snapshot.values["warm_pipe_temperature"]
        return vessel.warmth(cold_c) if cold_c == cold_c else bottom, vessel.warmth(warm_c) if warm_c == warm_c else top

    def account(
        self, travel: tuple[float, float, float] | None, charge: float, whole: Tracker | None, step: float, ends: Ends
    ) -> None:
        """Book the charge gained. `whole` is given if all its front is in sight; `step` is between the end probes."""
        gained, self.charge = charge - self.charge, charge
        if not travel or gained != gained:
            return
        elapsed, passed, risen = travel
        if whole and whole.front and _MIDDLE[0] < whole.front.centre < _MIDDLE[1]:
            self.meter.audit(passed * (ends[1] - ends[0]), gained, elapsed, whole.spacing)
        if whole and risen == risen:
            # The front's own motion is spared the noise of all the other probes.
            moved = whole.speed * elapsed if self.trend.is_clear else risen
            gained = (gained + self._vessel.charging_rise * moved * step) / 2
        self.trend.add(gained, elapsed)

    def operation(self, ends: Ends, gain: float) -> Operation | None:
        """`gain` corrects the meter's rate. None until the trend is known."""
        meter, (bottom, top) = self.meter, ends
        if meter.is_sound:
            direction, power, rate = meter.rate, meter.rate * (top - bottom), meter.smoothed * gain
        elif (trend := self.trend.power()) is None:
            return None
        else:
            direction = power = trend / self._vessel.turnover_s
            rate = power / (top - bottom) if top - bottom > _SMALLEST_DIFFERENCE else math.nan
        supply, inlet_charge = (bottom, 1 - top) if self._vessel.stores_cold else (top, bottom)
        if not direction:
            return Operation("idle", 0.0, 0.0, supply, inlet_charge)
        return Operation("charging" if direction > 0 else "discharging", power, rate, supply, inlet_charge)

    def knows_supply(self, snapshot: Snapshot, places: list[float], ends: Ends, charge: float) -> bool:
        """With no meter, nothing tells how much good water a nearly spent tank still has beyond its last probe."""
        if self._vessel.stores_cold:
            pipe, unseen, left = "cold_pipe_temperature", places[0], 1 - ends[0]
        else:
            pipe, unseen, left = "warm_pipe_temperature", 1 - places[-1], ends[1]
        is_gone = unseen < _AT_THE_END and left < _NEARLY_SPENT
        return self.meter.is_sound or pipe not in snapshot.why or is_gone or charge > _NEARLY_SPENT
