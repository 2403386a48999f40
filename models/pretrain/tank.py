"""The tank's three learners, from simulated tanks and from fronts of random shape."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, ndtr
from sklearn.kernel_approximation import Nystroem

from pretrain import ship
from thermowatch.contract import Wiring
from thermowatch.sim.tank import TankSimulator
from thermowatch.tank import fitting
from thermowatch.tank.learners import KnnLearner, Learner, NetworkLearner, SvmLearner, features
from thermowatch.tank.settings import TankSettings
from thermowatch.tank.vessel import Vessel

_TANKS, _HELD_OUT_TANKS, _ROWS_EACH = 300, 60, 12
_EXEMPLARS, _LANDMARKS, _GAMMA = 3000, 96, 2.0
_RANGE_SPACINGS = (0.2, 7.0)
_STEP_S = 1800.0

Profiles = Iterator[tuple[np.ndarray, float]]  # readings in °C, and the true thickness in metres


def build() -> None:
    rng = np.random.default_rng(0)
    (inputs, spacings), (test_inputs, test_spacings) = _rows(rng, _TANKS), _rows(rng, _HELD_OUT_TANKS)
    nystroem = Nystroem(gamma=_GAMMA, n_components=_LANDMARKS, random_state=0).fit(inputs)
    arrays = {"landmarks": nystroem.components_, "whitening": nystroem.normalization_.T, "gamma": np.array([_GAMMA])}
    arrays["svm"] = fitting.fit_svm(inputs, spacings, arrays)
    arrays["exemplars"] = fitting.exemplars(inputs[:_EXEMPLARS], spacings[:_EXEMPLARS])
    arrays |= fitting.fit_thickness_network(inputs, spacings, epochs=150, decay=1e-4)
    learners: dict[str, Learner] = {
        "network": NetworkLearner(arrays),
        "KNN": KnnLearner(arrays),
        "SVM": SvmLearner(arrays),
    }
    ratios = {name: [learner.predict(x) for x in test_inputs] / test_spacings for name, learner in learners.items()}
    arrays["sigma"] = np.array([np.percentile(np.abs(np.log(ratios["network"])), 90) / 1.645])
    errors = ", ".join(f"{name} {np.median(np.abs(ratio - 1)):.1%}" for name, ratio in ratios.items())
    ship(
        "tank",
        "thickness",
        arrays,
        what="A 14-10-1 network, KNN exemplars and an SVM. Each reads the thermocline's thickness off one profile.",
        data=f"{len(inputs):,} profiles of {_TANKS} simulated tanks, cold and hot, 1 to 20 m high, with 5 to 30 "
        "probes. Half come from the tank simulator, and half are fronts of random shape, many with lesser steps.",
        valid=f"Thicknesses of {_RANGE_SPACINGS[0]:g} to {_RANGE_SPACINGS[1]:g} probe spacings; the SVM's end at 6.",
        error=f"Median error of the thickness on {_HELD_OUT_TANKS} other simulated tanks: {errors}.",
    )


def _rows(rng: np.random.Generator, tanks: int) -> tuple[np.ndarray, np.ndarray]:
    rows = []
    for _ in range(tanks):
        settings = _random_tank(rng)
        vessel = Vessel(settings)
        for readings_c, thickness_m in (*_simulated(settings, rng), *_drawn(settings, rng)):
            seen = features(((readings_c - settings.cold_c) / settings.span_k).tolist(), vessel)
            if seen and _RANGE_SPACINGS[0] < thickness_m / seen.pitch_m < _RANGE_SPACINGS[1]:
                rows.append([*seen.inputs, thickness_m / seen.pitch_m])
    table = rng.permutation(rows)
    return table[:, :-1], table[:, -1]


def _random_tank(rng: np.random.Generator) -> TankSettings:
    height_m, count = rng.uniform(1, 20), int(rng.choice([5, 6, 8, 10, 12, 14, 14, 14, 16, 20, 30]))
    heights_m = (np.arange(count) + 0.5 + rng.choice([0, 0, 0, 0.2]) * rng.uniform(-1, 1, count)) * height_m / count
    cold_c, span_k = (rng.uniform(4, 7), rng.uniform(5, 10)) if rng.random() < 0.7 else (45, rng.uniform(15, 45))
    probes = [{"field": f"T{at}", "height_m": probe_m} for at, probe_m in enumerate(heights_m)]
    return TankSettings.model_validate(
        {"height_m": height_m, "diameter_m": height_m, "cold_c": cold_c, "warm_c": cold_c + span_k, "probes": probes}
    )


def _simulated(settings: TankSettings, rng: np.random.Generator) -> Profiles:
    simulator = TankSimulator(settings, Wiring(_STEP_S, {}), rng)
    faults = dict.fromkeys(simulator.faults, 0.0) | {"mixing": rng.uniform(-0.6, 2.0)}
    frames = [simulator.step(_STEP_S * step, _STEP_S, faults) for step in range(48)]
    whole = [frame for frame in frames if frame.truth["thermocline_thickness_meters"]]
    for at in rng.permutation(len(whole))[:_ROWS_EACH]:
        yield np.array(whole[at].signals["probes"]), whole[at].truth["thermocline_thickness_meters"]


def _drawn(settings: TankSettings, rng: np.random.Generator) -> Profiles:
    heights_m, u = np.array([probe.height_m for probe in settings.probes]), np.linspace(-15, 15, 601)
    for _ in range(_ROWS_EACH):
        shape = (expit(u) if rng.random() < 0.5 else ndtr(u / 1.7)) ** rng.uniform(1, 3)
        shape = shape if rng.random() < 0.5 else 1 - shape[::-1]
        low, middle, high = np.interp([0.1, 0.5, 0.9], shape, u)
        thickness_m = settings.height_m * rng.uniform(0.03, 0.36)
        middle_m = rng.uniform(heights_m[0] + 0.7 * thickness_m, heights_m[-1] - 0.7 * thickness_m)
        widths = (heights_m - middle_m) / thickness_m
        warmths = np.interp(middle + widths * (high - low), u, shape)
        for side in (-1, 1):
            if rng.random() < 0.4:
                lesser = expit(rng.uniform(1, 5) * (widths - side * rng.uniform(2, 6)))
                warmths += rng.uniform(0, 0.3) * (lesser - (side < 0))
        noise_k = rng.normal(0, rng.uniform(0.02, 0.12), len(heights_m))
        yield (settings.cold_c + settings.span_k * warmths + noise_k).round(1), thickness_m
