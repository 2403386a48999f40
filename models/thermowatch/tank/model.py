"""One tank: what is reported of it, what it learns, and the evidence for its alarms."""

import math
from collections.abc import Mapping

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.learning.state import State
from thermowatch.online.score import Score
from thermowatch.tank.baseline import BASELINE_PASSES, Baseline
from thermowatch.tank.estimator import Estimator, View
from thermowatch.tank.learners import Learners, features
from thermowatch.tank.merit import Merit
from thermowatch.tank.peak import Peak
from thermowatch.tank.settings import MIN_PROBES, TankSettings
from thermowatch.tank.thermocline import Z_90, Thermocline, thickness_class, thickness_interval
from thermowatch.tank.vessel import Vessel

THICKNESS, HEIGHT, CLASS = "thermocline_thickness_meters", "thermocline_height_meters", "thickness_class"
PROFILE = "profile_celsius"
_LESSON_STRIDE = 0.13  # of the volume: a front that has not moved this far has nothing new to teach
_VAGUEST_CHARGE_SIGMA = 0.1
_ALL_CLEAR = -24.0  # under any limit that an alarm in hours or kelvin would be tuned to


class Tank(Model):
    saved = ("estimator", "learners", "merit", "passes", "taught_at")

    def __init__(self, settings: TankSettings, wiring: Wiring) -> None:
        self._settings, self._vessel, self._has_meter = settings, Vessel(settings), "flow" in wiring
        self._peak = None
        if settings.peak_ends and settings.timezone:
            self._peak = Peak(settings.peak_starts, settings.peak_ends, settings.timezone)
        self.heights_m = list(settings.profile_at_m) or [probe.height_m for probe in settings.probes]
        self.estimator = Estimator(settings, wiring, self._vessel, self.heights_m)
        self.learners, self.merit, self.passes = Learners(settings.method), Merit(), Baseline()
        self.taught_at = -1.0  # the front's place at the last lesson

    def step(self, snapshot: Snapshot) -> Estimate:
        if snapshot.elapsed_s == math.inf:
            self.merit.forget()
        view, estimate = self.estimator.view(snapshot), Estimate()
        for probe, fault in self.estimator.checks.named().items():
            estimate.bad_signals["probes", self._vessel.entries[probe]] = fault
        if view is None:
            estimate.blind = f"fewer than {MIN_PROBES} probes work"
            return estimate
        self._report_thermocline(view, estimate)
        self._report_store(view, estimate)
        self._report_duty(view, estimate)
        self._report_meter(estimate)
        self._report_health(view, estimate)
        self._watch_peak(snapshot.time_s, view, estimate)
        if view.is_new and view.front and isinstance(view.thermocline, Thermocline):
            self._learn(view.readings, view.front.centre, view.thermocline)
        return estimate

    def scores(self) -> Mapping[str, Score]:
        method, scores = self._settings.method, {PROFILE: self.estimator.score}
        if method != "profile":
            scores[THICKNESS if method == "network" else CLASS] = self.learners.score
        return scores

    def adopt(self, trained: State) -> None:
        self.learners.adopt(trained)

    def baseline(self) -> Mapping[str, str | float]:
        if not (both_m := self.passes.thicknesses_m):
            return {"state": self._baseline_progress()}
        return {"state": "frozen", "thickness_m": both_m[0], "recent_thickness_m": both_m[1]}

    @property
    def has_baseline(self) -> bool:
        return bool(self.passes.thicknesses_m)

    def reset_baseline(self) -> None:
        self.passes = Baseline()

    def _report_thermocline(self, view: View, estimate: Estimate) -> None:
        if isinstance(found := view.thermocline, str):
            estimate.lack(found, THICKNESS, HEIGHT, CLASS)
            return
        thickness_m, sigma, tank_m = found.thickness_m, found.sigma, self._vessel.height_m
        class_m, method = thickness_m, self._settings.method
        if method != "profile" and (seen := features(view.readings, self._vessel)):
            class_m = min(self.learners.predict_m(seen), tank_m)
            if method == "network":
                thickness_m, sigma = class_m, self.learners.sigma
        height_m, reach_m = found.height_m, Z_90 * found.height_sigma_m
        estimate.give(THICKNESS, thickness_m, thickness_interval(thickness_m, sigma, tank_m))
        estimate.give(HEIGHT, height_m, (max(height_m - reach_m, 0.0), min(height_m + reach_m, tank_m)))
        estimate.give(CLASS, thickness_class(class_m))

    def _report_store(self, view: View, estimate: Estimate) -> None:
        vessel, store, reach = self._vessel, view.store, Z_90 * view.charge_sigma
        estimate.give(PROFILE, [vessel.cold_c + vessel.span_k * warmth for warmth in view.reported])
        if view.charge_sigma > _VAGUEST_CHARGE_SIGMA:
            reason = "too much of the tank lies beyond the working probes"
            estimate.lack(reason, "state_of_charge_ratio", "usable_energy_joules", "mix_number", "time_left_seconds")
            return
        charge, usable, full_j = min(max(store.charge, 0.0), 1.0), store.usable_energy, vessel.capacity_j
        estimate.give("state_of_charge_ratio", charge, (max(charge - reach, 0.0), min(charge + reach, 1.0)))
        reach = math.hypot(reach, 0.005)  # the limit cuts through the thermocline, whose shape is known only so well
        estimate.give(
            "usable_energy_joules", usable * full_j, (max(usable - reach, 0) * full_j, (usable + reach) * full_j)
        )
        if store.mix is None:
            estimate.lack("the tank is too nearly full or spent to have layers", "mix_number")
        else:
            estimate.give("mix_number", store.mix)
        if view.duty is None or view.duty.mode != "discharging":
            estimate.lack("not discharging" if view.duty else "the mode is not known yet", "time_left_seconds")
        elif store.usable_volume == 0 or view.duty.rate < 0:
            estimate.give("time_left_seconds", store.usable_volume and store.usable_volume / -view.duty.rate)
        else:
            estimate.lack("the tank's ends are too alike to show the flow", "time_left_seconds")

    def _report_duty(self, view: View, estimate: Estimate) -> None:
        vessel = self._vessel
        if view.duty is None:
            reason = "with no flow signal, the profile must first be watched for a while"
            estimate.lack(reason, "mode", "power_watts")
        else:
            mode, (bottom, top) = view.duty.mode, view.ends
            estimate.give("mode", mode)
            estimate.give("power_watts", view.duty.power * vessel.capacity_j)
            supply, inlet_charge = (bottom, 1 - top) if vessel.stores_cold else (top, bottom)
            past_k = (supply - vessel.limit) * vessel.charging_rise * vessel.span_k
            self.merit.update(mode, view.store, inlet_charge, past_k <= 0)
            # An idle tank supplies nothing, good or bad, so the alarm ends with the discharge.
            level_k = past_k if mode == "discharging" else _ALL_CLEAR
            supply_c = vessel.cold_c + vessel.span_k * supply
            if view.knows_supply or level_k <= 0:
                estimate.observe("warm_supply", level_k, supply_c=supply_c, limit_c=self._settings.limit_c)
        if self.merit.latest is None:
            estimate.lack("no discharge of 30% of the capacity has ended yet", "figure_of_merit_ratio")
        else:
            estimate.give("figure_of_merit_ratio", self.merit.latest)

    def _report_meter(self, estimate: Estimate) -> None:
        if not self._has_meter:
            estimate.lack("no flow signal", "flow_scale_ratio")
        elif self.estimator.meter.is_wrong:
            estimate.bad_signals["flow", 0] = "disagrees with the probes"
            estimate.lack("the flow disagrees with the probes; check its sign and unit", "flow_scale_ratio")
        elif self.estimator.tracker.knows_gain:
            estimate.give("flow_scale_ratio", self.estimator.tracker.gain)
        else:
            estimate.lack("the thermocline has not yet been followed through half of the tank", "flow_scale_ratio")

    def _report_health(self, view: View, estimate: Estimate) -> None:
        share, lower, upper = self.estimator.checks.inversion(view.readings)
        heights_m, kelvin = self._vessel.probe_heights_m, share * self._vessel.span_k
        estimate.observe("inversion", share, kelvin=kelvin, lower_m=heights_m[lower], upper_m=heights_m[upper])
        if not (both_m := self.passes.thicknesses_m):
            estimate.lack(self._baseline_progress(), "thickness_ratio")
        else:
            baseline_m, recent_m = both_m
            estimate.give("thickness_ratio", recent_m / baseline_m)
            estimate.observe("thickening", recent_m / baseline_m, recent_m=recent_m, baseline_m=baseline_m)

    def _baseline_progress(self) -> str:
        return f"the baseline has {len(self.passes.healthy_m)} of its {BASELINE_PASSES} passes of the thermocline"

    def _watch_peak(self, time_s: float, view: View, estimate: Estimate) -> None:
        remaining_s = self._peak.remaining_s(time_s) if self._peak else None
        ends = self._settings.peak_ends
        if remaining_s is None or (view.duty and view.duty.mode == "charging"):
            estimate.observe("running_out", _ALL_CLEAR, left_h=0.0, peak_ends=ends)
        elif (left_s := estimate.values.get("time_left_seconds")) is not None:
            estimate.observe("running_out", (remaining_s - left_s) / 3600, left_h=left_s / 3600, peak_ends=ends)

    def _learn(self, readings: list[float], place: float, found: Thermocline) -> None:
        if found.is_fair:
            self.passes.add(place, found.thickness_m)
        if found.is_confident and abs(place - self.taught_at) > _LESSON_STRIDE:
            self.taught_at = place
            if seen := features(readings, self._vessel):
                self.learners.learn(seen, found.thickness_m)


def warm_up() -> None:
    """Compile the kernels on two profiles of a small tank."""
    probes = [{"field": f"T{at}", "height_m": at} for at in range(4)]
    table = {"height_m": 3, "diameter_m": 1, "cold_c": 5, "warm_c": 12, "probes": probes}
    tank = Tank(TankSettings.model_validate(table), Wiring(600.0, {"probes": 4}))
    values = dict.fromkeys(("flow", "cold_pipe_temperature", "warm_pipe_temperature"), math.nan)
    for probes_c in ([5.0, 7.0, 12.0, 12.0], [5.0, 5.0, 10.0, 12.0]):
        tank.step(Snapshot(0.0, 600.0, values, {"probes": probes_c}, {"probes": [0.0] * 4}, {"probes"}))
