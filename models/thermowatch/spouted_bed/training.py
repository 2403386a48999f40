"""`train` for a bed: the paper's network and its search over hidden sizes, beside the correlations."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from pydantic import ValidationError

from thermowatch.contract import Runs, Snapshot, Table, Training, TrainingError, Wiring
from thermowatch.learning.late import AwaitingLabels
from thermowatch.learning.network import Network, fit_network
from thermowatch.spouted_bed.calibration import Equation6, Point, TrainedNetwork
from thermowatch.spouted_bed.correlations import PRINTED, groups_of
from thermowatch.spouted_bed.model import operating_point
from thermowatch.spouted_bed.settings import GEOMETRY, BedSettings

Run = tuple[Point, float]  # and the logarithm of its measured Nusselt number

MIN_RUNS = 15
_MAX_RUNS = 2000  # more would only slow the search
_HIDDEN_SIZES = range(3, 21)
_PAPERS_HIDDEN_SIZE = 5
_MEASURED_COLUMNS = ("gas_velocity_m_s", "gas_temperature_c", "coefficient_w_m2_k")


def train_on_history(bed: BedSettings, wiring: Wiring, snapshots: Sequence[Snapshot]) -> Training:
    points, runs = AwaitingLabels(len(snapshots)), []
    for snapshot in snapshots:
        point = operating_point(bed, snapshot)
        points.keep(snapshot.time_s, point[1:] if point else (math.nan, math.nan))
        for label in snapshot.labels:
            then = points.find(label.time_s, wiring.period_s)
            if then is not None and not math.isnan(then[0]) and label.value > 0:
                labelled = Point(bed, *then.tolist())
                runs.append((labelled, labelled.log_nusselt(label.value)))
    return _train(bed, runs[:: len(runs) // _MAX_RUNS + 1], "the last fifth in time")


def train_on_table(bed: BedSettings, _wiring: Wiring, columns: Mapping[str, Sequence[float | str | None]]) -> Training:
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    runs = [_run(bed, row, number) for number, row in enumerate(rows, 1)]
    order = np.random.default_rng(0).permutation(len(runs))[:_MAX_RUNS]  # such tables come sorted by geometry
    return _train(bed, [runs[i] for i in order], "a random fifth")


RUNS = Runs(_MEASURED_COLUMNS, GEOMETRY, train_on_table)


def _run(bed: BedSettings, row: Mapping[str, float | str | None], number: int) -> Run:
    measured = []
    for name, least in zip(_MEASURED_COLUMNS, (0, -60, 0), strict=True):
        cell = row[name]
        if not isinstance(cell, float) or cell <= least:
            raise TrainingError(f"run {number}: {name} must be a number over {least}, and is {cell!r}")
        measured.append(cell)
    geometry = {name: row[name] for name in GEOMETRY if row.get(name) is not None}
    given = bed.model_dump() | geometry | ({"sieve": ()} if "particle_diameter_m" in geometry else {})
    try:
        point = Point(BedSettings.model_validate(given), *measured[:2])
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        raise TrainingError(f"run {number}: {' '.join(map(str, fault['loc']))} {fault['msg']}") from None
    return point, point.log_nusselt(measured[2])


def _train(bed: BedSettings, runs: Sequence[Run], held_out: str) -> Training:
    if len(runs) < MIN_RUNS:
        raise TrainingError(f"{len(runs)} runs have a measured coefficient while spouting, and {MIN_RUNS} are needed")
    fit_end, known_end = 3 * len(runs) // 5, 4 * len(runs) // 5
    known, unseen = runs[:known_end], runs[known_end:]
    x, y = np.array([point.network_inputs() for point, _ in runs]), np.array([value for _, value in runs])
    validation = x[fit_end:known_end], y[fit_end:known_end]
    networks = {
        size: fit_network(x[:fit_end], y[:fit_end], [size], "tanh", epochs=200, decay=1e-3, validation=validation)
        for size in _HIDDEN_SIZES
    }
    search = {size: _rms(network.predict(validation[0]) - validation[1]) for size, network in networks.items()}
    best = min(search, key=lambda size: search[size])

    log_k, equation = _log_k(known), _equation(bed, known)
    methods: dict[str, Callable[[Point], float]] = {
        **{each.source: _as_method(each.nusselt) for each in PRINTED.values()},
        "Equation 6, k fitted": lambda point: point.log_shape() + log_k,
    }
    if all(point.bed == bed for point, _ in runs):
        methods["Equation 6, corrected"] = lambda point: (equation.predict(point) or (math.nan,))[0]
    for size in dict.fromkeys((_PAPERS_HIDDEN_SIZE, best)):
        methods[f"Network 9-{size}-1"] = _network_method(networks[size])
    errors = {name: np.array([method(point) - value for point, value in unseen]) for name, method in methods.items()}

    network = TrainedNetwork()
    network.arrays = networks[best].arrays() | {"seen": np.array([x[:fit_end].min(axis=0), x[:fit_end].max(axis=0)])}
    network.corrected.scatter = max(_rms(errors[f"Network 9-{best}-1"]), search[best], 0.01)
    report = [
        Table(
            "Search over hidden sizes",
            ("Hidden nodes", "RMS error on validation runs, %"),
            [(size, 100 * error) for size, error in search.items()],
        ),
        Table(
            f"Nusselt number on {len(unseen)} held-out runs ({held_out})",
            ("Method", "Mean error, %"),
            [(name, _mean_percent(error)) for name, error in errors.items()],
            f"k = {math.exp(log_k):.4g}. The service uses the network or equation 6, whichever is surer at the time.",
        ),
    ]
    return Training(report, {"equation": _equation(bed, runs).state(), "network": network.state()})


def _log_k(runs: Sequence[Run]) -> float:
    return float(np.mean([value - point.log_shape() for point, value in runs]))


def _equation(bed: BedSettings, runs: Sequence[Run]) -> Equation6:
    """k from every run, and the correction from the runs of this bed's own geometry."""
    equation = Equation6()
    equation.log_k = _log_k(runs)
    equation.from_table = _rms(np.array([value - point.log_shape() for point, value in runs]) - equation.log_k) + 0.01
    for point, value in runs:
        if point.bed == bed:
            equation.learn(point, value)
    return equation


def _as_method(nusselt: Callable[..., float | None]) -> Callable[[Point], float]:
    return lambda point: math.log(nusselt(groups_of(*point)) or math.nan)


def _network_method(network: Network) -> Callable[[Point], float]:
    return lambda point: float(network.predict(point.network_inputs()))


def _rms(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _mean_percent(log_errors: np.ndarray) -> float | str:
    finite = log_errors[np.isfinite(log_errors)]
    return float(100 * np.mean(np.abs(np.expm1(finite)))) if finite.size else "none: on the axis"
