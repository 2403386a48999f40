"""One bed: the correlations as printed, and a Nusselt number once labels or `train` have calibrated one."""

import math
from collections.abc import Iterator, Mapping

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.learning.state import State
from thermowatch.online.blend import Blend, Parts
from thermowatch.online.labels import AwaitingLabels
from thermowatch.online.prediction import Prediction
from thermowatch.online.score import Score
from thermowatch.physics import nusselt
from thermowatch.spouted_bed.calibration import LABEL_SIGMA, MEMORY_LABELS, Equation6, TrainedNetwork
from thermowatch.spouted_bed.kind import COEFFICIENT, EQUATION_6, PRINTED, USUAL_W_M2_K
from thermowatch.spouted_bed.point import OperatingPoint
from thermowatch.spouted_bed.settings import BedSettings

CORRELATIONS = dict(zip(PRINTED, (nusselt.kmiec_3, nusselt.kmiec_4, nusselt.kmiec_kucharski), strict=True))
_PARTS = ("plain", "corrected", "network")
_CALIBRATED = ("nusselt", COEFFICIENT)
_AWAITED_PERIODS = 1500
_MAX_SIGMA = 0.5  # of the logarithm: past this the interval spans a factor of five
_NOTHING = (math.nan, math.nan)


class BedModel(Model):
    saved = ("equation", "network", "blend", "awaiting", "score")

    def __init__(self, bed: BedSettings, wiring: Wiring) -> None:
        self._bed, self._wiring = bed, wiring
        self.equation, self.network = Equation6(), TrainedNetwork()
        self.blend, self.score = Blend(MEMORY_LABELS), Score()
        self.awaiting = AwaitingLabels(_AWAITED_PERIODS, dtype="<f4")

    def step(self, snapshot: Snapshot) -> Estimate:
        estimate = Estimate(blind=snapshot.lacks("gas_velocity", "gas_temperature"))
        point = OperatingPoint.read(self._bed, snapshot)
        parts = self._predict(point) if point else {}
        if point:
            estimate.give("regime", "spouting")
            self._give_correlations(point, estimate)
            self._give_blend(point, parts, estimate)
        elif not estimate.blind:
            estimate.give("regime", "not_spouting")
            estimate.lack("not spouting", *_CALIBRATED, EQUATION_6, "archimedes_number", *PRINTED)
        for then, parts_then, coefficient in self.match_labels(snapshot, point, parts):
            self._learn(then, parts_then, coefficient)
        return estimate

    def match_labels(
        self, snapshot: Snapshot, point: OperatingPoint | None, parts: Parts
    ) -> Iterator[tuple[OperatingPoint, Parts, float]]:
        """Each measured coefficient that has come, with the operating point and the predictions of its own time."""
        pairs = [point[1:], *(parts.get(name, _NOTHING) for name in _PARTS)] if point else []
        while pairs and pairs[-1] is _NOTHING:
            pairs.pop()
        self.awaiting.keep(snapshot.time_s, [number for pair in pairs for number in pair])
        for label in snapshot.labels:
            row = self.awaiting.find(label.time_s, self._wiring.period_s)
            if row is not None and row.size and label.value > 0:
                gas, *predicted = row.reshape(-1, 2).tolist()
                then = {name: Prediction(*p) for name, p in zip(_PARTS, predicted, strict=False) if p[0] == p[0]}
                yield OperatingPoint(self._bed, *gas), then, label.value

    def scores(self) -> Mapping[str, Score]:
        return {COEFFICIENT: self.score}

    def adopt(self, trained: State) -> None:
        self.equation.restore(trained["equation"])
        self.network.restore(trained["network"])
        self.blend, self.score = Blend(MEMORY_LABELS), Score()

    def _predict(self, point: OperatingPoint) -> Parts:
        parts = [self.equation.plain(point)]
        if self._wiring.learners:
            parts += [self.equation.corrected(point), self.network.predict(point)]
        return {name: part for name, part in zip(_PARTS, parts, strict=False) if part}

    def _give_correlations(self, point: OperatingPoint, estimate: Estimate) -> None:
        groups = point.groups()
        estimate.give("archimedes_number", groups.archimedes)
        numbers = {name: correlation(groups) for name, correlation in CORRELATIONS.items()}
        if why := self._why_not_calibrated(point):
            estimate.lack(why, EQUATION_6)
        else:
            numbers[EQUATION_6] = nusselt.saldarriaga(groups, math.exp(self.equation.log_k or 0.0))
        estimate.lack("the correlation is infinite on the axis", *numbers)
        estimate.values |= {name: number for name, number in numbers.items() if number < math.inf}

    def _give_blend(self, point: OperatingPoint, parts: Parts, estimate: Estimate) -> None:
        if why := self._why_not_calibrated(point):
            estimate.lack(why, *_CALIBRATED)
        elif (blended := self.blend.combine(parts)).sigma > _MAX_SIGMA:
            estimate.lack("not calibrated at this operating point", *_CALIBRATED)
        else:
            estimate.give("nusselt", *blended.exp)
            estimate.give(COEFFICIENT, *blended._replace(value=blended.value + point.log_coefficient_per_nusselt()).exp)

    def _why_not_calibrated(self, point: OperatingPoint) -> str | None:
        log_k, correction = self.equation.log_k, self.equation.correction
        if log_k is None:
            return "not calibrated"
        if correction.is_contested:
            return "the measured coefficients contradict each other"
        low, high = map(point.log_nusselt, USUAL_W_M2_K)
        if correction.labels == 1 and not low <= point.log_shape() + log_k <= high:
            return "the only measured coefficient is unlike any bed's, and awaits another"
        return None

    def _learn(self, point: OperatingPoint, parts: Parts, coefficient: float) -> None:
        log_nusselt = point.log_nusselt(coefficient)
        if parts and not self._why_not_calibrated(point):
            predicted, sigma = self.blend.combine(parts)
            error = coefficient * math.expm1(min(predicted - log_nusselt, 10.0))
            label_sigma = LABEL_SIGMA * self.equation.correction.calibrator.factor
            self.score.add(error, coefficient * math.hypot(sigma, label_sigma))
            self.blend.score(parts, log_nusselt, label_sigma)
        self.network.learn(point, log_nusselt)
        if self.equation.learn(point, log_nusselt):
            self.blend = Blend(MEMORY_LABELS)  # its scores were of a calibration that is gone
