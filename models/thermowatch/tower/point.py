"""A tower at one moment, and its power from the heat balance of its water and from that of its air."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from thermowatch.contract import Snapshot, Wiring
from thermowatch.online.prediction import Prediction, Ranged
from thermowatch.physics import liquids, merkel, moist_air, plume
from thermowatch.tower.draft import Draft, read_draft
from thermowatch.tower.settings import TowerSettings
from thermowatch.tower.weather import Ambient, Stations

NO_FAN, NO_WATER = "no fan is running", "no water is flowing"
WATER_SIGNALS = ("water_flow", "water_in_temperature", "water_out_temperature")
# What plant instruments and a fan's data sheet are usually good for.
WATER_METER_NOISE = 0.007
WATER_METER_SIGMA, _AIR_METER_SIGMA, _RATED_FAN_SIGMA, _IDLE_DRAFT_SIGMA = 0.025, 0.04, 0.07, 0.6
_RANGE_SIGMA_K = 0.15  # two thermometers of 0.1 K
_EXHAUST_SIGMA_K = 0.5  # a probe reads one spot of an uneven outlet
WORKING_RANGE_K = 1.0  # less is lost in the thermometers' errors
_SHUT_VALVE, _ON_AS_PERCENT = 0.03, 0.01  # what a shut valve's position may read, and what a switch's ON does
_CLEAR_SIGMAS = 3.0
_USUAL_EXHAUST_C, _USUAL_GAIN_J_KG = 35.0, 100e3  # the scale of the networks' inputs


class Power(NamedTuple):
    """A power with an error that adds to it (`noise_w`) and one that multiplies it (`scale_sigma`)."""

    watts: float
    noise_w: float
    scale_sigma: float

    @property
    def is_clear(self) -> bool:
        """Whether it is so clearly above zero that its error can be taken as relative."""
        return self.watts > _CLEAR_SIGMAS * self.noise_w

    @property
    def is_negative(self) -> bool:
        return self.watts < -_CLEAR_SIGMAS * self.noise_w

    @property
    def log(self) -> Prediction:
        return Prediction(math.log(self.watts), math.hypot(self.noise_w / self.watts, self.scale_sigma))

    @property
    def ranged(self) -> Ranged:
        if self.is_clear:
            return self.watts, self.log.exp[1]
        return Prediction(self.watts, math.hypot(self.noise_w, self.scale_sigma * self.watts)).ranged


def if_clear(power: Power | str) -> Power | None:
    return power if isinstance(power, Power) and power.is_clear else None


def water_flow_kg_s(snapshot: Snapshot, wiring: Wiring) -> float:
    """NaN if it is not known."""
    flow, hot_c = snapshot.values["water_flow"], snapshot.values["water_in_temperature"]
    if flow < 0:
        return 0.0
    return flow if "water_flow" in wiring.by_mass else flow * liquids.density_kg_m3(hot_c if hot_c == hot_c else 30.0)


def is_bypassed(snapshot: Snapshot) -> bool:
    return (opening := snapshot.values["bypass"]) > _SHUT_VALVE or math.isclose(opening, _ON_AS_PERCENT)


def water_side(
    snapshot: Snapshot, water_kg_s: float, flow_sigma: float = 0.0, expected_cold: Prediction | None = None
) -> Power | str:
    """`flow_sigma` is relative, and past a sound meter's. `expected_cold` stands in for the cold water's signal."""
    if water_kg_s == 0:
        return Power(0.0, 0.0, 0.0)
    if why := snapshot.lacks(*WATER_SIGNALS[: 2 if expected_cold else 3]):
        return why
    cold_c, sigma_k = expected_cold or (snapshot.values["water_out_temperature"], _RANGE_SIGMA_K)
    watts = merkel.water_side_watts(water_kg_s, snapshot.values["water_in_temperature"], cold_c)
    return Power(
        watts, math.hypot(water_kg_s * moist_air.WATER_J_KG_K * sigma_k, flow_sigma * watts), WATER_METER_SIGMA
    )


@dataclass(frozen=True)
class OperatingPoint:
    """The weather, the fans and the exhaust."""

    tower: TowerSettings
    ambient: Ambient
    draft: Draft
    exhaust_c: float = math.nan

    @staticmethod
    def read(snapshot: Snapshot, stations: Stations, tower: TowerSettings, wiring: Wiring) -> "OperatingPoint | str":
        """The point, or why it is not known."""
        if stations.ambient is None:
            return stations.why
        if isinstance(draft := read_draft(snapshot, tower, wiring), str):
            return draft
        return OperatingPoint(tower, stations.ambient, draft, snapshot.values["exhaust_temperature"])

    def as_row(self) -> list[float]:
        return [*self.ambient, self.exhaust_c, *self.draft[1:-1], *self.draft.running]

    @staticmethod
    def from_row(tower: TowerSettings, row: Sequence[float]) -> "OperatingPoint":
        exhaust_c, speed, doubt, kg_s, m3_s, is_counted, *running = row[len(Ambient._fields) :]
        draft = Draft(tuple(map(bool, running)), speed, doubt, kg_s, m3_s, bool(is_counted))
        return OperatingPoint(tower, Ambient(*row[: len(Ambient._fields)]), draft, exhaust_c)

    @property
    def why_no_air_flow(self) -> str | None:
        is_rated = self.draft.is_counted and self.tower.fan_diameter_m and self.tower.exit_velocity_m_s
        if is_rated or self.draft.is_metered:
            return None
        return "needs air_flow, or cells, fan_diameter_m and exit_velocity_m_s; with fan_powers, fan_power_kw too"

    @property
    def wind_to_row_deg(self) -> float:
        """NaN if it is not known."""
        azimuth_deg = self.tower.row_azimuth_deg
        return math.nan if azimuth_deg is None else self.ambient.wind_from_deg - azimuth_deg

    @cached_property
    def conditions(self) -> dict[str, Any]:
        """The arguments of `plume.outflow`."""
        return {
            "dry_bulb_c": self.ambient.dry_bulb_c,
            "dew_point_c": self.ambient.dew_point_c,
            "pressure_pa": self.ambient.pressure_pa,
            "running": self.draft.running,
            "fan_diameter_m": self.tower.fan_diameter_m or math.nan,
            "exit_velocity_m_s": (self.tower.exit_velocity_m_s or math.nan) * self.draft.speed,
            "draft_height_m": self.tower.draft_height_m,
            "metered_kg_s": self.draft.metered_kg_s,
            "metered_m3_s": self.draft.metered_m3_s,
        }

    def outflow(self, exhaust_c: float) -> plume.Outflow:
        return plume.outflow(exhaust_c, **self.conditions)

    @cached_property
    def usual_outflow(self) -> plume.Outflow:
        return self.outflow(_USUAL_EXHAUST_C)

    @property
    def usual_w(self) -> float:
        """The load that is usual with these fans."""
        return self.usual_outflow.dry_air_kg_s * _USUAL_GAIN_J_KG

    def air_gain_j_kg(self, exhaust_c: float) -> float:
        """The cold water is guessed, so that the air side owes nothing to the water's sensors."""
        air = self.ambient
        cold_c = max(0.6 * exhaust_c + 0.2 * (air.dry_bulb_c + air.dew_point_c), 0.0)
        return merkel.air_side_watts(1.0, exhaust_c, air.dry_bulb_c, air.ratio, air.pressure_pa, cold_c)

    def air_watts(self, exhaust_c: float) -> float:
        return self.outflow(exhaust_c).dry_air_kg_s * self.air_gain_j_kg(exhaust_c)

    @cached_property
    def air_side(self) -> Power | str:
        if why := "no exhaust_temperature" if math.isnan(self.exhaust_c) else self.why_no_air_flow:
            return why
        if not self.draft.is_forced:
            return NO_FAN
        dry_kg_s, _, idle_share = self.outflow(self.exhaust_c)
        latent_j_kg_k = moist_air.latent_slope_j_kg_k(self.exhaust_c, self.ambient.pressure_pa)
        exhaust_j_kg = _EXHAUST_SIGMA_K * (moist_air.DRY_AIR_J_KG_K + latent_j_kg_k)
        noise_w = dry_kg_s * math.hypot(exhaust_j_kg, self.ambient.enthalpy_sigma_j_kg)
        rated_sigma = math.hypot(_RATED_FAN_SIGMA, self.draft.doubt, _IDLE_DRAFT_SIGMA * idle_share)
        flow_sigma = math.hypot(_AIR_METER_SIGMA, self.draft.doubt) if self.draft.is_metered else rated_sigma
        power = Power(dry_kg_s * self.air_gain_j_kg(self.exhaust_c), noise_w, flow_sigma)
        return "the exhaust is colder than the wet bulb" if power.is_negative else power


class Case(NamedTuple):
    """A moment whose power is known, to train on."""

    point: OperatingPoint
    volume_m3: float  # of the plume; 0 without one
    watts: float
