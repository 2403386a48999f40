"""What is published of a tank, in SI units, and the evidence for its alarms."""

import math

from thermowatch.contract import Estimate
from thermowatch.online.prediction import Prediction
from thermowatch.tank.front import Tracker
from thermowatch.tank.inventory import Inventory
from thermowatch.tank.kind import CLASS, HEIGHT, THICKNESS
from thermowatch.tank.operation import Meter, Operation
from thermowatch.tank.peak import Peak
from thermowatch.tank.settings import TankSettings
from thermowatch.tank.thermocline import Thermocline, thickness_class
from thermowatch.tank.vessel import Vessel

_MOST_UNSEEN = 1 / 3  # of the volume, that could hold either water
_ALL_CLEAR = -24.0  # under any limit that an alarm in hours or kelvin would be tuned to


class Report:
    def __init__(self, settings: TankSettings, vessel: Vessel, has_meter: bool) -> None:
        self._vessel, self._has_meter = vessel, has_meter
        self._limit_c, self._peak_ends, self._peak = settings.limit_c, settings.peak_ends, None
        if settings.peak_ends and settings.timezone:
            self._peak = Peak(settings.peak_starts, settings.peak_ends, settings.timezone)

    def thermocline(self, estimate: Estimate, thickness: Prediction, class_m: float, found: Thermocline) -> None:
        tank_m = self._vessel.height_m
        _give_within(estimate, THICKNESS, *thickness.exp, tank_m)
        # The middle lies between the two edges, so it is at least half as unsure as their distance.
        sigma_m = max(found.height_sigma_m, thickness.sigma * min(math.exp(thickness.value), tank_m) / 2)
        _give_within(estimate, HEIGHT, *Prediction(found.height_m, sigma_m).ranged, tank_m)
        estimate.give(CLASS, thickness_class(min(class_m, tank_m)))

    def inventory(
        self, estimate: Estimate, held: Inventory, now: Operation | None, places: list[float], readings: list[float]
    ) -> None:
        """`places` and `readings` are those of the working probes."""
        if places[0] * max(readings[0], 0.0) + (1 - places[-1]) * max(1 - readings[-1], 0.0) > _MOST_UNSEEN:
            reason = "too much of the tank lies beyond the working probes"
            estimate.lack(reason, "state_of_charge_ratio", "usable_energy_joules", "mix_number", "time_left_seconds")
            return
        charge, reach = min(max(held.charge, 0.0), 1.0), held.charge_reach
        low, high, full_j = held.least_usable, held.most_usable, self._vessel.capacity_j
        _give_within(estimate, "state_of_charge_ratio", charge, (charge - reach, charge + reach), 1.0)
        estimate.give("usable_energy_joules", held.usable_energy * full_j, (low * full_j, high * full_j))
        if math.isnan(held.mix):
            estimate.lack("the tank is too nearly full or spent to have layers", "mix_number")
        else:
            estimate.give("mix_number", held.mix)
        if now is None or now.mode != "discharging":
            estimate.lack("not discharging" if now else "the mode is not known yet", "time_left_seconds")
        elif held.usable_volume == 0 or now.rate < 0:
            estimate.give("time_left_seconds", held.usable_volume and held.usable_volume / -now.rate)
        else:
            estimate.lack("the tank's ends are too alike to show the flow", "time_left_seconds")

    def operation(self, estimate: Estimate, now: Operation | None, knows_supply: bool) -> None:
        if now is None:
            estimate.lack("with no flow signal, the profile must first be watched for a while", "mode", "power_watts")
            return
        vessel = self._vessel
        estimate.give("mode", now.mode)
        estimate.give("power_watts", now.power * vessel.capacity_j)
        # An idle tank supplies nothing, good or bad, so the alarm ends with the discharge.
        level_k = vessel.past_limit_k(now.supply) if now.mode == "discharging" else _ALL_CLEAR
        if knows_supply or level_k <= 0:
            supply_c = vessel.cold_c + vessel.span_k * now.supply
            estimate.observe("warm_supply", level_k, supply_c=supply_c, limit_c=self._limit_c)

    def meter(self, estimate: Estimate, meter: Meter, tracker: Tracker) -> None:
        if not self._has_meter:
            estimate.lack("no flow signal", "flow_scale_ratio")
        elif meter.is_wrong:
            estimate.bad_signals["flow", 0] = "disagrees with the probes"
            estimate.lack("the flow disagrees with the probes; check its sign and unit", "flow_scale_ratio")
        elif tracker.knows_gain:
            estimate.give("flow_scale_ratio", tracker.gain)
        else:
            estimate.lack("the thermocline has not yet been followed through half of the tank", "flow_scale_ratio")

    def health(
        self,
        estimate: Estimate,
        merit: float | None,
        inversion: tuple[float, int, int],
        both_m: tuple[float, float] | str,
    ) -> None:
        if merit is None:
            estimate.lack("no discharge of 30% of the capacity has ended yet", "figure_of_merit_ratio")
        else:
            estimate.give("figure_of_merit_ratio", merit)
        share, lower, upper = inversion
        heights_m, kelvin = self._vessel.probe_heights_m, share * self._vessel.span_k
        estimate.observe("inversion", share, kelvin=kelvin, lower_m=heights_m[lower], upper_m=heights_m[upper])
        if isinstance(both_m, str):
            estimate.lack(both_m, "thickness_ratio")
        else:
            baseline_m, recent_m = both_m
            estimate.give("thickness_ratio", recent_m / baseline_m)
            estimate.observe("thickening", recent_m / baseline_m, recent_m=recent_m, baseline_m=baseline_m)

    def peak(self, estimate: Estimate, time_s: float, now: Operation | None) -> None:
        remaining_s, ends = self._peak.remaining_s(time_s) if self._peak else None, self._peak_ends
        if remaining_s is None or (now and now.mode == "charging"):
            estimate.observe("running_out", _ALL_CLEAR, left_h=0.0, peak_ends=ends)
        elif (left_s := estimate.values.get("time_left_seconds")) is not None:
            estimate.observe("running_out", (remaining_s - left_s) / 3600, left_h=left_s / 3600, peak_ends=ends)


def _give_within(estimate: Estimate, name: str, value: float, interval: tuple[float, float], most: float) -> None:
    if interval[0] < 0 or interval[1] > most:
        value, interval = min(value, most), (min(max(interval[0], 0.0), most), min(interval[1], most))
    estimate.give(name, value, interval)
