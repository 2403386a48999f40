"""Health: the cold water against that of the healthy tower, which Merkel's theory carries to other conditions."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from thermowatch.contract import Estimate
from thermowatch.learning.state import State, Stateful
from thermowatch.online.baseline import PROOF_S, STILL_HEALTHY, Baseline, Observation, Reference, Verdict
from thermowatch.online.memory import Memory
from thermowatch.online.prediction import MEDIAN_PER_SIGMA, Z90, Prediction
from thermowatch.physics import merkel, moist_air
from thermowatch.tower.characteristic import Characteristic, Flows, Inlet
from thermowatch.tower.kind import CAPABILITY, HEALTHY_WITHIN_K
from thermowatch.tower.weather import ERROR_LASTS_S, ONE_STATION_SIGMA_K

_MEMORY_S, _LEAST_POINTS = 3 * 3600.0, 3
_VERDICT_HOLDS_S = _REFIT_EVERY_S = 3600.0
_KEPT_POINTS, _MAX_WAITING_POINTS = 48, 100
_LEAST_SCATTER_K, _UNKNOWN_SCATTER_K = 0.05, 0.3  # a thermometer's; and with one station's weather too
_WILD_SCATTERS = 4.0
_THEORY_SIGMA = 0.015  # of capability: wind, recirculation and all else that Merkel's theory leaves out
_SCATTER_SHARE = 0.5  # on simulated years, less lets false alarms near, and more makes true ones late
_NEW = 2.0  # conditions are new if the fit's variance there is this many times what it is amid the baseline's own
_WATER_NUDGE, _HOT_NUDGE_K = 1.1, 1.0
_PLACE = [Inlet._fields.index(name) for name in ("hot_c", "wet_bulb_c", "water", "air")]


class HealthyTower(Reference):
    """A characteristic, fitted to all its points at once: taken in turn, the first would fix an L/G by chance.

    The measure is the approach gained at the same load, in K, and its cause is ln(capability).
    """

    saved = ("characteristic", "prior", "memory", "scatter_k", "weighs_air")

    def __init__(self, flows: Flows) -> None:
        self.characteristic, self._scale = Characteristic(flows), flows.air_scale or 1.0
        self.prior: list[np.ndarray] = []  # the weights and their covariance before any point in the memory
        self.memory = Memory(_place, len(Inlet._fields) + 1, _KEPT_POINTS)
        self.scatter_k, self.weighs_air = _UNKNOWN_SCATTER_K, flows.by_mass and flows.air_by_volume
        self.is_gathering = True  # then a wild point is left out, where later it is evidence
        self.model_k = self.gain = self.sensors_sigma = 0.0  # of the point that was last observed

    def point(self, inlet: Inlet, cold_c: float) -> np.ndarray:
        """Its air owes nothing to the fans' stated size, which may be corrected later."""
        air = inlet.air
        if self.weighs_air:  # fans move a volume, and the heat that was given off tells its density
            gain_j_kg = inlet.water / air * moist_air.WATER_J_KG_K * max(inlet.hot_c - cold_c, 0.0)
            exhaust_c = min(merkel.exhaust_c(inlet.air_j_kg + gain_j_kg, inlet.pressure_pa), inlet.hot_c)
            air *= _density(exhaust_c, inlet.pressure_pa) / _density(inlet.exhaust_c, inlet.pressure_pa)
        return np.array([*inlet._replace(air=air / self._scale), cold_c])

    def inlet(self, point: np.ndarray) -> Inlet:
        inlet = Inlet(*point[:-1].tolist())
        return inlet._replace(air=inlet.air * self._scale)

    def fit(self, points: np.ndarray, seconds: np.ndarray) -> None:
        """Also with later points, which join the first."""
        healthy = self.characteristic
        if not healthy.points:
            middle = np.median(points, axis=0)
            healthy.start_healthy(self.inlet(middle), float(middle[-1]))
        self.prior = self.prior or [healthy.weights, healthy.covariance]
        for point, each_s in zip(points, seconds.tolist(), strict=True):
            self.memory.add(point, each_s)
        self.memory.thin()
        self._refit()
        if self.is_gathering:
            misses_k = np.abs([healthy.cold_c(self.inlet(point)) - point[-1] for point in points])
            tame_k = misses_k[misses_k <= _WILD_SCATTERS * np.median(misses_k) / MEDIAN_PER_SIGMA]
            self.scatter_k = max(math.sqrt(np.mean(tame_k**2)), _LEAST_SCATTER_K)
            self._refit()

    def observe(self, point: np.ndarray) -> Sequence[Observation]:
        healthy, inlet = self.characteristic, self.inlet(point)
        healthy_c, self.model_k, noise_k, _ = healthy.predict(inlet)
        more_water_k = healthy.cold_c(inlet._replace(water=inlet.water * _WATER_NUDGE)) - healthy_c
        miss_k, leverage_k = healthy_c - float(point[-1]), more_water_k / math.log(_WATER_NUDGE)
        if not leverage_k > 0 or (self.is_gathering and abs(miss_k) > _WILD_SCATTERS * max(self.scatter_k, noise_k)):
            return [Observation(math.nan)]
        # At the same load the healthy tower's hot water would be cooler too, which widens the gap.
        follows = (healthy_c - healthy.cold_c(inlet._replace(hot_c=inlet.hot_c - _HOT_NUDGE_K))) / _HOT_NUDGE_K
        self.gain = gain = 1 / max(1 - follows, 0.1)
        self.sensors_sigma, sigma_k = noise_k / leverage_k, math.hypot(self.model_k, _THEORY_SIGMA * leverage_k)
        return [Observation(gain * miss_k, gain * leverage_k, gain * sigma_k)]

    def _refit(self) -> None:
        points, sigmas_k = self.memory.points, self.scatter_k * np.sqrt(ERROR_LASTS_S / self.memory.seconds)
        self.characteristic.fit([self.inlet(point) for point in points], points[:, -1], sigmas_k, *self.prior)


class Health(Stateful):
    """A day does not show how the tower answers other fans, loads and seasons, so the baseline takes those in later.

    It takes only conditions at which its fit is vague, and only if the tower was healthy before them and stays within
    the interval for some hours after. So what a slow fault can teach it is bounded by that interval.
    """

    saved = ("baseline", "waiting", "is_proven", "fit_sigma_k", "sensors_sigma")

    def __init__(self, flows: Flows, gather_s: float, rated: tuple[Inlet, float] | None, period_s: float) -> None:
        self.tower, self._is_rated = HealthyTower(flows), rated is not None
        self._new_scatters, self._holds_s = math.sqrt(_NEW * ERROR_LASTS_S / gather_s), max(_VERDICT_HOLDS_S, period_s)
        self.baseline = Baseline(self.tower, gather_s, 0.0, _MEMORY_S, _LEAST_POINTS)
        self.waiting: deque[list[Any]] = deque(maxlen=_MAX_WAITING_POINTS)  # of [point, seconds, judged_s]
        self.is_proven = True
        self.fit_sigma_k = self.sensors_sigma = 0.0  # the second is of ln(capability), mostly from the wet bulb
        if rated:
            self.baseline.rate(self.tower.point(*rated))

    def restore(self, state: State) -> None:
        """A rating is always read anew, for its flows follow the settings."""
        rated = {"reference": self.tower.state()} if self._is_rated else {}
        super().restore(state | {"baseline": state["baseline"] | rated})

    def take(self, time_s: float, inlet: Inlet, cold_c: float, seconds: float) -> None:
        baseline, point = self.baseline, self.tower.point(inlet, cold_c)
        self.tower.is_gathering = not baseline.is_ready
        baseline.take(time_s, point, seconds)
        if baseline.judged_at_s != time_s:
            return
        self.fit_sigma_k, self.sensors_sigma = self.tower.gain * self.tower.model_k, self.tower.sensors_sigma
        if (verdict := baseline.measures[0].verdict) and not self._is_rated:
            self._take_in(point, seconds, verdict)

    def give(self, time_s: float, approach: Prediction, estimate: Estimate) -> None:
        verdict, age_s = self.baseline.measures[0].verdict, time_s - self.baseline.judged_at_s
        if not self.baseline.is_ready:
            estimate.lack(self.baseline.why_not() or "", CAPABILITY)
            return
        if not (verdict and 0 <= age_s <= self._holds_s):
            estimate.lack("the tower has not lately run steadily under load", CAPABILITY)
            return
        if approach.value < Z90 * approach.sigma:
            estimate.lack("the approach is too small to judge by: it is within the wet bulb's error", CAPABILITY)
        else:
            cause = verdict.cause
            estimate.give(CAPABILITY, *Prediction(cause.value, math.hypot(cause.sigma, self.sensors_sigma)).exp)
        # The alarm's limit allows for one station's error and for part of the usual scatter, but for nothing more.
        gained_k, sigma_k = verdict.shift
        weather_k = Z90 * math.sqrt(max(approach.sigma**2 - ONE_STATION_SIGMA_K**2, 0.0))
        level_k = -gained_k - math.hypot(self.fit_sigma_k, _SCATTER_SHARE * sigma_k, weather_k)
        estimate.observe("high_approach", level_k, approach=approach.value, healthy=approach.value + gained_k)

    def _take_in(self, point: np.ndarray, seconds: float, verdict: Verdict) -> None:
        is_new, judged_s = self.tower.model_k > self._new_scatters * self.tower.scatter_k, self.baseline.judged_s
        capability, (_, top) = verdict.cause.exp
        is_within = top > STILL_HEALTHY and verdict.shift.ranged[1][1] > -HEALTHY_WITHIN_K
        # At new conditions an interval may reach up to health by its mere width, which clears no tower.
        self.is_proven = is_within and (self.is_proven or not is_new or capability > STILL_HEALTHY)
        if not self.is_proven:
            self.waiting.clear()
        elif is_new:
            self.waiting.append([point, seconds, judged_s])
        if self.waiting and judged_s - self.waiting[0][2] >= PROOF_S + _REFIT_EVERY_S:
            proven = [self.waiting.popleft() for each in list(self.waiting) if judged_s - each[2] >= PROOF_S]
            points, spans_s, _ = map(np.array, zip(*proven, strict=True))
            self.tower.fit(points, spans_s)


def _density(exhaust_c: float, pressure_pa: float) -> float:
    return moist_air.dry_air_density_kg_m3(exhaust_c, moist_air.saturation_ratio(exhaust_c, pressure_pa), pressure_pa)


def _place(points: np.ndarray) -> np.ndarray:
    """A distance of 1 is 5 K, or a fifth of a flow."""
    return np.column_stack([points[:, _PLACE[:2]] / 5, 5 * np.log(points[:, _PLACE[2:]])])
