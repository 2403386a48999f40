"""One tank, from snapshot to estimate."""

import math

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.tank.estimator import Estimator
from thermowatch.tank.settings import MIN_PROBES, TankSettings
from thermowatch.tank.thermocline import Z_90, thickness_class, thickness_interval
from thermowatch.tank.vessel import Vessel


class Tank(Model):
    saved = ("estimator", "rate")

    def __init__(self, settings: TankSettings, wiring: Wiring) -> None:
        self._vessel = Vessel(settings)
        self.heights_m = list(settings.profile_at_m) or [probe.height_m for probe in settings.probes]
        self._per_flow = 1 / self._vessel.volume_m3 / (self._vessel.density_kg_m3 if "flow" in wiring.by_mass else 1)
        self.estimator = Estimator(settings, self._vessel, self.heights_m)
        self.rate = math.nan

    def step(self, snapshot: Snapshot) -> Estimate:
        vessel, probes_c = self._vessel, snapshot.lists["probes"]
        readings = [vessel.warmth(probes_c[entry]) for entry in vessel.entries]
        if sum(reading == reading for reading in readings) < MIN_PROBES:
            self.estimator.forget()
            return Estimate(blind=f"fewer than {MIN_PROBES} probes work")
        if snapshot.elapsed_s == math.inf:
            self.estimator.forget()
        rate, before, self.rate = (
            snapshot.values["flow"] * self._per_flow,
            self.rate,
            snapshot.values["flow"] * self._per_flow,
        )
        elapsed_s = min(snapshot.elapsed_s, 1e9)
        metered = vessel.charging_rise * (rate + before) / 2 * elapsed_s
        view = self.estimator.update(
            elapsed_s / vessel.turnover_s,
            readings,
            [0.0] * len(readings),
            metered,
            0.3 * abs(rate - before) * elapsed_s,
        )
        estimate = Estimate()
        estimate.give("profile_celsius", (vessel.cold_c + vessel.span_k * view.reported).tolist())
        mean = float(view.layers.mean())
        charge = min(max(1 - mean if vessel.stores_cold else mean, 0.0), 1.0)
        estimate.give("state_of_charge_ratio", charge)
        spent = view.layers if vessel.stores_cold else 1 - view.layers
        usable = spent[spent <= (vessel.limit if vessel.stores_cold else 1 - vessel.limit)]
        estimate.give("usable_energy_joules", float((1 - usable).sum()) / len(spent) * vessel.capacity_j)
        if isinstance(cline := view.thermocline, str):
            estimate.lack(cline, "thermocline_thickness_meters", "thermocline_height_meters", "thickness_class")
        else:
            reach_m = Z_90 * cline.height_sigma_m
            estimate.give(
                "thermocline_thickness_meters",
                cline.thickness_m,
                thickness_interval(cline.thickness_m, cline.sigma, vessel.height_m),
            )
            estimate.give(
                "thermocline_height_meters", cline.height_m, (cline.height_m - reach_m, cline.height_m + reach_m)
            )
            estimate.give("thickness_class", thickness_class(cline.thickness_m))
        if why := snapshot.lacks("flow"):
            estimate.lack(why, "power_watts", "mode")
        else:
            estimate.give("power_watts", rate * float(view.layers[-1] - view.layers[0]) * vessel.capacity_j)
            estimate.give(
                "mode", "idle" if abs(rate) * vessel.turnover_s < 0.03 else "charging" if rate > 0 else "discharging"
            )
        estimate.lack(
            "not estimated",
            "thickness_ratio",
            "time_left_seconds",
            "figure_of_merit_ratio",
            "mix_number",
            "flow_scale_ratio",
        )
        return estimate


def warm_up() -> None:
    probes = [{"field": f"T{at}", "height_m": at} for at in range(4)]
    settings = TankSettings.model_validate(
        {"height_m": 3, "diameter_m": 1, "cold_c": 5, "warm_c": 12, "probes": probes}
    )
    estimator = Estimator(settings, Vessel(settings), [1.0])
    for readings in ([0.0, 0.2, 1.0, 1.0], [0.0, 0.0, 0.8, 1.0]):
        estimator.update(0.1, readings, [0.0] * 4, 0.1, 0.0)
