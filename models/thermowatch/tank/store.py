"""Several tanks as one store. Each is followed by its own probes, so it does not matter how they are piped."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.learning.state import State
from thermowatch.online.prediction import Prediction, Ranged
from thermowatch.online.score import Score
from thermowatch.tank.forecast import Forecast
from thermowatch.tank.inventory import Inventory
from thermowatch.tank.kind import CLASS, COEFFICIENT, HEIGHT, LOSS, PROFILE, THICKNESS
from thermowatch.tank.merit import Merit
from thermowatch.tank.meter import Meter
from thermowatch.tank.model import Tank
from thermowatch.tank.operation import NONE, Operation, by_the_probes, mode_of
from thermowatch.tank.ports import SENSOR_SIGMA_K
from thermowatch.tank.report import Report
from thermowatch.tank.settings import TankSettings
from thermowatch.tank.vessel import Vessel

_AIR, _PIPES = "ambient_temperature", ("cold_pipe_temperature", "warm_pipe_temperature")
_EACH_ITS_OWN = "each vessel has its own"


def tank_or_store(settings: TankSettings, wiring: Wiring) -> Model:
    return Store(settings, wiring) if settings.vessels else Tank(settings, wiring)


class Store(Model):
    """Energies and powers are shares of all the vessels' design capacity. Heights count on from vessel to vessel."""

    saved = ("meter", "charge", "merit", "forecast")

    def __init__(self, settings: TankSettings, wiring: Wiring) -> None:
        self._whole = whole = Vessel(settings)
        self._report, each = Report(settings, whole), settings.of_each_vessel()
        own_wiring = replace(wiring, counts={_AIR: 1} if _AIR in wiring else {})
        self._tanks = {name: Tank(own, own_wiring, name) for name, own in each.items()}
        self._shares = [own.shape[1][-1] / whole.volume_m3 for own in each.values()]
        self._firsts = list(accumulate((len(own.probes) for own in each.values()), initial=0))
        self._floors_m = list(accumulate((own.height_m for own in each.values()), initial=0.0))
        stacked = zip(self._floors_m, self._tanks.values(), strict=False)
        self._probes_m = [round(floor_m + at_m, 3) for floor_m, tank in stacked for at_m in tank.heights_m]
        self.heights_m = list(dict.fromkeys(self._probes_m))
        self.meter, self.charge, self.merit = Meter(settings, wiring, whole), math.nan, Merit()
        self.hours_ahead, self.forecast = settings.forecast_hours, Forecast(settings, learns=wiring.learners)

    def step(self, snapshot: Snapshot) -> Estimate:
        estimate, report = Estimate(), self._report
        parts = {name: self._step_vessel(snapshot, at, estimate) for at, name in enumerate(self._tanks)}
        if snapshot.elapsed_s == math.inf:
            self.merit.forget()
        self.meter.read(snapshot)
        for name, part in parts.items():
            if part.blind:
                estimate.blind, self.charge = f"{name}: {part.blind}", math.nan
                return estimate
        inventories, operations = zip(*(tank.latest for tank in self._tanks.values() if tank.latest), strict=True)
        held = Inventory._make(self._weighted(column) for column in zip(*inventories, strict=True))
        now = self._operation(snapshot, operations, held)
        report.inventory(estimate, held, now, _why_not(parts, "state_of_charge_ratio"))
        estimate.values.pop("mix_number", None)
        estimate.lack(_EACH_ITS_OWN, "mix_number")
        is_seen = not snapshot.lacks(*_PIPES) or all("warm_supply" in part.evidence for part in parts.values())
        report.operation(estimate, now, is_seen)
        report.meter(estimate, self.meter, _EACH_ITS_OWN)
        if now:
            self.merit.update(now, held, self._whole)
        report.merit(estimate, self.merit.latest)
        report.outlook(estimate, snapshot.time_s, self.forecast, now, 1.0, self.meter)
        self._give_layers(estimate, list(parts.values()))
        _give_health(estimate, parts)
        return estimate

    def scores(self) -> Mapping[str, Score]:
        """The worst vessel's."""
        pairs = [pair for tank in self._tanks.values() for pair in tank.scores().items()]
        return dict(sorted(pairs, key=lambda pair: (pair[1].drifting, pair[1].mean_sigmas)))

    def baseline(self) -> Mapping[str, str | float]:
        return {f"{name}.{key}": fact for name, tank in self._tanks.items() for key, fact in tank.baseline().items()}

    @property
    def has_baseline(self) -> bool:
        return any(tank.has_baseline for tank in self._tanks.values())

    def reset_baseline(self) -> None:
        for tank in self._tanks.values():
            tank.reset_baseline()

    def state(self) -> State:
        """Each of a tank's parts stays one part, with an entry for each vessel."""
        states = {name: tank.state() for name, tank in self._tanks.items()}
        return {key: {"vessels": {name: states[name][key] for name in states}} for key in Tank.saved} | super().state()

    def restore(self, state: State) -> None:
        super().restore(state)
        parts = {key: part.get("vessels", {}) for key, part in state.items() if isinstance(part, dict)}
        for name, tank in self._tanks.items():
            tank.restore({key: part[name] for key, part in parts.items() if name in part})

    def _step_vessel(self, snapshot: Snapshot, at: int, estimate: Estimate) -> Estimate:
        """It is shown its own probes and the air, for the meter and the pipes are the store's."""
        first, end = self._firsts[at : at + 2]
        values = dict.fromkeys(snapshot.values, math.nan) | {_AIR: snapshot.values[_AIR]}
        lists, stamps_s = ({"probes": each["probes"][first:end]} for each in (snapshot.lists, snapshot.stamps_s))
        why = snapshot.why | dict.fromkeys(_PIPES, "")
        part = list(self._tanks.values())[at].step(
            replace(snapshot, values=values, lists=lists, stamps_s=stamps_s, why=why)
        )
        for (signal, entry), fault in part.bad_signals.items():
            estimate.bad_signals[signal, first + entry] = fault
        return part

    def _weighted(self, column: Sequence[float]) -> float:
        return sum(share * each for share, each in zip(self._shares, column, strict=True))

    def _operation(self, snapshot: Snapshot, each: Sequence[Operation | None], held: Inventory) -> Operation | None:
        """By the meter while it shows a flow, and else the sum of what the vessels' probes show."""
        whole, meter = self._whole, self.meter
        cold, warm = (whole.warmth(snapshot.values[pipe]) for pipe in _PIPES)
        piped = (cold, 1 - warm) if whole.stores_cold else (warm, cold)
        gained, self.charge = held.charge - self.charge, held.charge
        if gained == gained and snapshot.elapsed_s < whole.turnover_s:
            terms = meter.raw * (warm - cold) * snapshot.elapsed_s, gained, 0.0
            meter.audit(terms, snapshot.elapsed_s, 1.0, 4 * held.charge_reach)
        if meter.is_sound and meter.rate and warm - cold == warm - cold:
            sigma = meter.rate * math.hypot(meter.sigma * (warm - cold), math.sqrt(2) * SENSOR_SIGMA_K / whole.span_k)
            measured = Prediction(meter.rate * (warm - cold), abs(sigma))
            rate = Prediction(meter.smoothed, abs(meter.rate) * meter.sigma)
            return Operation(mode_of(meter.rate), measured.ranged, rate.ranged, *piped)
        if len(known := [now for now in each if now]) < len(each):
            return None
        power, low, high = map(self._weighted, zip(*((now.power[0], *now.power[1]) for now in known), strict=True))
        shown: Ranged = power, (low, high)
        if meter.is_sound and not meter.rate and not any(tank.flow.is_borne_out for tank in self._tanks.values()):
            shown = NONE
        # In series, the best water is at one end of the row and the most spent at the other.
        supply = (min if whole.stores_cold else max)(now.supply for now in known)
        supply, inlet = piped if shown[0] and warm > cold else (supply, min(now.inlet_charge for now in known))
        return by_the_probes(shown, (1 - supply if whole.stores_cold else supply) - inlet, (supply, inlet))

    def _give_layers(self, estimate: Estimate, parts: list[Estimate]) -> None:
        """The profiles one over another, and the thickest thermocline."""
        probes_c = (reading_c for part in parts for reading_c in part.values[PROFILE])
        estimate.give(PROFILE, list(dict(zip(self._probes_m, probes_c, strict=True)).values()))
        floor_m, part = max(zip(self._floors_m, parts, strict=False), key=lambda pair: pair[1].values.get(THICKNESS, 0))
        if THICKNESS not in part.values:
            estimate.lack("no vessel shows a whole thermocline", THICKNESS, HEIGHT, CLASS)
            return
        low_m, high_m = part.intervals[HEIGHT]
        estimate.give(HEIGHT, floor_m + part.values[HEIGHT], (floor_m + low_m, floor_m + high_m))
        estimate.give(THICKNESS, part.values[THICKNESS], part.intervals[THICKNESS])
        estimate.give(CLASS, part.values[CLASS])


def _give_health(estimate: Estimate, parts: Mapping[str, Estimate]) -> None:
    """The losses add up. Each ratio and alarm is that of the worst vessel that can be judged."""
    for value in (LOSS, COEFFICIENT):
        if why_not := _why_not(parts, value):
            estimate.lack(why_not, value)
        else:
            total, low, high = map(
                sum, zip(*((p.values[value], *p.intervals[value]) for p in parts.values()), strict=True)
            )
            estimate.give(value, total, (low, high))
    for value in ("thickness_ratio", "loss_ratio"):
        if ratios := [part.values[value] for part in parts.values() if value in part.values]:
            estimate.give(value, max(ratios))
        else:
            estimate.lack(_why_not(parts, value) or "", value)
    for alarm in ("inversion", "thickening", "losing_heat"):
        if seen := [part.evidence[alarm] for part in parts.values() if alarm in part.evidence]:
            estimate.evidence[alarm] = max(seen, key=lambda evidence: evidence[0])


def _why_not(parts: Mapping[str, Estimate], value: str) -> str | None:
    return next((f"{name}: {part.unknown[value]}" for name, part in parts.items() if value in part.unknown), None)
