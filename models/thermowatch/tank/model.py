"""One tank: from its probes to the thermocline, the profile, what it holds and what it is doing."""

import math
from collections.abc import Mapping

import numpy as np

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.learning.state import State
from thermowatch.online.score import Score
from thermowatch.physics.thermocline import fit_sigmoid, sigmoid
from thermowatch.tank.ends import EndCheck
from thermowatch.tank.forecast import Forecast
from thermowatch.tank.front import Front, Tracker
from thermowatch.tank.inventory import Inventory, take_inventory, why_unseen
from thermowatch.tank.kind import CLASS, FLOWS, HEIGHT, PROFILE, THICKNESS
from thermowatch.tank.learners import Learners, features
from thermowatch.tank.level import Surface
from thermowatch.tank.losses import Losses
from thermowatch.tank.merit import Merit
from thermowatch.tank.operation import Balance, Operation
from thermowatch.tank.passes import Passes
from thermowatch.tank.probes import OFFSET, OUT_OF_ORDER, ProbeChecks
from thermowatch.tank.profile import Profile
from thermowatch.tank.report import Report
from thermowatch.tank.settings import TankSettings
from thermowatch.tank.thermocline import Thermocline, Thickness, measure
from thermowatch.tank.vessel import LAYERS, Vessel

_LONGEST_GAP = 0.1  # in turnovers, or two and a half periods: after a longer one the water could be anywhere
_LEAST_GAP = 0.001  # in turnovers: the water has hardly moved, so a profile that comes sooner is read but not tracked
_TRACKED_PROBES = 3  # the fewest that show a front's shape
_LESSON_STRIDE = 0.13  # of the volume: a front that has not moved this far has nothing new to teach
_NO_SCALE = "the thermocline has not yet been followed through half of the tank"
_TOO_FEW = f"a thermocline takes {_TRACKED_PROBES} working probes"


class Tank(Model):
    saved = (
        *("surface", "checks", "ends", "tracker", "profile", "thickness", "flow", "since_s"),
        *("losses", "forecast", "learners", "merit", "passes", "taught_at", "is_waiting"),
    )

    def __init__(self, settings: TankSettings, wiring: Wiring, name: str = "") -> None:
        """It has a name if it is one of a store's vessels."""
        self._vessel = vessel = Vessel(settings)
        self._cutoff, self._learns = settings.cutoff, wiring.learners
        self._method = settings.method if wiring.learners else "profile"
        self._places: list[float] = vessel.probe_places.tolist()
        self._probes = np.array((self._places, self._places))  # a row of places, and one for each step's readings
        self._measured: tuple[Front | None, list[float], Thermocline | str] = None, [], ""
        self._fewest = min(_TRACKED_PROBES, len(self._places))  # two that are left of a string may be anywhere
        self._longest_gap_s = max(_LONGEST_GAP * vessel.turnover_s, 2.5 * wiring.period_s)
        self._least_gap_s = _LEAST_GAP * vessel.turnover_s
        self._report = Report(settings, vessel, name)
        self.heights_m = list(settings.profile_at_m) or [probe.height_m for probe in settings.probes]
        self.checks, self.tracker, self.flow = ProbeChecks(vessel), Tracker(vessel), Balance(settings, wiring, vessel)
        self.surface, self.losses = Surface(vessel, wiring), Losses(vessel, wiring)
        self.ends = (
            EndCheck(vessel, settings.cold_port_m, on_top=False),
            EndCheck(vessel, settings.warm_port_m, on_top=True),
        )
        self.hours_ahead, self.forecast = settings.forecast_hours, Forecast(settings, learns=wiring.learners)
        self.profile, self.learners = Profile(vessel, self.heights_m), Learners(self._method)
        self.thickness = Thickness(vessel, settings.cutoff, self.learners.network if wiring.learners else None)
        self.merit, self.passes = Merit(), Passes()
        self.since_s, self.is_waiting = math.inf, False  # since the last profile, and whether a reading has come since
        self.taught_at = -1.0  # the front's place at the last lesson
        self.label: tuple[list[float], Thermocline] | None = None  # if the last step's thickness was confident
        self.latest: tuple[Inventory, Operation | None] | None = None  # as the last step found them

    def step(self, snapshot: Snapshot) -> Estimate:
        """The numbers are those of the method in docs/tank.md."""
        estimate, report, vessel, self.label, self.latest = Estimate(), self._report, self._vessel, None, None
        # 1. Check the probes.
        checked, is_new = self._read(snapshot)
        faults = {end.probe: OFFSET for end in self.ends if end.is_wrong} | self.checks.named()
        for probe, fault in faults.items():
            estimate.bad_signals["probes", vessel.entries[probe]] = fault
            if fault != OUT_OF_ORDER:  # which does not say that this is the one to blame
                self.tracker.distrust(probe)
        readings = [math.nan if probe in faults else x for probe, x in enumerate(checked)] if faults else checked
        working = [reading for reading in readings if reading == reading] if math.isnan(sum(readings)) else readings
        if len(working) < self._fewest:
            if self.since_s > self._longest_gap_s:
                self._forget()
            estimate.blind = f"fewer than {self._fewest} probes work"
            return estimate
        places, probes = self._places, self._probes
        if len(working) < len(places):
            places = [place for place, reading in zip(places, readings, strict=True) if reading == reading]
            probes = np.array((places, working))
        probes[1] = working
        # 2. Track the front.
        seconds, level = self.since_s, self.surface.place
        metered = self._track(snapshot, readings, probes) if is_new else None
        found = self._measure(places)
        whole = found if isinstance(found, Thermocline) else None
        # 3. Fill in the profile.
        warmths, reaches = self.profile.read(self.tracker, probes)
        estimate.give(PROFILE, [vessel.cold_c + vessel.span_k * warmth for warmth in warmths[LAYERS:].tolist()])
        # 4. Blend the thickness.
        if isinstance(found, str):
            estimate.lack(found, THICKNESS, HEIGHT, CLASS)
            self.thickness.forget()
        else:
            self._give_thermocline(estimate, found, readings, is_new)
        # 5. Sum up what the tank holds.
        self.flow.follow((places, working), level, metered, seconds)
        for port in self.flow.ports:
            port.fill(warmths, reaches)
        inventory = take_inventory(warmths, reaches, probes, vessel, level)
        # 6. Balance the energy, for the power and the loss.
        change = self.flow.storage.change((places, working), inventory.charge, level, seconds) if is_new else None
        self.losses.read(snapshot, 1 - inventory.charge if vessel.stores_cold else inventory.charge)
        operation = self.flow.operation(snapshot, change, warmths, self.tracker, self.losses)
        report.inventory(estimate, inventory, operation, self.surface.why_not or why_unseen((places, working), level))
        report.operation(estimate, operation, self.flow.knows_supply(snapshot, places, operation, inventory.charge))
        report.meter(estimate, self.flow.meter, self.tracker.gain if self.tracker.knows_gain else _NO_SCALE)
        self.latest = inventory, operation
        if operation:
            self.merit.update(operation, inventory, vessel)
        report.merit(estimate, self.merit.latest)
        # 7. Forecast.
        report.outlook(estimate, snapshot.time_s, self.forecast, operation, level, self.flow.meter)
        # 8. Judge its health.
        report.health(estimate, self.checks.inversion(readings), self.passes.thicknesses_m())
        report.losses(estimate, self.losses, snapshot.lacks("ambient_temperature"))
        # 9. Learn.
        if change and operation:
            self.losses.learn(snapshot.time_s, change, stands=operation.mode == "idle")
            self._check_ends(snapshot, checked, operation.rate[0] * vessel.charging_rise * seconds)
        if is_new and whole:
            self._learn(snapshot.time_s, readings, whole)
        return estimate

    def scores(self) -> Mapping[str, Score]:
        scores = {PROFILE: self.profile.score}
        if self._method != "profile":
            scores[THICKNESS if self._method == "network" else CLASS] = self.learners.score
        return scores

    def adopt(self, trained: State) -> None:
        self.learners.adopt(trained)
        if "network" in trained:
            self.thickness.blend.squares.pop("network", None)  # its scores were of another network
            self.thickness.forget()

    def baseline(self) -> Mapping[str, str | float]:
        both_m, both_w_k = self.passes.thicknesses_m(), self.losses.coefficients_w_k()
        loss = {} if isinstance(both_w_k, str) else {"loss_w_k": both_w_k[0], "recent_loss_w_k": both_w_k[1]}
        if isinstance(both_m, str):
            return {"state": both_m, **loss}
        return {"state": "frozen", "thickness_m": both_m[0], "recent_thickness_m": both_m[1], **loss}

    @property
    def has_baseline(self) -> bool:
        return self.passes.baseline.is_fitted or self.losses.baseline.is_fitted

    def reset_baseline(self) -> None:
        self.passes = Passes()
        self.losses.reset_baseline()

    def _read(self, snapshot: Snapshot) -> tuple[list[float], bool]:
        """Warmths from the floor up, NaN where not trusted, and whether they are a new profile to track."""
        vessel, probes_c = self._vessel, snapshot.lists["probes"]
        cold_c, span_k = vessel.cold_c, vessel.span_k
        readings = [(probes_c[entry] - cold_c) / span_k for entry in vessel.entries]
        if snapshot.elapsed_s == math.inf:
            self.merit.forget()
        if snapshot.elapsed_s > self._longest_gap_s:
            self._forget()
        self.since_s += snapshot.elapsed_s
        self.flow.meter.read(snapshot)
        readings = self.surface.read(snapshot, readings)
        is_fresh = self.is_waiting or "probes" in snapshot.fresh or self.since_s == math.inf
        is_new = is_fresh and self.since_s >= self._least_gap_s
        self.is_waiting = is_fresh and not is_new
        return self.checks.check(readings, self.since_s) if is_new else self.checks.sift(readings), is_new

    def _forget(self) -> None:
        for part in (self.tracker, self.profile, self.thickness, self.flow, self.losses):
            part.forget()
        self.since_s = math.inf

    def _track(self, snapshot: Snapshot, readings: list[float], probes: np.ndarray) -> float:
        """Gives how far the meters say that the water has risen since the last profile; NaN if they do not."""
        vessel, tracker, meter = self._vessel, self.tracker, self.flow.meter
        elapsed, self.since_s = self.since_s / vessel.turnover_s, 0.0
        passed, slack = meter.take()
        lifted = self.surface.place - self.flow.storage.level
        metered = math.nan if meter.is_wrong else vessel.charging_rise * passed + (lifted if lifted == lifted else 0.0)
        if probes.shape[1] < _TRACKED_PROBES:
            tracker.forget()
            carried = math.nan
        else:
            carried = tracker.update(elapsed, readings, self._lags(snapshot), metered, slack)
        if carried != carried:
            self.thickness.forget()
            carried = tracker.gain * metered if metered == metered else 0.0
        self.profile.update(elapsed, carried, tracker.front, probes, tracker.gain * metered)
        is_drawn_only = passed != passed and meter.is_sound and not self.flow.trend.way
        return 0.0 if is_drawn_only else tracker.gain * metered

    def _measure(self, places: list[float]) -> Thermocline | str:
        """It is kept, since on a quick feed most steps leave the front as it was."""
        if len(places) < _TRACKED_PROBES:
            return _TOO_FEW
        front, places_then, found = self._measured
        if front is not self.tracker.front or places != places_then:
            found = measure(self.tracker, places, self._vessel, self._cutoff)
            self._measured = self.tracker.front, places, found
        return found

    def _check_ends(self, snapshot: Snapshot, readings: list[float], risen: float) -> None:
        if risen == risen:
            for end, port in zip(self.ends, self.flow.ports, strict=True):
                end.check(readings, self._vessel.warmth(snapshot.values[port.pipe]), risen)

    def _lags(self, snapshot: Snapshot) -> list[float]:
        """By how many turnovers each reading is older than the newest."""
        stamps_s, vessel = snapshot.stamps_s["probes"], self._vessel
        newest_s = max(stamps_s)
        if min(stamps_s) == newest_s:
            return []
        return [min((newest_s - stamps_s[entry]) / vessel.turnover_s, _LONGEST_GAP) for entry in vessel.entries]

    def _give_thermocline(self, estimate: Estimate, found: Thermocline, readings: list[float], is_new: bool) -> None:
        self.thickness.look(readings, found, self.tracker.spacing, has_changed=is_new and self.tracker.keeps_last)
        thickness = self.thickness.predict(found)
        class_m = math.exp(thickness.value)
        if self._method != "profile" and (seen := features(readings, self._vessel)):
            class_m = self.learners.predict_m(seen)
            if self._method == "network":
                thickness = self.learners.network.estimate(seen)
        self._report.thermocline(estimate, thickness, class_m, found)

    def _learn(self, time_s: float, readings: list[float], found: Thermocline) -> None:
        self.thickness.learn(found, self.tracker.spacing)
        if found.is_fair:
            self.passes.add(time_s, found.place, found.thickness_m)
        if found.is_confident:
            self.label = readings, found
            if self._learns and abs(found.place - self.taught_at) > _LESSON_STRIDE:
                self.taught_at = found.place
                if seen := features(readings, self._vessel):
                    self.learners.learn(seen, found.thickness_m)


def warm_up() -> None:
    """Compile the kernels on a few profiles of a small tank."""
    probes = [{"field": f"T{at}", "height_m": at} for at in range(6)]
    table = {"height_m": 5, "diameter_m": 1, "cold_c": 5, "warm_c": 12, "probes": probes}
    tank = Tank(TankSettings.model_validate(table), Wiring(600.0, {"probes": 6}))
    values = dict.fromkeys((*FLOWS, "cold_pipe_temperature", "warm_pipe_temperature", "ambient_temperature"), math.nan)
    for middle_m in (1.8, 2.2, 2.6, 3.0):
        probes_c = [sigmoid(height_m, 5.0, 12.0, middle_m, 1.0) for height_m in range(6)]
        tank.step(Snapshot(0.0, 600.0, values, {"probes": probes_c}, {"probes": [0.0] * 6}, {"probes"}))
    fit_sigmoid(range(6), probes_c)
