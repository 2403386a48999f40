"""The energy balance: change in store = flow + coil - loss. What is not measured is what the others leave over."""

import math
from typing import Literal, NamedTuple

import numpy as np

from thermowatch.contract import Snapshot, Wiring
from thermowatch.learning.state import Stateful
from thermowatch.online.prediction import Z90, Prediction, Ranged
from thermowatch.tank.front import Tracker
from thermowatch.tank.losses import Losses
from thermowatch.tank.meter import Meter
from thermowatch.tank.ports import Port
from thermowatch.tank.settings import TankSettings
from thermowatch.tank.storage import Change, Storage
from thermowatch.tank.trend import Trend
from thermowatch.tank.vessel import Probes, Vessel

Mode = Literal["charging", "discharging", "idle"]
NONE: Ranged = 0.0, (0.0, 0.0)
_COIL_SIGMA, _CONSTANT_SIGMA = 0.05, 0.25
_SOUND_MISMATCH = 0.2  # that a meter, a tank's stated size and its unseen ends may add up to
_TALLY_MEMORY = 0.5  # of the capacity
_AT_THE_END, _NEARLY_SPENT = 0.04, 0.3
_SMALLEST_DIFFERENCE = 0.15  # between the ends, for the power to tell the flow


class Operation(NamedTuple):
    mode: Mode
    power: Ranged  # in design capacities a second, positive when charging
    rate: Ranged  # in volumes a second, smoothed, of the same sign; NaN if nothing tells it
    supply: float  # the warmth at the end that a discharge draws from
    inlet_charge: float  # of the water at the other end: 0 at the design return, 1 at the design supply
    is_coil: bool = False  # it is charged in place, and not by a flow


class Balance(Stateful):
    """Powers are in design capacities a second, positive when charging."""

    saved = ("meter", "storage", "trend", "ports", "tally", "measured", "unmetered", "is_borne_out")

    def __init__(self, settings: TankSettings, wiring: Wiring, vessel: Vessel) -> None:
        self._vessel, self._has_coil = vessel, "heat_input" in wiring
        self._coil_sigma = _CONSTANT_SIGMA if "heat_input" in wiring.constants else _COIL_SIGMA
        self.meter, self.storage = Meter(settings, wiring, vessel), Storage(vessel)
        self.trend = Trend(vessel)
        self.ports = Port(vessel, wiring, on_top=False), Port(vessel, wiring, on_top=True)
        self._has_pipes = all(port.pipe in wiring and port.pipe not in wiring.constants for port in self.ports)
        self.forget()

    def forget(self) -> None:
        for part in (self.meter, self.storage, self.trend, *self.ports):
            part.forget()
        self.measured = 0.0  # the power that the meters gave at the last profile
        self.tally = [0.0, 0.0]  # since they began to give it: the charge that they leave unexplained, and its doubt
        self.unmetered = False  # whether that is more than their errors allow
        self.is_borne_out = False  # whether the trend has enough behind it to stand against meters that show no flow

    def follow(self, probes: Probes, level: float, risen: float | None, seconds: float) -> None:
        """`risen` is how far the meter has moved the water since the last profile; None if this one is not new."""
        for port in self.ports:
            port.look(*probes, level)
            if risen is not None:
                port.move(risen, seconds)

    def operation(
        self, snapshot: Snapshot, change: Change | None, warmths: np.ndarray, tracker: Tracker, losses: Losses
    ) -> Operation | None:
        """Book the change, if there is a new one, and say what the tank is doing. None if nothing shows that yet."""
        meter, flow = self.meter, self.meter.rate if self.meter.is_sound else 0.0
        coil = self._coil(snapshot, losses)
        bottom, top = self._waters(snapshot, warmths, flow or self.trend.way, bool(coil))
        sigma = math.hypot(meter.sigma, tracker.gain - 1 if tracker.knows_gain else 0.0)
        carried = flow * (top.value - bottom.value)
        errors = sigma * carried, flow * top.sigma, flow * bottom.sigma, self._coil_sigma * coil
        measured = Prediction(carried + coil, math.hypot(*errors))
        if change:
            self._book(change, tracker, measured, losses, is_active=bool(flow or coil))
            if change.is_layered and change.step > _SMALLEST_DIFFERENCE:
                under, over = self._waters(snapshot, warmths, meter.raw) if meter.raw and not flow else (bottom, top)
                claimed = meter.raw * (over.value - under.value) * change.seconds
                terms = claimed, change.gained - (coil - losses.rate) * change.seconds, change.at_ends
                meter.audit(terms, change.seconds, change.step, max(change.ripple, 4 * change.clear))
        ends = (bottom.value, 1 - top.value) if self._vessel.stores_cold else (top.value, bottom.value)
        rate = Prediction(meter.smoothed * tracker.gain, abs(flow) * sigma).ranged if flow else None
        is_complete = meter.sees_both_ways and self._has_pipes and flow
        if (flow or coil) and (is_complete or not (self.unmetered and self.is_borne_out)):
            power, (low, high) = measured.ranged
            if self.unmetered and (shown := self.trend.power(losses.rate)):
                low, high = min(low, shown[0]), max(high, shown[0])
            mode = mode_of((power if coil else flow) or coil)
            return Operation(mode, (power, (low, high)), rate or NONE, *ends, coil > 0 and flow <= 0)
        is_ruled_out = meter.is_sound and meter.sees_both_ways and not self.is_borne_out
        shown = NONE if is_ruled_out else self.trend.power(losses.rate)
        return shown and by_the_probes(shown, top.value - bottom.value, ends, rate)

    def knows_supply(self, snapshot: Snapshot, places: list[float], now: Operation | None, charge: float) -> bool:
        """With no meter, nothing tells how much good water a nearly spent tank still has beyond its last probe."""
        vessel = self._vessel
        if now is None:
            return False
        if vessel.stores_cold:
            port, unseen, left = self.ports[0], places[0] - vessel.ports[0], 1 - now.supply
        else:
            port, unseen, left = self.ports[1], vessel.ports[1] - places[-1], now.supply
        is_gone = unseen < _AT_THE_END and left < _NEARLY_SPENT
        is_metered = self.meter.is_sound and self.meter.rate < 0
        return is_metered or port.pipe not in snapshot.why or is_gone or charge > _NEARLY_SPENT

    def _waters(
        self, snapshot: Snapshot, warmths: np.ndarray, flow: float, is_heated: bool = False
    ) -> tuple[Prediction, Prediction]:
        risen, (bottom, top) = flow * self._vessel.charging_rise, self._vessel.port_layers
        under, over = self.ports
        below = under.water(snapshot, risen, warmths.item(bottom), is_heated)
        return below, over.water(snapshot, risen, warmths.item(top), is_heated)

    def _coil(self, snapshot: Snapshot, losses: Losses) -> float:
        """A trickle that the walls would dwarf is a meter's zero error, or the standby of its controls."""
        if not self._has_coil:
            return 0.0
        coil = -self._vessel.charging_rise * snapshot.values["heat_input"] / self._vessel.capacity_j
        return coil if abs(coil) > losses.trickle else 0.0

    def _book(self, change: Change, tracker: Tracker, measured: Prediction, losses: Losses, *, is_active: bool) -> None:
        before, self.measured = self.measured, measured.value if is_active else 0.0
        way = self.trend.way
        if before and not is_active:  # what the meters have counted is not to be counted again
            self.trend.forget()
        else:
            is_metered = self.meter.is_sound and self.meter.sees_both_ways
            self.trend.add(change, tracker, *losses.bounds(is_metered=is_metered))
        way = way if way == self.trend.way else 0
        self.is_borne_out = bool(way and self.is_borne_out) or self.storage.is_borne_out(way, change)
        if before * self.measured <= 0:
            self.tally, self.unmetered = [0.0, 0.0], False
            return
        claimed = (before + self.measured) / 2 * change.seconds
        doubt = (Z90 * measured.sigma + abs(before - self.measured) / 2) * change.seconds + change.creep
        keep = math.exp(-abs(claimed) / _TALLY_MEMORY)
        self.tally[0] = keep * self.tally[0] + change.gained + losses.rate * change.seconds - claimed
        self.tally[1] = keep * self.tally[1] + doubt + _SOUND_MISMATCH * abs(claimed)
        self.unmetered = abs(self.tally[0]) > self.tally[1] + change.clear + change.ripple / 2


def by_the_probes(shown: Ranged, difference: float, ends: tuple[float, float], rate: Ranged | None = None) -> Operation:
    """With no metered `rate`, the flow is what carries this power across the `difference` between the two ends."""
    power, (low, high) = shown
    if not power:
        return Operation("idle", shown, NONE, *ends)
    difference = difference if difference > _SMALLEST_DIFFERENCE else math.nan
    return Operation(mode_of(power), shown, rate or (power / difference, (low / difference, high / difference)), *ends)


def mode_of(power: float) -> Mode:
    return "charging" if power > 0 else "discharging" if power else "idle"
