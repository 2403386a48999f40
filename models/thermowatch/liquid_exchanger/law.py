"""How conductance follows flows, temperature and load: two films and a wall in series."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from thermowatch.liquid_exchanger.streams import SIGMA_K, TEMPERATURES, Closure, Sensors
from thermowatch.online.balance import mismatch
from thermowatch.online.baseline import Observation, Reference
from thermowatch.online.expectation import Law, Terms
from thermowatch.physics.ntu import ARRANGEMENTS

_WALL_SHARE = 0.1  # of the resistance of a clean exchanger, about
_SHARE_SIGMA = 0.7  # of the logarithm of one film's resistance over the other's
# A condensate film thickens with the load (Nusselt), and nucleate boiling gains from it (Cooper).
_LOAD_POWERS, _LOAD_POWER_SIGMA = (-1 / 3, 2 / 3), 0.5
_POINT_SIGMA = 0.03  # of a point's log conductance, were its thermometers perfect
_FLOW_WIDTH, _WIDTH_K = 0.4, 20.0  # over which what the law misses changes little
_DRIFT_SHARE = 0.25  # of a thermometer's error: the rest was there when the baseline was gathered, and cancels
_LOAD_ROUNDS = 6


class Point(NamedTuple):
    """Numbers for one operating point, or columns for many."""

    hot_w_k: Any
    cold_w_k: Any
    hot_film: Any
    cold_film: Any
    drive_k: Any
    wall_c: Any
    heat_w: Any
    log_conductance: Any  # at a pinch, the least that it can be
    sigma: Any  # of that, from the thermometers and from any gap between the sides

    @classmethod
    def of(cls, rows: np.ndarray) -> "Point":
        return cls(*(rows.T if rows.ndim > 1 else rows.tolist()))

    @classmethod
    def measure(cls, sensors: Sensors, at: Closure, *, with_sigma: bool = False) -> "Point":
        closed, sigma = at.closed, sensors.conductance_sigma(at, SIGMA_K, TEMPERATURES) if with_sigma else 0.0
        if (apart := mismatch(*at.sides_w)) > 0:
            sigma = math.hypot(sigma, apart / 2)
        inlets = (*sensors.films(closed), closed.drive_k, (closed.hot_in_c + closed.cold_in_c) / 2)
        return cls._make(
            (closed.hot_w_k, closed.cold_w_k, *inlets, at.heat_w, sensors.log_conductance(at, SIGMA_K), sigma)
        )

    @property
    def precision(self) -> Any:
        """From 1 down to 0, as the temperature differences near the thermometers' error."""
        return _POINT_SIGMA / np.hypot(_POINT_SIGMA, self.sigma)


class Films(Law):
    width = len(Point._fields)
    saved = ("fitted", "usual", "spreads", "highest_w_k", "highest_w")

    def __init__(self, arrangement: str, changes_phase: list[bool]) -> None:
        self._effectiveness, self._changes_phase = ARRANGEMENTS[arrangement][0], changes_phase
        self._load_power = sum(power for power, has in zip(_LOAD_POWERS, changes_phase, strict=True) if has)
        # Log UA at the usual point, the log odds of the hot film's share, and the load's power.
        self.fitted: list[float] = []
        self.usual: list[float] = []  # the mean logarithm of each side's film, or of the load where it changes phase
        self.spreads: list[float] = []
        self.highest_w_k = self.highest_w = 0.0  # of the smaller capacity rate, and of the heat rate

    def log_conductance(self, at: Point, fitted: Any = None) -> Any:
        level, odds, load_power = self.fitted if fitted is None else fitted
        hot, cold = (
            np.exp((usual - log) * (load_power if changes_phase else 1.0))
            for log, usual, changes_phase in zip(self.log_films(at), self.usual, self._changes_phase, strict=True)
        )
        return level - np.log(_WALL_SHARE + (1 - _WALL_SHARE) * (cold + (hot - cold) / (1 + math.exp(-odds))))

    def strangeness(self, at: Point) -> list[float]:
        """How many standard deviations each side's flow is from the usual."""
        sides = zip(self.log_films(at), self.usual, self.spreads, strict=True)
        return [(log - usual) / math.hypot(spread, _FLOW_WIDTH) for log, usual, spread in sides]

    def place(self, points: np.ndarray) -> np.ndarray:
        at = Point.of(points)
        logs = [np.log(at.hot_w_k), np.log(at.cold_w_k), np.arcsinh(at.drive_k) * (1.0 if self._load_power else 0.25)]
        return np.array([*(log / _FLOW_WIDTH for log in logs), at.wall_c / _WIDTH_K]).T

    def fit(self, points: np.ndarray, weights: np.ndarray) -> None:
        at = Point.of(points)
        logs, trust = np.array(self.log_films(at)), np.sqrt(weights) * at.precision / _POINT_SIGMA
        usual = np.average(logs, axis=1, weights=weights)
        self.usual = usual.tolist()
        self.highest_w_k = float(np.minimum(at.hot_w_k, at.cold_w_k).max())
        self.highest_w = float(np.abs(at.heat_w).max())
        self.spreads = np.sqrt(np.average((logs.T - usual) ** 2, axis=0, weights=weights)).tolist()

        def misses(fitted: np.ndarray) -> np.ndarray:
            priors = [fitted[1] / _SHARE_SIGMA, (fitted[2] - self._load_power) / _LOAD_POWER_SIGMA]
            return np.append(trust * (at.log_conductance - self.log_conductance(at, fitted)), priors)

        start = [np.median(at.log_conductance), 0.0, self._load_power]
        bounds = ([-np.inf, -5, -0.9], [np.inf, 5, 0.9])
        self.fitted = least_squares(misses, start, bounds=bounds, loss="soft_l1", xtol=1e-4, ftol=1e-4).x.tolist()

    def terms(self, points: np.ndarray) -> Terms:
        """The plain method is a constant effectiveness."""
        at = Point.of(points)
        least, most = np.minimum(at.hot_w_k, at.cold_w_k), np.maximum(at.hot_w_k, at.cold_w_k)
        heat_w = utmost_w = least * at.drive_k
        for _ in range(_LOAD_ROUNDS if self._load_power else 1):
            units = np.exp(self.log_conductance(at._replace(heat_w=heat_w))) / least
            heat_w = utmost_w * self._effectiveness(units, least / most)
        return Terms(at.heat_w, utmost_w, heat_w, floor=SIGMA_K * least)

    def log_films(self, at: Point) -> list[Any]:
        sides = zip((at.hot_film, at.cold_film), self._changes_phase, strict=True)
        return [np.log(np.abs(at.heat_w) if changes_phase else film) for film, changes_phase in sides]


class CleanExchanger(Reference):
    """A point counts by its precision, so that one near a pinch or at a slight load tells little."""

    conditions: ClassVar[Mapping[str, float]] = {
        "log of hot flow or load": _FLOW_WIDTH,
        "log of cold flow or load": _FLOW_WIDTH,
        "mean of the inlets in °C": _WIDTH_K,
    }
    sigma_per_width = 0.03
    saved = ("law",)

    def __init__(self, law: Films, *, is_rating: bool) -> None:
        self.law, self._error_share = law, 1.0 if is_rating else _DRIFT_SHARE

    def fit(self, points: np.ndarray, seconds: np.ndarray) -> None:
        self.law.fit(points, np.minimum(seconds / 1200, 1.0))

    def place(self, point: np.ndarray) -> list[float]:
        at = Point.of(point)
        return [*map(float, self.law.log_films(at)), at.wall_c]

    def observe(self, point: np.ndarray) -> list[Observation]:
        at = Point.of(point)
        miss, precision = float(at.log_conductance - self.law.log_conductance(at)), float(at.precision)
        return [Observation(precision * miss, precision, precision * at.sigma * self._error_share)]
