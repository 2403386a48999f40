"""From snapshots to the inside of the tank: checked readings, the thermocline, the profile and what it holds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thermowatch.contract import Snapshot, Wiring
from thermowatch.learning.state import Stateful
from thermowatch.online.score import Score
from thermowatch.tank.front import Front, Tracker
from thermowatch.tank.operation import Duty, Meter, Trend, duty
from thermowatch.tank.probes import ProbeChecks
from thermowatch.tank.profile import Profile
from thermowatch.tank.settings import MIN_PROBES, TankSettings
from thermowatch.tank.store import Store, charge_sigma, take_stock
from thermowatch.tank.thermocline import Thermocline, measure
from thermowatch.tank.vessel import LAYER_PLACES, LAYERS, Vessel

_IDLE_SPEED = 1 / 30  # of the typical one
_LONGEST_GAP = 0.1  # in turnovers, or two and a half periods: after a longer one the water could be anywhere
_MIDDLE = (0.15, 0.85)  # here a front has to move with the flow; nearer an end it may be past the port
_AT_THE_END, _NEARLY_SPENT = 0.04, 0.3
_SMALLEST_DIFFERENCE = 0.15  # between the ends, for the power to tell the flow
_FORECAST_SIGMA = 0.05  # of the design span; forecasts that come to miss by much more are drift

# Since the last profile: the time in turnovers, the metered volume, and the front's rise (NaN if not followed).
Travel = tuple[float, float, float]


class View(NamedTuple):
    """The inside of the tank at one time."""

    readings: list[float]  # from the floor up, NaN where not trusted
    is_new: bool  # False while the probes' values are only held
    front: Front | None
    thermocline: Thermocline | str
    reported: list[float]  # the warmth at the heights to report
    store: Store
    charge_sigma: float
    ends: tuple[float, float]  # the water that enters or leaves at the bottom and at the top
    knows_supply: bool
    duty: Duty | None


class Estimator(Stateful):
    saved = ("checks", "tracker", "profile", "meter", "trend", "since_s", "charge", "score")

    def __init__(self, settings: TankSettings, wiring: Wiring, vessel: Vessel, heights_m: Sequence[float]) -> None:
        self._vessel, self._cutoff = vessel, settings.cutoff
        self._places: list[float] = vessel.probe_places.tolist()
        self._longest_gap_s = max(_LONGEST_GAP * vessel.turnover_s, 2.5 * wiring.period_s)
        self._volumes_per_flow = 1 / vessel.volume_m3 / (vessel.density_kg_m3 if "flow" in wiring.by_mass else 1)
        idle_m3_h = settings.idle_flow_m3_h
        self._idle_rate = idle_m3_h / 3600 / vessel.volume_m3 if idle_m3_h else _IDLE_SPEED / vessel.turnover_s
        self.checks, self.tracker, self.meter, self.trend = ProbeChecks(vessel), Tracker(vessel), Meter(vessel), Trend()
        self.profile = Profile(len(self._places), np.concatenate([LAYER_PLACES, vessel.places(heights_m)]))
        self.since_s = math.inf  # since the last profile
        self.charge = math.nan  # at the last profile
        self.score = Score()  # of each new profile against its forecast, in kelvin

    def view(self, snapshot: Snapshot) -> View | None:
        """None if too few probes work."""
        vessel, probes_c = self._vessel, snapshot.lists["probes"]
        cold_c, span_k = vessel.cold_c, vessel.span_k
        readings = [(probes_c[entry] - cold_c) / span_k for entry in vessel.entries]
        if snapshot.elapsed_s > self._longest_gap_s:
            self._forget()
        self.since_s += snapshot.elapsed_s
        rate = snapshot.values["flow"] * self._volumes_per_flow
        self.meter.read(0.0 if abs(rate) < self._idle_rate else rate, snapshot.elapsed_s)
        is_new = "probes" in snapshot.fresh or self.since_s == math.inf
        readings = self.checks.check(readings, self.since_s) if is_new else self.checks.sift(readings)
        working = [reading for reading in readings if reading == reading]
        if len(working) < MIN_PROBES:
            if self.since_s > self._longest_gap_s:
                self._forget()
            return None
        places = [place for place, reading in zip(self._places, readings, strict=True) if reading == reading]
        probes = np.array((places, working))
        travel = self._follow(snapshot, readings, probes) if is_new else None
        front = self.tracker.front
        warmths = self.profile.read(front, probes)
        ends = self._ends(snapshot, warmths[0], warmths[LAYERS - 1])
        found, store = measure(self.tracker, places, vessel, self._cutoff), take_stock(warmths[:LAYERS], vessel)
        gained, self.charge = store.charge - self.charge, store.charge
        if travel and gained == gained:
            whole = None if isinstance(found, str) else front
            self._account(travel, gained, whole, working[-1] - working[0], ends[1] - ends[0])
        sigma = charge_sigma(front, self.tracker.spacing, places, working, vessel)
        knows_supply = self.meter.is_sound or self._sees_supply(snapshot, places, ends, store)
        return View(
            readings, is_new, front, found, warmths[LAYERS:], store, sigma, ends, knows_supply, self._duty(ends)
        )

    def _forget(self) -> None:
        for part in (self.tracker, self.profile, self.meter, self.trend):
            part.forget()
        self.since_s, self.charge = math.inf, math.nan

    def _follow(self, snapshot: Snapshot, readings: list[float], probes: np.ndarray) -> Travel:
        vessel, tracker = self._vessel, self.tracker
        elapsed, self.since_s = self.since_s / vessel.turnover_s, 0.0
        passed, slack = self.meter.take()
        metered = math.nan if self.meter.is_wrong else vessel.charging_rise * passed
        for probe in self.checks.faults:
            tracker.distrust(probe)
        if tracker.front and tracker.keeps_last:
            miss = self.profile.miss(tracker.expected_rise(elapsed, metered), tracker.front, probes)
            self.score.add(miss * vessel.span_k, _FORECAST_SIGMA * vessel.span_k)
        risen = tracker.update(elapsed, readings, self._lags(snapshot), metered, slack)
        carried = risen
        if risen != risen:
            carried = tracker.gain * metered if metered == metered else 0.0
        self.profile.update(elapsed, carried, tracker.front, probes)
        return elapsed, passed, risen

    def _account(self, travel: Travel, gained: float, whole: Front | None, step: float, difference: float) -> None:
        """Book the charge gained since the last profile. `step` is between the end probes, `difference` the pipes."""
        elapsed, passed, risen = travel
        if whole and _MIDDLE[0] < whole.centre < _MIDDLE[1]:
            self.meter.audit(passed * difference, gained, elapsed, self.tracker.spacing)
        if whole and risen == risen:
            # The front's own motion is spared the noise of all the other probes.
            moved = self.tracker.speed * elapsed if self.trend.is_clear else risen
            gained = (gained + self._vessel.charging_rise * moved * step) / 2
        self.trend.add(gained, elapsed)

    def _lags(self, snapshot: Snapshot) -> list[float]:
        """By how many turnovers each reading is older than the newest."""
        stamps_s, vessel = snapshot.stamps_s["probes"], self._vessel
        newest_s = max(stamps_s)
        if min(stamps_s) == newest_s:
            return []
        return [min((newest_s - stamps_s[entry]) / vessel.turnover_s, _LONGEST_GAP) for entry in vessel.entries]

    def _ends(self, snapshot: Snapshot, bottom: float, top: float) -> tuple[float, float]:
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

    def _sees_supply(self, snapshot: Snapshot, places: list[float], ends: tuple[float, float], store: Store) -> bool:
        """With no meter, nothing tells how much good water a nearly spent tank still has beyond its last probe."""
        if self._vessel.stores_cold:
            pipe, unseen, left = "cold_pipe_temperature", places[0], 1 - ends[0]
        else:
            pipe, unseen, left = "warm_pipe_temperature", 1 - places[-1], ends[1]
        is_gone = unseen < _AT_THE_END and left < _NEARLY_SPENT
        return pipe not in snapshot.why or is_gone or store.charge > _NEARLY_SPENT

    def _duty(self, ends: tuple[float, float]) -> Duty | None:
        meter, difference = self.meter, ends[1] - ends[0]
        if meter.is_sound:
            return duty(meter.rate * difference, meter.smoothed * self.tracker.gain, meter.rate)
        if (power := self.trend.power()) is None:
            return None
        power /= self._vessel.turnover_s
        return duty(power, power / difference if difference > _SMALLEST_DIFFERENCE else math.nan, power)
