"""One liquid exchanger from snapshot to estimate: measure, expect, judge, and only then learn."""

import math
from collections.abc import Mapping

import numpy as np

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.liquid_exchanger import kind
from thermowatch.liquid_exchanger.kind import APPROACH, BALANCE, CONDUCTANCE, EFFECTIVENESS, EXPECTED, HEALTH, HEAT
from thermowatch.liquid_exchanger.law import CleanExchanger, Films, Point
from thermowatch.liquid_exchanger.settings import LiquidExchangerSettings
from thermowatch.liquid_exchanger.streams import (
    COLD_OUT,
    ENDLESS_W_K,
    HOT_OUT,
    NO_CHANGE_K,
    RATES,
    SIGMA_K,
    Closure,
    Sensors,
    Streams,
)
from thermowatch.liquid_exchanger.suspect import Arbiter
from thermowatch.online.balance import MAX_MISMATCH, Balance
from thermowatch.online.baseline import Baseline
from thermowatch.online.expectation import Expectation
from thermowatch.online.prediction import Z90, Prediction
from thermowatch.online.score import Score
from thermowatch.online.steady import SteadyGate, SteadyPoints
from thermowatch.online.trend import Trend

_OF_TEMPERATURES = (EFFECTIVENESS, APPROACH, CONDUCTANCE)
_FLOW_BAND, _DRIVE_BAND = 0.06, 0.03  # changes of the inlets that move the heat rate by a few percent
_CREEP_SHARE = 0.01  # of the other side's flow or of the highest, under which a meter shows only its zero error
_STORED_SHARE = 0.15  # of the highest heat rate: what the metal may give or take while it stands
_MAX_SIGMA = 0.5  # of log conductance: past this the interval spans a factor of five
_COMMISSIONING_S = 14 * 86_400.0


class LiquidExchanger(Model):
    saved = ("gate", "points", "expectation", "score", "balance", "suspect", "health", "trend")

    def __init__(self, settings: LiquidExchangerSettings, wiring: Wiring) -> None:
        self._settings, self._wiring, self._sensors = settings, wiring, Sensors(settings, wiring)
        self._law, self._clean = (Films(settings.arrangement, self._sensors.changes_phase) for _ in range(2))
        self._outlets = {self._sensors.names[at] for at in (HOT_OUT, COLD_OUT)}
        self.gate, self.points = SteadyGate(settings.settling_time, wiring.period_s, 4), SteadyPoints()
        self.expectation, self.score = Expectation(self._law, wiring.learners), Score()
        self.balance, self.suspect = Balance(), Arbiter()
        self.reset_baseline()

    def step(self, snapshot: Snapshot) -> Estimate:
        """The numbers are those of the method in docs/liquid_exchanger.md."""
        estimate, suspect = Estimate(), self.suspect
        # 1. Read both streams, and see whether they have settled.
        read = self._sensors.close(self._sensors.read(snapshot))
        steady_s = self._steady_s(snapshot, read.given)
        # 2. Check one side against the other.
        is_off = self._is_off(self._without(read, suspect.place if suspect.is_proven else None))
        self._check_sides(snapshot, read, 0.0 if is_off else steady_s, estimate)
        # 3. Close the balance without any sensor that is in doubt.
        now = self._without(read, suspect.place)
        why = self._why_not_closed(snapshot, now)
        if is_off:
            estimate.values |= {"regime": "off", HEAT: 0.0, EXPECTED: 0.0}
            estimate.lack("it is off", *_OF_TEMPERATURES, *HEALTH)
        else:
            self._give_heat_rate(now, why, steady_s, estimate)
            # 4. Find the conductance, and 5. the expected heat rate.
            self._give_conductance(now, why, steady_s, estimate)
            self._give_expectation(snapshot, now, 0.0 if why else steady_s, estimate)
            # 6. Judge its health.
            self._give_health(snapshot.time_s, why, steady_s, estimate)
        # 7. Learn.
        is_in_doubt = suspect.place is not None and not suspect.is_proven
        self._learn(snapshot, now.given, 0.0 if is_off or why or is_in_doubt else steady_s)
        return estimate

    def scores(self) -> Mapping[str, Score]:
        return {EXPECTED: self.score}

    def baseline(self) -> Mapping[str, str | float]:
        return self.health.describe()

    @property
    def has_baseline(self) -> bool:
        return self.health.is_ready

    def reset_baseline(self) -> None:
        reference = CleanExchanger(self._clean, is_rating=self._settings.rating is not None)
        self.health = Baseline(reference, self._settings.baseline_time, _COMMISSIONING_S, extrapolates=True)
        self.points, self.trend = SteadyPoints(), Trend()
        if rating := self._settings.rating:
            hot_in_c, hot_out_c, cold_in_c, cold_out_c = rating.temperatures_c
            changes_k = hot_in_c - hot_out_c, cold_out_c - cold_in_c
            hot_w_k, cold_w_k = (rating.heat_rate_w / change if change else ENDLESS_W_K for change in changes_k)
            rated = Streams(hot_in_c, hot_out_c, hot_w_k, cold_in_c, cold_out_c, cold_w_k)
            self.health.rate(np.array(Point.measure(self._sensors, self._sensors.close(rated))))

    def _steady_s(self, snapshot: Snapshot, read: Streams) -> float:
        """The time that this sample stands for; 0 if it is not steady."""
        self.gate.wait(snapshot.elapsed_s)
        # Where a flow is not measured, its side's change of temperature shows that it moves.
        sides = zip((read.hot_w_k, read.cold_w_k), read.changes_k, strict=True)
        flows = [math.log(max(rate if rate == rate else abs(change), SIGMA_K)) for rate, change in sides]
        band_k = max(_DRIVE_BAND * abs(read.drive_k), SIGMA_K) if read.drive_k == read.drive_k else NO_CHANGE_K
        inlets = (*flows, read.hot_in_c, read.cold_in_c)
        return self.gate.see(inlets, (_FLOW_BAND, _FLOW_BAND, band_k, band_k)) * self.gate.step_s

    def _without(self, read: Closure, place: int | None) -> Closure:
        return read if place is None else self._sensors.close(read.given.without(place))

    def _is_off(self, read: Closure) -> bool:
        """Either no flowing side shows heat, or the temperatures are those of standing water that cools."""
        given, sides = read.given, [at for at in RATES if read.given[at] < ENDLESS_W_K / 2]
        highest_w_k = max([self._law.highest_w_k, *(given[at] for at in sides)])
        stopped = [at for at in sides if abs(given[at]) <= _CREEP_SHARE * highest_w_k]
        shown_k = [abs(given[at - 2] - given[at - 1]) for at in sides if at not in stopped]
        if stopped and not any(change > NO_CHANGE_K for change in shown_k):
            return True
        if not (flowing := self._without(read, next(iter(stopped), None))).is_whole:
            return False
        if flowing.is_possible:
            return max(shown_k) < math.sqrt(2) * SIGMA_K
        is_slight = abs(flowing.heat_w) < _STORED_SHARE * self._law.highest_w
        return bool(stopped or is_slight or max(shown_k) < NO_CHANGE_K)

    def _check_sides(self, snapshot: Snapshot, read: Closure, steady_s: float, estimate: Estimate) -> None:
        (hot_w, cold_w), suspect = read.sides_w, self.suspect
        if is_one_sided := math.isnan(hot_w + cold_w):
            suspect.accuse(0.0, steady_s)
        elif steady_s:
            self.balance.add(cold_w, hot_w, steady_s)
            suspect.see(self._sensors, self._law, read, snapshot.time_s, steady_s)
        if name := suspect.place is not None and suspect.is_proven and self._sensors.names[suspect.place]:
            estimate.bad_signals[name, 0] = "contradicts the heat balance"
        if is_one_sided:
            estimate.lack(snapshot.lacks(*self._sensors.names) or "one side changes phase", BALANCE)
            return
        if (ratio := self.balance.ratio) is None:
            estimate.lack("the hot side has shown no steady heat yet", BALANCE)
        else:
            estimate.give(BALANCE, ratio)
        if steady_s:
            cause = f"The fault is in {name}, which is left out." if name else "It is not known which is wrong."
            level = self.balance.mismatch if read.disagrees(0.0) else 0.0
            estimate.observe("sides_disagree", level, ratio=math.inf if ratio is None else ratio, cause=cause)

    def _why_not_closed(self, snapshot: Snapshot, now: Closure) -> str | None:
        if not now.is_whole:
            wired = [name for name in self._sensors.names if name in self._wiring]
            return snapshot.lacks(*wired, *self._sensors.names) or "a flow reads zero, but heat still moves"
        if now.disagrees(MAX_MISMATCH) or (self.suspect.place is not None and not self.suspect.is_alone):
            return "the two sides disagree"
        if min(now.closed.hot_w_k, now.closed.cold_w_k) <= 0:
            return "a flow reads zero or runs backwards, but heat still moves"
        return None if now.is_possible else "no running exchanger has these temperatures; are two swapped?"

    def _give_heat_rate(self, now: Closure, why: str | None, steady_s: float, to: Estimate) -> None:
        if math.isnan(now.heat_w) and not now.is_possible:
            to.lack(why or "", "regime")
        else:
            to.give("regime", "steady" if steady_s else "transient")
        if math.isnan(now.heat_w) or (now.is_whole and not now.is_possible) or now.disagrees(MAX_MISMATCH):
            to.lack(why or "", HEAT)
            return
        sigma_w, apart_w = sum(sigma**-2 for sigma in now.sigmas_w) ** -0.5, abs(now.sides_w[0] - now.sides_w[1])
        to.give(HEAT, *Prediction(now.heat_w, math.hypot(sigma_w, apart_w / 2 if apart_w > 0 else 0.0)).ranged)

    def _give_conductance(self, now: Closure, why: str | None, steady_s: float, to: Estimate) -> None:
        if not now.is_possible or (why and math.isnan(sum(now.given.changes_k))):
            to.lack(why or "", *_OF_TEMPERATURES)
            return
        closed = now.closed
        ends_k = (closed.hot_in_c - closed.cold_out_c, closed.hot_out_c - closed.cold_in_c)
        if self._settings.arrangement == "parallel":
            ends_k = (closed.drive_k, closed.hot_out_c - closed.cold_out_c)
        to.give(APPROACH, max(min(math.copysign(1, closed.drive_k) * end for end in ends_k), 0.0))
        to.give(EFFECTIVENESS, min(closed.effectiveness, 1.0))
        if why or not steady_s:
            to.lack(why or "it has not settled", CONDUCTANCE)
        elif (sigma := self._sensors.conductance_sigma(now)) <= _MAX_SIGMA:
            to.give(CONDUCTANCE, *Prediction(self._sensors.log_conductance(now), sigma).exp)
        else:
            to.lack(
                "the approach or the load is within the thermometers' error, or `arrangement` is wrong", CONDUCTANCE
            )

    def _give_expectation(self, snapshot: Snapshot, now: Closure, steady_s: float, to: Estimate) -> None:
        if not (now.closed.hot_w_k > 0 and now.closed.cold_w_k > 0 and abs(now.closed.drive_k) > 0):
            to.lack(snapshot.lacks(*self._sensors.names) or "the inlets allow no heat", EXPECTED)
        elif not (parts := self.expectation.parts(np.array(Point.measure(self._sensors, now)))):
            to.lack("this exchanger has not been learned yet", EXPECTED)
        else:
            heat_w, sigma_w = map(float, self.expectation.blend.combine(parts))
            to.give(EXPECTED, *Prediction(heat_w, sigma_w).ranged)
            if steady_s and self._outlets & snapshot.fresh:
                self.expectation.score(parts, now.heat_w, steady_s)
                if not self.points.seconds:  # one score to a point, for the errors within it are alike
                    self.score.add(now.heat_w - heat_w, sigma_w)

    def _give_health(self, time_s: float, why: str | None, steady_s: float, to: Estimate) -> None:
        if why := why or self.health.why_not():
            to.lack(why, *HEALTH)
            return
        ratio, (low, high) = self.health.ratios(measures=1)[1]
        to.give(kind.RATIO, ratio, (low, high))
        if steady_s:
            to.observe("fouling", high, conductance=ratio)
        clean_k_w = math.exp(-self._clean.fitted[0])
        for name, area_m2 in ((kind.RESISTANCE, 1.0), (kind.FACTOR, self._settings.area_m2)):
            if area_m2 and low > 0:
                middle, least, most = (area_m2 * clean_k_w * (1 / each - 1) for each in (ratio, high, low))
                to.give(name, middle, (least, most))
            else:
                to.lack("the ratio is too doubtful" if area_m2 else "no `area_m2` is given", name)
        limit = self._wiring.limits.get("fouling", kind.FOULING.raise_at)
        if isinstance(left := self.trend.time_to(1 - math.log(max(limit, 0.01)), time_s), str):
            to.lack(left, kind.TIME_TO_LIMIT)
        else:
            to.give(kind.TIME_TO_LIMIT, *left)

    def _learn(self, snapshot: Snapshot, given: Streams, steady_s: float) -> None:
        for row, seconds in self.points.see(given, steady_s, bool(self._outlets & snapshot.fresh), self.gate):
            if (mean := self._sensors.close(Streams(*row.tolist()))).is_possible:
                self._learn_point(
                    snapshot.time_s, np.array(Point.measure(self._sensors, mean, with_sigma=True)), seconds
                )

    def _learn_point(self, time_s: float, point: np.ndarray, seconds: float) -> None:
        if np.isfinite(point).all():
            self.expectation.learn(point, seconds)
            self.health.take(time_s, point, seconds * self._weight(point))
            if ratios := self.health.ratios(measures=1):
                self.trend.add(time_s, 1 - math.log(ratios[1][0]), seconds)

    def _weight(self, point: np.ndarray) -> float:
        """A night at slight load must not wash out what the day showed more clearly, unless it clearly differs."""
        if (verdict := self.health.measures[0].verdict) is None:
            return 1.0
        (seen,) = self.health.reference.observe(point)
        if abs(seen.value - seen.leverage * verdict.cause.value) > Z90 * seen.sigma:
            return 1.0
        return min(seen.leverage / float(Point.of(self.expectation.memory.points).precision.max()), 1.0)
