"""`train`: fit a tower's coefficients, networks, corrections and characteristic to its history."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from thermowatch.contract import Snapshot, Table, Training, TrainingError, Wiring
from thermowatch.tower.calibration import calibrate
from thermowatch.tower.cases import Case, examples, labelled_cases, plume_cases
from thermowatch.tower.comparison import compare
from thermowatch.tower.model import Tower
from thermowatch.tower.network import MODES, Mode, Networks
from thermowatch.tower.performance import EXPECTED
from thermowatch.tower.plume_power import Entrainment
from thermowatch.tower.settings import TowerSettings

MIN_CASES = 30
_MAX_PLUMES_TO_SEARCH, _MAX_CASES = 300, 1500


def train(settings: TowerSettings, wiring: Wiring, snapshots: Sequence[Snapshot]) -> Training:
    report, entrainment = [], Entrainment()
    plumes = _spread(plume_cases(snapshots, settings, wiring), _MAX_CASES)
    plumes = [each.case for each in examples("plume", plumes, settings, wiring, entrainment)]
    if len(plumes) >= MIN_CASES:
        searched = _spread(plumes, _MAX_PLUMES_TO_SEARCH)
        split = 2 * len(searched) // 3
        entrainment, table = calibrate(searched[:split], searched[split:], settings)
        report.append(table)

    fitted: dict[Mode, dict[str, np.ndarray]] = {}
    for mode in MODES:
        cases = _spread(labelled_cases(snapshots, settings, wiring), _MAX_CASES) if mode == "air" else plumes
        found = list(examples(mode, cases, settings, wiring, entrainment))
        if len(found) >= MIN_CASES:
            # The network with the plume is only ever used beside the one without it.
            network, table = compare(mode, found, settings, may_win=mode != "both" or "air" in fitted)
            report.append(table)
            fitted |= {mode: network.arrays()} if network else {}

    # The corrections and the characteristic learn as they would have in service.
    tower = Tower(settings, wiring)
    tower.powers.camera.entrainment, tower.powers.networks = list(entrainment), Networks(fitted)
    report += _replay(tower, snapshots)
    if not report:
        raise TrainingError(
            f"a tower needs {MIN_CASES} moments with a plume or an exhaust temperature and a known power (from "
            f"metered_power or the water side), or {MIN_CASES} with both water temperatures at a steady load"
        )
    return Training(report, tower.trained())


def _spread(cases: list[Case], most: int) -> list[Case]:
    return cases[:: math.ceil(len(cases) / most) or 1]


def _replay(tower: Tower, snapshots: Sequence[Snapshot]) -> list[Table]:
    """Teach the tower its history, and compare the cold water that it expects with a constant approach."""
    misses_k, approaches_k = [], []
    for snapshot in snapshots:
        values = tower.step(snapshot).values
        if EXPECTED in values and "water_out_temperature" in snapshot.fresh:
            misses_k.append(abs(values[EXPECTED] - snapshot.values["water_out_temperature"]))
            approaches_k.append(values["approach_kelvin"])
    if len(misses_k) < MIN_CASES:
        return []
    split = 2 * len(misses_k) // 3
    usual_k = fmean(approaches_k[:split])
    rows = [
        ("Wet bulb plus the earlier mean approach", fmean(abs(each - usual_k) for each in approaches_k[split:])),
        ("Merkel characteristic, learning as it goes", fmean(misses_k[split:])),
    ]
    note = f"{len(misses_k) - split} samples, each predicted before it was learned."
    return [Table("Cold water", ("Model", "Last third, mean error K"), rows, note)]
