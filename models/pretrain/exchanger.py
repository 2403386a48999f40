"""The exchanger's mixture of operating groups, from steady points of many simulated coils."""

import numpy as np

from pretrain import ship
from thermowatch.exchanger import groups
from thermowatch.exchanger.kind import GROUPS
from thermowatch.exchanger.point import OperatingPoint
from thermowatch.exchanger.regime import WET_DRYING
from thermowatch.learning import mixture
from thermowatch.physics import moist_air
from thermowatch.sim.exchanger.coil import Inlet, rate

_POINTS = 2500
_PRESSURE_PA = moist_air.STANDARD_PRESSURE_PA


def draw(rng: np.random.Generator) -> tuple[np.ndarray, str]:
    """The features of a point of a coil, as meters that are a few percent off give them, and its true group."""
    heating = rng.random() < 0.2
    air_c = rng.uniform(-15, 22) if heating else rng.uniform(18, 40)
    water_c = rng.uniform(30, 90) if heating else rng.uniform(1, 14)
    humidity = moist_air.humidity_ratio(air_c, _PRESSURE_PA, relative_humidity=rng.uniform(0.12, 0.95))
    inlet = Inlet(air_c, humidity, 1.0, water_c, 1006 * np.exp(rng.uniform(-1.5, 2.2)))
    air_side_w_k = 1006 * np.exp(rng.uniform(-1.2, 1.8))
    outlet = rate(inlet, air_side_w_k, air_side_w_k * rng.uniform(1, 5), int(rng.integers(2, 16)))
    drying = humidity - outlet.humidity + rng.normal(0, 1.5e-4)
    wet = drying > WET_DRYING and not heating
    point = OperatingPoint(air_c, humidity, moist_air.dew_point_c(humidity, _PRESSURE_PA), *inlet[2:])
    place = groups.features(point, outlet.heat_w * rng.normal(1, 0.06), drying * wet)
    return place, groups.name_of(groups.features(point, outlet.heat_w, humidity - outlet.humidity))


def fit(rng: np.random.Generator, count: int = _POINTS) -> mixture.Mixture:
    """Each true group has Gaussians of its own. In one search over all, some by chance lie across two groups."""
    places, names = map(np.array, zip(*(draw(rng) for _ in range(count)), strict=True))
    parts = []
    for name in GROUPS:
        part = mixture.search(places[names == name], scales=groups.SCALES).best
        parts.append(part._replace(weights=part.weights * np.mean(names == name)))
    return mixture.Mixture(*map(np.concatenate, zip(*parts, strict=True)))


def build() -> None:
    rng = np.random.default_rng(0)
    found = fit(rng)
    online = groups.Groups(found)
    trials = [(online.assign(place), place, true) for place, true in (draw(rng) for _ in range(5000))]
    right = np.mean([group is not None and group[0] == true for group, _, true in trials])
    by_thresholds = np.mean([groups.name_of(place) == true for _, place, true in trials])
    unfit = np.mean([group is None for group, _, _ in trials])
    ship(
        "exchanger",
        "groups",
        found._asdict(),
        what=f"A mixture of {len(found.weights)} Gaussians, chosen by MDL within each true group, "
        f"on {', '.join(groups.FEATURES)}. "
        f"By their means they are {', '.join(sorted(map(groups.name_of, found.means)))}.",
        data=f"one steady point from each of {_POINTS} simulated coils; nothing measured",
        valid="cooling of air at 18 to 40 °C by water at 1 to 14 °C; heating of air at -15 to 22 °C by water at "
        "30 to 90 °C; 0.3 to 6 transfer units on the air side; water at 0.2 to 9 times the air's capacity rate",
        error=f"on 5,000 other simulated points with noisy readings, {right:.1%} get the group of their true latent "
        f"share, and {unfit:.1%} fit no group. Fixed thresholds on the same readings get {by_thresholds:.1%} right",
    )
