"""What is published of a tank, in SI units, and the evidence for its alarms."""

import math

from thermowatch.contract import Estimate
from thermowatch.online.prediction import Prediction
from thermowatch.tank.forecast import Forecast
from thermowatch.tank.inventory import Inventory
from thermowatch.tank.kind import CLASS, COEFFICIENT, FORECAST, HEIGHT, LOSS, THICKNESS
from thermowatch.tank.losses import Losses
from thermowatch.tank.meter import Meter
from thermowatch.tank.operation import Operation
from thermowatch.tank.peak import Peak
from thermowatch.tank.settings import TankSettings
from thermowatch.tank.thermocline import Thermocline, thickness_class
from thermowatch.tank.vessel import Vessel

_HELD = ("state_of_charge_ratio", "usable_energy_joules", "mix_number", "time_left_seconds", "time_to_full_seconds")
_VOLUME_REACH = 0.01  # the water at a connection is drawn from a zone, and not from one height
_LEAD_S = 6 * 3600.0  # before the peak, in which there is still time to charge
_SPENT = 0.1  # of the capacity
_ALL_CLEAR = -24.0  # under any limit that an alarm in hours or kelvin would be tuned to


class Report:
    def __init__(self, settings: TankSettings, vessel: Vessel, name: str = "") -> None:
        self._vessel, self._where = vessel, name and f"{name}: "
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

    def inventory(self, estimate: Estimate, held: Inventory, now: Operation | None, why_not: str | None) -> None:
        if why_not:
            estimate.lack(why_not, *_HELD)
            return
        zone = _VOLUME_REACH if self._vessel.ports != (0.0, 1.0) else 0.0
        charge, reach = min(max(held.charge, 0.0), 1.0), held.charge_reach + zone / 2
        low, high, full_j = max(held.least_usable - zone, 0.0), held.most_usable + zone, self._vessel.capacity_j
        _give_within(estimate, "state_of_charge_ratio", charge, (charge - reach, charge + reach), 1.0)
        estimate.give("usable_energy_joules", held.usable_energy * full_j, (low * full_j, high * full_j))
        if math.isnan(held.mix):
            estimate.lack("the tank is too nearly full or spent to have layers", "mix_number")
        else:
            estimate.give("mix_number", held.mix)
        if now is None:
            estimate.lack("the mode is not known yet", "time_left_seconds", "time_to_full_seconds")
        else:
            self._time_left(estimate, held, now)
            self._time_to_full(estimate, held, now)

    def _time_left(self, estimate: Estimate, held: Inventory, now: Operation) -> None:
        rate, (fastest, slowest) = now.rate
        volumes = held.usable_volume, held.least_volume - _VOLUME_REACH, held.most_volume + _VOLUME_REACH
        if now.mode != "discharging":
            estimate.lack("not discharging", "time_left_seconds")
        elif rate < 0:
            _give_time(estimate, "time_left_seconds", volumes, (-rate, -slowest, -fastest))
        elif held.usable_volume == 0:
            estimate.give("time_left_seconds", 0.0, (0.0, 0.0))
        else:
            estimate.lack("nothing shows how fast the water is drawn", "time_left_seconds")

    def _time_to_full(self, estimate: Estimate, held: Inventory, now: Operation) -> None:
        """A flow fills the tank with its own water, and a coil brings it to the design supply."""
        power, (low, high) = now.power
        supply = 1 - now.supply if self._vessel.stores_cold else now.supply
        missing = max((1.0 if now.is_coil else supply) * held.live_volume - held.live_energy, 0.0)
        reach = held.charge_reach + _VOLUME_REACH
        if now.mode != "charging" or power <= 0:
            estimate.lack("not charging", "time_to_full_seconds")
        elif not now.is_coil and self._vessel.past_limit_k(now.supply) > 0:
            estimate.lack("the water that it is charged with is not yet usable", "time_to_full_seconds")
        else:
            _give_time(
                estimate, "time_to_full_seconds", (missing, missing - reach, missing + reach), (power, low, high)
            )

    def operation(self, estimate: Estimate, now: Operation | None, knows_supply: bool) -> None:
        if now is None:
            estimate.lack(
                "no meter shows a flow, so the probes must first be watched for a while", "mode", "power_watts"
            )
            return
        vessel = self._vessel
        estimate.give("mode", now.mode)
        power, (low, high) = now.power
        estimate.give("power_watts", power * vessel.capacity_j, (low * vessel.capacity_j, high * vessel.capacity_j))
        # An idle tank supplies nothing, good or bad, so the alarm ends with the discharge.
        level_k = vessel.past_limit_k(now.supply) if now.mode == "discharging" or now.rate[0] < 0 else _ALL_CLEAR
        if knows_supply or level_k <= 0:
            supply_c = vessel.cold_c + vessel.span_k * now.supply
            estimate.observe("warm_supply", level_k, supply_c=supply_c, limit_c=self._limit_c)

    def meter(self, estimate: Estimate, meter: Meter, scale: float | str) -> None:
        if not meter.is_wired:
            estimate.lack("no flow signal", "flow_scale_ratio")
        elif meter.is_wrong:
            estimate.bad_signals[meter.suspect, 0] = "disagrees with the probes"
            estimate.lack("the flow disagrees with the probes; check its sign and unit", "flow_scale_ratio")
        elif isinstance(scale, str):
            estimate.lack(scale, "flow_scale_ratio")
        else:
            estimate.give("flow_scale_ratio", scale)

    def losses(self, estimate: Estimate, losses: Losses, no_air: str | None) -> None:
        if (found := losses.coefficient_w_k) is None or losses.lacks_air:
            reason = no_air if found else None
            estimate.lack(reason or "the tank has not yet stood for long enough to show its loss", LOSS, COEFFICIENT)
        else:
            difference_k = losses.difference_k
            estimate.give(LOSS, *Prediction(found.value * difference_k, found.sigma * abs(difference_k)).ranged)
            if losses.has_air:
                _give_within(estimate, COEFFICIENT, *found.ranged, math.inf)
        if not losses.has_air:
            estimate.lack("no ambient temperature", COEFFICIENT)
        self._judge(estimate, "loss_ratio", "losing_heat", losses.coefficients_w_k())

    def merit(self, estimate: Estimate, merit: float | None) -> None:
        if merit is None:
            estimate.lack("no discharge of 30% of the capacity has ended yet", "figure_of_merit_ratio")
        else:
            estimate.give("figure_of_merit_ratio", merit)

    def health(self, estimate: Estimate, inversion: tuple[float, int, int], both_m: tuple[float, float] | str) -> None:
        share, lower, upper = inversion
        heights_m, kelvin = self._vessel.probe_heights_m, share * self._vessel.span_k
        estimate.observe(
            "inversion", share, where=self._where, kelvin=kelvin, lower_m=heights_m[lower], upper_m=heights_m[upper]
        )
        self._judge(estimate, "thickness_ratio", "thickening", both_m)

    def _judge(self, estimate: Estimate, name: str, alarm: str, both: tuple[float, float] | str) -> None:
        """`both` has the baseline's value and the recent one, or says why there are none."""
        if isinstance(both, str):
            estimate.lack(both, name)
        else:
            baseline, recent = both
            estimate.give(name, recent / baseline)
            estimate.observe(alarm, recent / baseline, where=self._where, recent=recent, baseline=baseline)

    def outlook(
        self, estimate: Estimate, time_s: float, forecast: Forecast, now: Operation | None, level: float, meter: Meter
    ) -> None:
        """The forecast, and whether the store lasts until the peak ends. It takes the inventory from `estimate`."""
        by_habit_s = None
        if (charge := estimate.values.get("state_of_charge_ratio")) is None or now is None:
            estimate.lack(estimate.unknown.get("state_of_charge_ratio", "the mode is not known yet"), FORECAST)
        else:
            estimate.give(FORECAST, *forecast.step(time_s, charge, now.power[0] / level))
            if self._peak and self._peak.remaining_s(time_s, _LEAD_S) and forecast.is_proven:
                usable = estimate.values["usable_energy_joules"] / self._vessel.capacity_j
                by_habit_s = forecast.time_left_s(usable / level)
        self._running_out(estimate, time_s, now, by_habit_s, is_metered=meter.rate < 0)

    def _running_out(
        self, estimate: Estimate, time_s: float, now: Operation | None, by_habit_s: float | None, *, is_metered: bool
    ) -> None:
        """`by_habit_s` is the time left by a forecast that has proved itself."""
        lead_s, ends = 0.0 if by_habit_s is None else _LEAD_S, self._peak_ends
        remaining_s = self._peak.remaining_s(time_s, lead_s) if self._peak else None
        left_s = estimate.values.get("time_left_seconds") if by_habit_s is None else by_habit_s
        if by_habit_s is None and left_s and not is_metered:  # the probes overstate a flow as it starts
            left_s = (left_s + estimate.intervals["time_left_seconds"][1]) / 2
        if remaining_s is None or (by_habit_s is None and now and now.mode == "charging"):
            estimate.observe("running_out", _ALL_CLEAR, left_h=0.0, peak_ends=ends)
        elif left_s is not None:
            short_h = max((remaining_s - left_s) / 3600, _ALL_CLEAR)
            usable_j = estimate.values.get("usable_energy_joules", 0.0)
            has_run_out = now and now.mode == "idle" and usable_j < _SPENT * self._vessel.capacity_j
            if short_h > 0 or not has_run_out:
                estimate.observe("running_out", short_h, left_h=min(left_s, 86_400.0) / 3600, peak_ends=ends)


def _give_within(estimate: Estimate, name: str, value: float, interval: tuple[float, float], most: float) -> None:
    if interval[0] < 0 or interval[1] > most:
        value, interval = min(value, most), (min(max(interval[0], 0.0), most), min(interval[1], most))
    estimate.give(name, value, interval)


def _give_time(estimate: Estimate, name: str, amounts: tuple[float, ...], rates: tuple[float, ...]) -> None:
    """Each has its value, its least and its most. A flow that may have stopped is taken to be at least a tenth."""
    (amount, least, most), (rate, slowest, fastest) = amounts, rates
    estimate.give(name, amount / rate, (max(least, 0.0) / fastest, most / max(slowest, rate / 10)))
