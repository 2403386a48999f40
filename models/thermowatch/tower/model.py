"""A tower's estimator."""

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.physics.liquid import WATER
from thermowatch.tower.balance import air_power, water_power
from thermowatch.tower.draft import exhaust_at, read_draft, why_no_air_flow
from thermowatch.tower.settings import TowerSettings
from thermowatch.tower.weather import Stations


class Tower(Model):
    def __init__(self, settings: TowerSettings, wiring: Wiring) -> None:
        self._settings, self._wiring = settings, wiring

    def step(self, snapshot: Snapshot) -> Estimate:
        from thermowatch.tower.kind import KIND

        estimate, values, powers = Estimate(), snapshot.values, {}
        estimate.lack("no estimator gives it from these signals", *(value.name for value in KIND.values))
        ambient = Stations(snapshot, self._settings).ambient
        draft = read_draft(snapshot, self._settings, self._wiring)
        in_c, out_c = values["water_in_temperature"], values["water_out_temperature"]
        if not snapshot.lacks("water_in_temperature", "water_out_temperature"):
            estimate.give("range_kelvin", in_c - out_c)
            if not snapshot.lacks("water_flow"):
                density = 1.0 if "water_flow" in self._wiring.by_mass else WATER.density_kg_m3(in_c)
                powers["water"] = water_power(max(values["water_flow"], 0.0) * density, in_c, out_c)
        if ambient:
            estimate.give("wet_bulb_celsius", wet_bulb_c := ambient.wet_bulb_c())
            if not snapshot.lacks("water_out_temperature"):
                estimate.give("approach_kelvin", out_c - wet_bulb_c)
            if not isinstance(draft, str) and not (
                snapshot.lacks("exhaust_temperature") or why_no_air_flow(self._settings, self._wiring, draft)
            ):
                exhaust = exhaust_at(values["exhaust_temperature"], self._settings, draft, ambient)
                powers["air"] = air_power(exhaust, ambient)
        for side, power in reversed(powers.items()):
            estimate.give(f"power_from_{side}_watts", power.watts, power.interval)
            estimate.give("power_watts", power.watts, power.interval)
            estimate.give("power_sources", side)
        return estimate
