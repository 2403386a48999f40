"""The weather at a simulated tower, made up or recorded, and what stations some way off report of it."""

import cmath
import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thermowatch.physics import moist_air
from thermowatch.sim.sensors import sense

HOUR_S, DAY_S = 3600.0, 86_400.0
_MAST_EVERY_S = 600.0


class Weather(NamedTuple):
    time_s: float  # since the epoch
    dry_bulb_c: float
    dew_point_c: float  # over water, as stations give it
    pressure_pa: float
    wind_m_s: float
    wind_from_deg: float

    @property
    def humidity_ratio(self) -> float:
        return saturation_ratio(self.dew_point_c, self.pressure_pa)


def vapour_pressure_pa(temperature_c: float) -> float:
    """Over water, after Buck."""
    return 611.21 * math.exp((18.678 - temperature_c / 234.5) * temperature_c / (257.14 + temperature_c))


def saturation_ratio(temperature_c: float, pressure_pa: float) -> float:
    vapour_pa = min(vapour_pressure_pa(temperature_c), 0.8 * pressure_pa)
    return 0.622 * vapour_pa / (pressure_pa - vapour_pa)


class Wander:
    """Numbers that stray about zero with these standard deviations, and forget over `memory_s`."""

    def __init__(self, sigmas: Sequence[float], memory_s: float, rng: np.random.Generator) -> None:
        self._sigmas, self._memory_s, self._rng = np.array(sigmas), memory_s, rng
        self._now = self._sigmas * rng.standard_normal(len(sigmas))

    def step(self, step_s: float) -> list[float]:
        keep = math.exp(-step_s / self._memory_s)
        self._now = keep * self._now + math.sqrt(1 - keep**2) * self._sigmas * self._rng.standard_normal(self._now.size)
        strays: list[float] = self._now.tolist()
        return strays


class MildClimate:
    """Cool, damp days, on most hours of which a loaded tower shows a plume."""

    def __init__(self, pressure_pa: float, rng: np.random.Generator) -> None:
        self._pressure_pa = pressure_pa
        self._systems = Wander([3.5, 0.2, 500.0, 1.6, 1.6], 2 * DAY_S, rng)

    def at(self, time_s: float, step_s: float) -> Weather:
        warmth_k, dryness, pressure_pa, north_m_s, east_m_s = self._systems.step(step_s)
        afternoon = math.cos(2 * math.pi * (time_s / DAY_S - 15 / 24))
        dry_bulb_c = 11 + warmth_k + 3 * afternoon
        depression_k = (6 + 2 * afternoon) * math.exp(dryness)
        wind_m_s, from_rad = cmath.polar(complex(north_m_s, east_m_s - 1.5) * (1 + 0.25 * afternoon))
        pressure_pa += self._pressure_pa
        return Weather(
            time_s, dry_bulb_c, dry_bulb_c - depression_k, pressure_pa, wind_m_s, math.degrees(from_rad) % 360
        )


class RecordedClimate:
    """Records joined by straight lines. Before the first and after the last, the weather holds still."""

    def __init__(self, records: Sequence[Weather]) -> None:
        if not records or not all(math.isfinite(sum(record)) for record in records):
            raise ValueError("recorded weather needs at least one record, and a number in every place")
        self._records = sorted(records)

    def at(self, time_s: float, step_s: float) -> Weather:
        after = bisect_right(self._records, time_s, key=lambda record: record.time_s)
        old, new = self._records[max(after - 1, 0)], self._records[min(after, len(self._records) - 1)]
        share = (time_s - old.time_s) / (new.time_s - old.time_s) if new is not old else 0.0
        turn_deg = (new.wind_from_deg - old.wind_from_deg + 180) % 360 - 180
        dry_bulb_c, dew_point_c, *rest = (a + share * (b - a) for a, b in zip(old[1:5], new[1:5], strict=True))
        from_deg = (old.wind_from_deg + share * turn_deg) % 360
        return Weather(time_s, dry_bulb_c, min(dew_point_c, dry_bulb_c), rest[0], rest[1], from_deg)


class Stations:
    """A mast that reports every ten minutes, then stations that report hourly. None has quite the tower's air."""

    def __init__(self, count: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._region = Wander([0.35, 0.35, 0.3], 4 * HOUR_S, rng)
        self._own = [Wander([0.55, 0.55, 0.5, 20.0], 3 * HOUR_S, rng) for _ in range(count)]
        self._biases_k = rng.normal(0, 0.3, (count, 2)).tolist()
        self._reported_s = [-math.inf] * count

    def report(self, weather: Weather, step_s: float) -> list[dict[str, float]]:
        """Each station's signals: none if it is not its time."""
        region, reports = self._region.step(step_s), []
        for at, last_s in enumerate(self._reported_s):
            every_s = HOUR_S if at else _MAST_EVERY_S
            if weather.time_s // every_s * every_s > last_s:
                self._reported_s[at] = weather.time_s
                reports.append(self._read(at, weather, region, weather.time_s - last_s))
            else:
                reports.append({})
        return reports

    def _read(self, at: int, weather: Weather, region: Sequence[float], since_s: float) -> dict[str, float]:
        own, bias_k, rng = self._own[at].step(since_s), self._biases_k[at], self._rng
        dry_bulb_c = sense(weather.dry_bulb_c + region[0] + own[0] + bias_k[0], rng, 0.1, 0.1)
        dew_point_c = min(sense(weather.dew_point_c + region[1] + own[1] + bias_k[1], rng, 0.1, 0.1), dry_bulb_c)
        ratio = saturation_ratio(dew_point_c, weather.pressure_pa)
        return {
            "dry_bulb": dry_bulb_c,
            "dew_point": dew_point_c,
            "humidity": round(vapour_pressure_pa(dew_point_c) / vapour_pressure_pa(dry_bulb_c), 3),
            "wet_bulb": round(moist_air.wet_bulb_c(dry_bulb_c, ratio, weather.pressure_pa), 1),
            "pressure": sense(weather.pressure_pa, rng, 30.0, 10.0),
            "wind_speed": max(sense(weather.wind_m_s + region[2] + own[2], rng, 0.2, 0.1), 0.0),
            "wind_direction": sense(weather.wind_from_deg + own[3], rng, 5.0, 10.0) % 360,
        }
