"""The weather at the tower, and how well it is known, from stations that differ in place, age and form."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import median
from typing import NamedTuple

from thermowatch.contract import Snapshot
from thermowatch.physics import moist_air
from thermowatch.tower.settings import HUMIDITY_SIGNALS, TowerSettings

Entry = tuple[str, int]  # a signal, and a place in its list
DISAGREES = "disagrees with the other weather signals"
_SIGNALS = ("dry_bulb", *HUMIDITY_SIGNALS, "pressure", "wind_speed", "wind_direction")
_HOUR_S, _AGE_STEP_S, _MAX_AGE_S = 3600.0, 300.0, 10_800.0
ERROR_LASTS_S = 3 * _HOUR_S  # a station is off to the same side for about this long
_MAX_OVERSHOOT_K = 5.0  # of a wet bulb or dew point over the dry bulb: more than sensors and ages explain
_PRIOR_STATIONS = 2.0  # what the usual scatter counts for, beside the spread that is seen
_SITE_SHARE = 0.5  # of a station's variance: the tower's own air differs from the region's, however many report
ONE_STATION_SIGMA_K = 0.65  # of the wet bulb, from a single fresh report
DRIEST = 0.01  # relative humidity: deserts reach a few percent, and less is a record
_STATED_SIGMA_K = 4.0  # how far the weather strays from a constant
_UNMEASURED_WIND_M_S, _UNMEASURED_WIND_SIGMA_M_S = 2.5, 1.8
_saturation_ratio = lru_cache(moist_air.saturation_ratio)  # each step asks for the same many times


class Scatter(NamedTuple):
    """How one quantity usually varies, in its own unit."""

    between_stations: float
    per_hour: float
    outlier: float  # from the median of three or more stations


_DRY_BULB = Scatter(0.65, 1.0, 4.0)
_DEW_POINT = Scatter(0.65, 0.6, 4.0)
_PRESSURE = Scatter(100.0, 50.0, 2000.0)
_WIND = Scatter(0.7, 0.7, 7.0)


class Ambient(NamedTuple):
    dry_bulb_c: float
    dew_point_c: float
    pressure_pa: float
    wind_m_s: float
    wind_from_deg: float = math.nan
    dry_bulb_sigma_k: float = 0.0
    dew_point_sigma_k: float = 0.0
    wind_sigma_m_s: float = 0.0

    @property
    def ratio(self) -> float:
        return _saturation_ratio(self.dew_point_c, self.pressure_pa)

    @property
    def enthalpy_j_kg(self) -> float:
        return moist_air.enthalpy_j_kg(self.dry_bulb_c, self.ratio)

    @property
    def enthalpy_sigma_j_kg(self) -> float:
        latent_j_kg = self.dew_point_sigma_k * moist_air.latent_slope_j_kg_k(self.dew_point_c, self.pressure_pa)
        return math.hypot(latent_j_kg, self.dry_bulb_sigma_k * moist_air.DRY_AIR_J_KG_K)

    @property
    def depression_k(self) -> float:
        return self.dry_bulb_c - self.dew_point_c

    @property
    def wet_bulb_sigma_k(self) -> float:
        """The wet bulb lies about midway, and a station's two errors are partly shared."""
        return 0.4 * (self.dry_bulb_sigma_k + self.dew_point_sigma_k)


class _Report(NamedTuple):
    value: float
    age_h: float
    weight: float
    entry: Entry


class Stations:
    """One snapshot's weather. `ambient` is None, and `why` says why, if temperature or humidity is missing."""

    def __init__(self, snapshot: Snapshot, settings: TowerSettings, constants: frozenset[str] = frozenset()) -> None:
        self._snapshot, self._settings, self._constants = snapshot, settings, constants
        self.outliers: list[Entry] = []
        self.why = ""
        self._key = _key(snapshot)
        self.ambient = ambient = self._combine()
        self.wet_bulb_c = (
            moist_air.wet_bulb_c(ambient.dry_bulb_c, ambient.ratio, ambient.pressure_pa) if ambient else math.nan
        )

    def stand_for(self, snapshot: Snapshot) -> bool:
        """Whether this snapshot would give the very same. Weather comes seldom, and combining it is not cheap."""
        return _key(snapshot) == self._key

    def _combine(self) -> Ambient | None:
        dry_bulbs = self._agreeing(self._reports("dry_bulb"), _DRY_BULB)
        if not dry_bulbs:
            self.why = "no station has a good dry_bulb"
            return None
        dry_bulb_c, dry_bulb_sigma_k = _mean(dry_bulbs, _DRY_BULB)
        pressure_pa = self._pressure_pa()
        dew_points = self._agreeing(self._dew_points(dry_bulbs, dry_bulb_c, pressure_pa), _DEW_POINT)
        if not dew_points:
            self.why = "no station has a good humidity, wet_bulb or dew_point"
            return None
        dew_point_c, dew_point_sigma_k = _mean(dew_points, _DEW_POINT)
        if "dry_bulb" in self._constants:
            dry_bulb_sigma_k = _STATED_SIGMA_K
        if not self._constants.isdisjoint(HUMIDITY_SIGNALS):
            dew_point_sigma_k = _STATED_SIGMA_K
        wind_m_s, wind_from_deg, wind_sigma_m_s = self._wind()
        return Ambient(
            dry_bulb_c,
            min(dew_point_c, dry_bulb_c),
            pressure_pa,
            wind_m_s,
            wind_from_deg,
            dry_bulb_sigma_k,
            dew_point_sigma_k,
            wind_sigma_m_s,
        )

    def _reports(self, signal: str) -> list[_Report]:
        values, stamps_s, now_s = self._snapshot.lists[signal], self._snapshot.stamps_s[signal], self._snapshot.time_s
        weights = self._settings.station_weights
        weighted = len(weights) == len(values)
        return [
            _Report(value, _age_h(now_s, stamps_s[at]), weights[at] if weighted else 1.0, (signal, at))
            for at, value in enumerate(values)
            if not math.isnan(value)
        ]

    def _agreeing(self, reports: list[_Report], scatter: Scatter) -> list[_Report]:
        if len(reports) < 3:
            return reports
        middle = median(report.value for report in reports)
        # When a front passes, the freshest station is right and alone.
        limit = scatter.outlier + 2 * scatter.per_hour * median(report.age_h for report in reports)
        kept = [report for report in reports if abs(report.value - middle) <= limit]
        if 2 * len(kept) <= len(reports):
            return reports
        self.outliers += [report.entry for report in reports if report not in kept]
        return kept

    def _pressure_pa(self) -> float:
        if reports := self._agreeing(self._reports("pressure"), _PRESSURE):
            return _mean(reports, _PRESSURE)[0]
        return moist_air.standard_pressure_pa(self._settings.elevation_m)

    def _dew_points(self, dry_bulbs: Sequence[_Report], mean_dry_bulb_c: float, pressure_pa: float) -> list[_Report]:
        """Humidity in any form, as the dew point: unlike the other forms, it does not move with a station's warmth."""
        lists, own_c = self._snapshot.lists, {report.entry[1]: report.value for report in dry_bulbs}
        found = []
        for signal in HUMIDITY_SIGNALS:
            paired = len(lists[signal]) == len(lists["dry_bulb"])
            for value, age_h, weight, entry in self._reports(signal):
                dry_bulb_c = own_c.get(entry[1], mean_dry_bulb_c) if paired else mean_dry_bulb_c
                if signal != "humidity" and not _is_possible(signal, value, dry_bulb_c, pressure_pa):
                    self.outliers.append(entry)
                else:
                    found.append(_Report(_as_dew_point_c(signal, value, dry_bulb_c, pressure_pa), age_h, weight, entry))
        return found

    def _wind(self) -> tuple[float, float, float]:
        """Speed, direction and the speed's standard deviation, from the mean of the stations' vectors."""
        speeds, directions = self._agreeing(self._reports("wind_speed"), _WIND), self._reports("wind_direction")
        lists = self._snapshot.lists
        paired = len(lists["wind_speed"]) == len(lists["wind_direction"])
        from_deg = {report.entry[1]: report.value for report in directions} if paired else {}
        vectors = [(speed, from_deg[speed.entry[1]]) for speed in speeds if speed.entry[1] in from_deg]
        if not vectors:
            vectors = [(_Report(1.0, *direction[1:]), direction.value) for direction in directions]
        east = north = length = 0.0
        for report, degrees in vectors:
            weighted = report.value * _weight(report, _WIND)
            east += weighted * math.sin(math.radians(degrees))
            north += weighted * math.cos(math.radians(degrees))
            length += weighted
        direction_deg = math.degrees(math.atan2(east, north)) % 360 if length else math.nan
        if not speeds:
            return _UNMEASURED_WIND_M_S, direction_deg, _UNMEASURED_WIND_SIGMA_M_S
        speed_m_s, sigma_m_s = _mean(speeds, _WIND)
        # Shortening the mean speed so lets a station with no direction count too.
        vector_m_s = speed_m_s * (math.hypot(east, north) / length if length else 1.0)
        return vector_m_s, direction_deg, math.hypot(sigma_m_s, speed_m_s - vector_m_s)


def _age_h(now_s: float, stamp_s: float) -> float:
    """In steps. A source that reports only changes may vouch for a far older value, so it counts only so far."""
    return min(now_s - stamp_s, _MAX_AGE_S) // _AGE_STEP_S * _AGE_STEP_S / _HOUR_S


def _key(snapshot: Snapshot) -> list[tuple[float, float] | None]:
    return [
        None if math.isnan(value) else (value, _age_h(snapshot.time_s, stamp_s))
        for signal in _SIGNALS
        for value, stamp_s in zip(snapshot.lists[signal], snapshot.stamps_s[signal], strict=True)
    ]


def _is_possible(signal: str, value_c: float, dry_bulb_c: float, pressure_pa: float) -> bool:
    """A wet bulb under that of dry air is as wrong as one far over the dry bulb."""
    too_dry = (
        signal == "wet_bulb"
        and moist_air.ratio_from_wet_bulb(dry_bulb_c, value_c + ONE_STATION_SIGMA_K, pressure_pa) < 0
    )
    return not too_dry and value_c <= dry_bulb_c + _MAX_OVERSHOOT_K


def _as_dew_point_c(signal: str, value: float, dry_bulb_c: float, pressure_pa: float) -> float:
    if signal == "dew_point":
        return value
    measure = {"relative_humidity" if signal == "humidity" else "wet_bulb_c": value}
    return moist_air.dew_point_c(moist_air.humidity_ratio(dry_bulb_c, pressure_pa, **measure), pressure_pa)


def _weight(report: _Report, scatter: Scatter) -> float:
    return report.weight / (scatter.between_stations**2 + (scatter.per_hour * report.age_h) ** 2)


def _mean(reports: Sequence[_Report], scatter: Scatter) -> tuple[float, float]:
    """The weighted mean, and its standard deviation as a guess of the value at the tower now."""
    weights = [_weight(report, scatter) for report in reports]
    total = sum(weights)
    mean = age_h = concentration = spread = 0.0
    for report, weight in zip(reports, weights, strict=True):
        mean += weight / total * report.value
        age_h += weight / total * report.age_h
        concentration += (weight / total) ** 2
    for report, weight in zip(reports, weights, strict=True):
        spread += weight / total * (report.value - mean) ** 2
    stations = 1 / concentration
    variance = (_PRIOR_STATIONS * scatter.between_stations**2 + stations * spread) / (_PRIOR_STATIONS + stations - 1)
    return mean, math.sqrt(variance * (concentration + _SITE_SHARE) + (scatter.per_hour * age_h) ** 2)
