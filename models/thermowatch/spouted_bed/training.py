"""`train` for a bed: the paper's network and its search over hidden sizes, beside the correlations."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from pydantic import ValidationError

from thermowatch.contract import Snapshot, Table, Training, TrainingError, Wiring
from thermowatch.learning.network import Network, fit_network
from thermowatch.online import compare
from thermowatch.online.prediction import Prediction
from thermowatch.spouted_bed.calibration import Equation6, TrainedNetwork
from thermowatch.spouted_bed.kind import PRINTED, RUN_COLUMNS
from thermowatch.spouted_bed.model import CORRELATIONS, BedModel
from thermowatch.spouted_bed.point import OperatingPoint
from thermowatch.spouted_bed.settings import GEOMETRY, BedSettings

Run = tuple[OperatingPoint, float]  # and the logarithm of its measured Nusselt number

MIN_RUNS = 15
_MAX_RUNS = 2000  # more would only slow the search
_HIDDEN_SIZES = range(3, 21)
_PAPERS_HIDDEN_SIZE = 5
_LEAST_SIGMA = 0.01
_NO_ANSWER = Prediction(math.nan, math.nan)


def train_on_history(bed: BedSettings, wiring: Wiring, snapshots: Sequence[Snapshot]) -> Training:
    model = BedModel(bed, wiring)
    runs = [
        (point, point.log_nusselt(coefficient))
        for snapshot in snapshots
        for point, _, coefficient in model.match_labels(snapshot, OperatingPoint.read(bed, snapshot), {})
    ]
    return _train(bed, compare.evenly(runs, _MAX_RUNS), "the last in time")


def train_on_table(bed: BedSettings, _wiring: Wiring, columns: Mapping[str, Sequence[float | str | None]]) -> Training:
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    runs = [_run(bed, row, number) for number, row in enumerate(rows, 1)]
    order = np.random.default_rng(0).permutation(len(runs))[:_MAX_RUNS]  # such tables come sorted by geometry
    return _train(bed, [runs[i] for i in order], "drawn at random")


def _run(bed: BedSettings, row: Mapping[str, float | str | None], number: int) -> Run:
    measured = []
    for name, least in zip(RUN_COLUMNS, (0, -60, 0), strict=True):
        cell = row[name]
        if not isinstance(cell, float) or cell <= least:
            raise TrainingError(f"run {number}: {name} must be a number over {least}, and is {cell!r}")
        measured.append(cell)
    geometry = {name: row[name] for name in GEOMETRY if row.get(name) is not None}
    given = bed.model_dump() | geometry | ({"sieve": ()} if "particle_diameter_m" in geometry else {})
    try:
        point = OperatingPoint(BedSettings.model_validate(given), *measured[:2])
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        raise TrainingError(f"run {number}: {' '.join(map(str, fault['loc']))} {fault['msg']}") from None
    return point, point.log_nusselt(measured[2])


def _train(bed: BedSettings, runs: Sequence[Run], held_out: str) -> Training:
    if len(runs) < MIN_RUNS:
        raise TrainingError(f"{len(runs)} runs have a measured coefficient while spouting, and {MIN_RUNS} are needed")
    ((known, unseen),) = split = compare.in_time_order(len(runs))
    ((fitted, checked),) = compare.in_time_order(len(known))
    x, y = np.array([point.network_inputs() for point, _ in runs]), np.array([value for _, value in runs])
    networks = {
        size: fit_network(
            x[fitted], y[fitted], [size], "tanh", epochs=200, decay=1e-3, validation=(x[checked], y[checked])
        )
        for size in _HIDDEN_SIZES
    }
    search = {size: _rms(network.predict(x[checked]) - y[checked]) for size, network in networks.items()}
    best = min(search, key=lambda size: search[size])

    def each(nusselt: Callable[[OperatingPoint], float]) -> compare.Method:
        return lambda _, tested: np.nan_to_num([nusselt(runs[at][0]) for at in tested], nan=math.nan, posinf=math.nan)

    def by_correlation(name: str) -> compare.Method:
        return each(lambda point: CORRELATIONS[name](point.groups()))

    def by_network(network: Network) -> compare.Method:
        return lambda _, tested: np.exp(network.predict(x[tested]))

    earlier = _equation(bed, runs[: len(known)])
    methods = {source: by_correlation(name) for name, source in PRINTED.items()}
    methods["Equation 6, k fitted"] = each(lambda point: (earlier.plain(point) or _NO_ANSWER).exp[0])
    if all(point.bed == bed for point, _ in runs):
        methods["Equation 6, corrected"] = each(lambda point: (earlier.corrected(point) or _NO_ANSWER).exp[0])
    methods |= {f"Network 9-{size}-1": by_network(networks[size]) for size in (_PAPERS_HIDDEN_SIZE, best)}

    network, equation = TrainedNetwork(), _equation(bed, runs)
    network.arrays = networks[best].arrays() | {"seen": np.array([x[fitted].min(axis=0), x[fitted].max(axis=0)])}
    network.sigma = max(_rms(networks[best].predict(x[unseen]) - y[unseen]), search[best], _LEAST_SIGMA)
    searched = [(size, 100 * error) for size, error in search.items()]
    report = [
        Table("Search over hidden sizes", ("Hidden nodes", "RMS error on validation runs, %"), searched),
        compare.table(
            f"Nusselt number on {len(unseen)} held-out runs ({held_out})",
            compare.compare(methods, np.exp(y), split),
            f"k = {math.exp(equation.log_k or 0.0):.4g}. The service blends the network with equation 6.",
        ),
    ]
    return Training(report, {"equation": equation.state(), "network": network.state()})


def _equation(bed: BedSettings, runs: Sequence[Run]) -> Equation6:
    """k from every run, until the runs of this bed's own geometry give it and its correction."""
    equation, log_ks = Equation6(), np.array([value - point.log_shape() for point, value in runs])
    equation.log_k, equation.k_sigma = float(log_ks.mean()), float(log_ks.std()) + _LEAST_SIGMA
    for point, value in runs:
        if point.bed == bed:
            equation.learn(point, value)
    return equation


def _rms(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))
