"""`train`: fit a tower's coefficients, networks, corrections and characteristic to its history."""

import math
from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np

from thermowatch.contract import Snapshot, Table, Training, TrainingError, Wiring
from thermowatch.learning.network import Network, fit_wide_network
from thermowatch.online.compare import Method, compare, evenly, folds, in_time_order
from thermowatch.online.labels import AwaitingLabels
from thermowatch.tower.camera import PlumePower
from thermowatch.tower.corrected import Corrected, Uncorrected, from_air, from_plume
from thermowatch.tower.entrainment import calibrate
from thermowatch.tower.kind import EXPECTED
from thermowatch.tower.model import Tower
from thermowatch.tower.network import MODES, NODE_COUNTS, Example, Mode, Networks, examples
from thermowatch.tower.plume import Entrainment
from thermowatch.tower.point import Case, OperatingPoint, if_clear, water_flow_kg_s, water_side
from thermowatch.tower.sensors import Sensors
from thermowatch.tower.settings import TowerSettings
from thermowatch.tower.weather import Stations

MIN_CASES = 30
_MAX_PLUMES_TO_SEARCH, _MAX_CASES = 300, 1500
_SAME_LOAD_S = 300.0  # a label this near to a plume reading is taken to be of its time
_CORRECTED = "Shipped network, corrected"


def train(settings: TowerSettings, wiring: Wiring, snapshots: Sequence[Snapshot]) -> Training:
    report, entrainment = [], Entrainment()
    plumes = evenly(_cases(_labels(snapshots, "plume_volume"), snapshots, settings, wiring), _MAX_CASES)
    plumes = [each.case for each in examples("plume", plumes, entrainment)]
    if len(plumes) >= MIN_CASES:
        entrainment, table = calibrate(evenly(plumes, _MAX_PLUMES_TO_SEARCH))
        report.append(table)

    times_s = list(_labels(snapshots, "metered_power"))
    times_s = times_s or [snapshot.time_s for snapshot in snapshots if "water_out_temperature" in snapshot.fresh]
    labelled = evenly(_cases(dict.fromkeys(times_s, 0.0), snapshots, settings, wiring), _MAX_CASES)
    fitted: dict[Mode, dict[str, np.ndarray]] = {}
    for mode in MODES if wiring.learners else ():
        if len(found := list(examples(mode, labelled if mode == "air" else plumes, entrainment))) >= MIN_CASES:
            # The network with the plume is only ever used beside the one without it.
            network, table = _compare_networks(mode, found, may_win=mode != "both" or "air" in fitted)
            report.append(table)
            fitted |= {mode: network.arrays()} if network else {}

    # The corrections and the characteristic learn as they would have in service.
    tower = Tower(settings, wiring)
    tower.camera.entrainment, tower.networks = list(entrainment), Networks(fitted)
    report += _replay(tower, snapshots)
    if not report:
        raise TrainingError(
            f"a tower needs {MIN_CASES} moments with a plume or an exhaust temperature and a known power (from "
            f"metered_power or the water side), or {MIN_CASES} with both water temperatures at a steady load"
        )
    return Training(report, tower.trained())


def _labels(snapshots: Sequence[Snapshot], signal: str) -> dict[float, float]:
    return dict(sorted((each.time_s, each.value) for one in snapshots for each in one.labels if each.signal == signal))


def _cases(
    volumes_m3: dict[float, float], snapshots: Sequence[Snapshot], settings: TowerSettings, wiring: Wiring
) -> list[Case]:
    """One for each of these times at which the power is known: from the meter, or without one from the water side."""
    labels, within_s, cases = _labels(snapshots, "metered_power"), wiring.period_s / 2, []
    places, metered = AwaitingLabels(len(snapshots)), AwaitingLabels(len(labels))
    for time_s, at in sorted({snapshot.time_s: at for at, snapshot in enumerate(snapshots)}.items()):
        places.keep(time_s, [at])
    for time_s, watts in labels.items():
        metered.keep(time_s, [watts])
    for time_s, volume_m3 in volumes_m3.items():
        if (place := places.find(time_s, within_s)) is None:
            continue
        snapshot = snapshots[int(place[0])]
        water = if_clear(water_side(snapshot, water_flow_kg_s(snapshot, wiring)))
        known = metered.find(time_s, max(within_s, _SAME_LOAD_S)) if labels else water and [water.watts]
        if known is not None and known[0] > 0:
            snapshot = Sensors(settings, wiring).without_standby(snapshot)
            point = OperatingPoint.read(snapshot, Stations(snapshot, settings), settings, wiring)
            cases += [] if isinstance(point, str) else [Case(point, volume_m3, float(known[0]))]
    return cases


def _compare_networks(mode: Mode, found: Sequence[Example], may_win: bool) -> tuple[Network | None, Table]:
    """A network fitted to the site, if one is clearly best both by folds and in time order; and the comparison."""
    x, y = np.array([each.inputs for each in found]), np.array([each.target for each in found])
    physics_w, true_w = np.array([each.physics_w for each in found]), np.array([each.case.watts for each in found])
    shipped = np.array([Networks().log_factor(mode, row) for row in x])
    given = [_uncorrected(each, factor) for each, factor in zip(found, shipped.tolist(), strict=True)]

    def corrected(fitted: np.ndarray, tested: np.ndarray) -> np.ndarray:
        side = Corrected("plume" if mode == "plume" else "air")
        for row in fitted:
            side.learn(given[row], side.network(given[row]), math.log(true_w[row]))
        return np.exp([side.network(given[row]).value for row in tested])

    def own(nodes: int, fitted: np.ndarray, tested: np.ndarray) -> np.ndarray:
        network = fit_wide_network(x[fitted], y[fitted], nodes)
        return np.asarray(physics_w[tested] * np.exp(network.predict_in_range(x[tested])))

    sizes = {f"Site's network, {nodes} nodes": nodes for nodes in NODE_COUNTS}
    methods: dict[str, Method] = {
        "Physics alone": lambda _, tested: physics_w[tested],
        "Shipped network": lambda _, tested: physics_w[tested] * np.exp(shipped[tested]),
        _CORRECTED: corrected,
        **{name: partial(own, nodes) for name, nodes in sizes.items()},
    }
    by_folds, later = (compare(methods, true_w, split(len(found))) for split in (folds, in_time_order))
    best = min(sizes, key=lambda name: by_folds[name].mean_percent)
    wins = may_win and all(errors[best].beats(errors[_CORRECTED]) for errors in (by_folds, later))
    table = Table(
        f"Power from {MODES[mode]}",
        ("Model", "5-fold R²", "5-fold error, %", "Later R²", "Later error, %"),
        [(name, *by_folds[name][:2], *later[name][:2]) for name in methods],
        f"{len(found)} cases; each fold is an unbroken stretch of time. Chosen: {best if wins else _CORRECTED}."
        + ("" if may_win else " A site's network is used here only beside its own for the exhaust alone."),
    )
    return fit_wide_network(x, y, sizes[best]) if wins else None, table


def _uncorrected(example: Example, log_factor: float) -> Uncorrected:
    point, air, plume = example.case.point, example.air, None
    if example.plume:
        watts, _, sigma = example.plume.power
        plume = PlumePower(watts, sigma, log_factor, over_air=math.log(watts / example.physics_w))
    if air:
        return from_air(point, air, log_factor, plume)
    assert plume, "an example has an air side or a plume"
    return from_plume(point, plume)


def _replay(tower: Tower, snapshots: Sequence[Snapshot]) -> list[Table]:
    """Teach the tower its history, and compare the cold water that it expects with a constant approach."""
    seen = []
    for snapshot in snapshots:
        values = tower.step(snapshot).values
        if EXPECTED in values and "water_out_temperature" in snapshot.fresh:
            seen.append((abs(values[EXPECTED] - snapshot.values["water_out_temperature"]), values["approach_kelvin"]))
    if len(seen) < MIN_CASES:
        return []
    (misses_k, approaches_k), [(earlier, later)] = np.array(seen).T, in_time_order(len(seen))
    rows = [
        ("Wet bulb plus the earlier mean approach", fmean(abs(approaches_k[later] - approaches_k[earlier].mean()))),
        ("Expected cold water, learning as it goes", fmean(misses_k[later])),
    ]
    note = f"{len(later)} samples, each predicted before it was learned."
    return [Table("Cold water", ("Model", "Later mean error, K"), rows, note)]
