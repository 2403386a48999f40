"""How well the profile, the thermocline and the power are estimated."""

from itertools import product

import numpy as np
from scipy.interpolate import PchipInterpolator

from tests.evaluation.tank.cases import SHAPES, moving_front
from tests.support.replay import column

THICKNESS, HEIGHT = "thermocline_thickness_meters", "thermocline_height_meters"


def rms(errors):
    return float(np.sqrt(np.mean(np.square(errors))))


def hidden_errors_k(case, shown, results):
    """RMS error at the probes that the estimator was not given, and that of PCHIP on each profile."""
    shown, hidden = list(shown), [i for i in range(len(case.heights_m)) if i not in shown]
    inside_m = np.clip(case.heights_m[hidden], *case.heights_m[[shown[0], shown[-1]]])
    pchip_c = PchipInterpolator(case.heights_m[shown], case.probes_c[:, shown], axis=1)(inside_m)
    true_c = case.probes_c[:, hidden]
    return rms(column(results, "profile_celsius")[:, hidden] - true_c), rms(pchip_c - true_c)


def flagged_share(results):
    return float(np.mean([any(field.startswith("T") for field in result.bad_signals) for result in results]))


def judge(results, true_m, name=THICKNESS):
    """A row for each result that has the value: its error, whether its interval holds, and that interval's width."""
    return np.array(
        [
            (result.values[name] - truth_m, low <= truth_m <= high, high - low)
            for result, truth_m in zip(results, true_m, strict=True)
            if name in result.intervals and truth_m is not None
            for low, high in [result.intervals[name]]
        ]
    ).reshape(-1, 3)


def front_scores(*, flow, shapes=tuple(SHAPES), extra="", **options):
    """In percent: the median error of the thickness, its interval's hold and width, and the height's hold."""
    thickness, height = [], []
    for seed, (shape, true_m) in enumerate(product(shapes, (0.6, 1.0, 1.5, 2.2, 3.0))):
        case = moving_front(true_m, shape, seed=seed, meter_scale=(0.85, 1.15)[seed % 2], **options)
        results = case.replay(flow=flow, extra=extra)
        thickness.append(judge(results, case.thickness_m) / [true_m, 1, true_m])
        height.append(judge(results, case.height_m, HEIGHT))
    errors, holds, widths = 100 * np.vstack(thickness).T
    return np.median(np.abs(errors)), holds.mean(), np.median(widths), 100 * np.vstack(height)[:, 1].mean()
