"""One bed: the correlations as printed, and a Nusselt number once labels or `train` have calibrated one."""

import math
from collections.abc import Mapping

from thermowatch.contract import Estimate, Model, Snapshot, Wiring
from thermowatch.learning.late import AwaitingLabels
from thermowatch.learning.score import Score
from thermowatch.learning.state import State
from thermowatch.spouted_bed.calibration import Equation6, Point, Prediction, TrainedNetwork
from thermowatch.spouted_bed.correlations import PRINTED, SALDARRIAGA, coefficient_per_nusselt, groups_of
from thermowatch.spouted_bed.settings import BedSettings

COEFFICIENT = "coefficient_watts_per_m2_kelvin"
_EQUATION_6 = "nusselt_saldarriaga"
_ON_AXIS = "the correlation is infinite on the axis"
_NOT_CALIBRATED = "not calibrated"
_Z_90 = 1.645
_STILL_M_S = 0.01
_AWAITED_PERIODS = 1500
_MAX_SIGMA = 0.5  # of the logarithm: past this the interval spans a factor of five


def operating_point(bed: BedSettings, snapshot: Snapshot) -> Point | None:
    """None unless the signals are good and the bed is spouting."""
    velocity_m_s, temperature_c = snapshot.values["gas_velocity"], snapshot.values["gas_temperature"]
    spouting = velocity_m_s >= (bed.minimum_spouting_velocity_m_s or _STILL_M_S)
    return Point(bed, velocity_m_s, temperature_c) if spouting and not math.isnan(temperature_c) else None


class BedModel(Model):
    saved = ("equation", "network", "awaiting", "score")

    def __init__(self, bed: BedSettings, wiring: Wiring) -> None:
        self._bed, self._period_s = bed, wiring.period_s
        self.equation, self.network = Equation6(), TrainedNetwork()
        self.awaiting = AwaitingLabels(_AWAITED_PERIODS)
        self.score = Score()

    def step(self, snapshot: Snapshot) -> Estimate:
        estimate = Estimate(blind=snapshot.lacks("gas_velocity", "gas_temperature"))
        point = operating_point(self._bed, snapshot)
        prediction = point and self._predict(point)
        if not estimate.blind:
            estimate.give("regime", "spouting" if point else "not_spouting")
            estimate.lack("not spouting", "nusselt", COEFFICIENT, _EQUATION_6, "archimedes_number", *PRINTED)
        if point:
            self._describe(estimate, point, prediction)
        unknown = (math.nan, math.nan)
        self.awaiting.keep(
            snapshot.time_s, [*(point[1:] if point else unknown), *(prediction[:2] if prediction else unknown)]
        )
        for label in snapshot.labels:
            self._learn(label.time_s, label.value)
        return estimate

    def scores(self) -> Mapping[str, Score]:
        return {COEFFICIENT: self.score}

    def adopt(self, trained: State) -> None:
        self.equation.restore(trained["equation"])
        self.network.restore(trained["network"])
        self.score = Score()

    def _predict(self, point: Point) -> Prediction | None:
        predictions = filter(None, (self.equation.predict(point), self.network.predict(point)))
        return min(predictions, key=lambda prediction: prediction.label_sigma, default=None)

    def _describe(self, estimate: Estimate, point: Point, prediction: Prediction | None) -> None:
        groups, log_k = groups_of(*point), self.equation.log_k
        estimate.give("archimedes_number", groups.archimedes)
        estimate.lack(_ON_AXIS, _EQUATION_6, *PRINTED)
        for name, correlation in PRINTED.items():
            estimate.give(name, correlation.nusselt(groups))
        if log_k is None:
            estimate.lack(_NOT_CALIBRATED, _EQUATION_6)
        else:
            estimate.give(_EQUATION_6, SALDARRIAGA._replace(constant=math.exp(log_k)).nusselt(groups))
        if prediction is None or prediction.sigma > _MAX_SIGMA:
            estimate.lack(_NOT_CALIBRATED + (" at this operating point" if prediction else ""), "nusselt", COEFFICIENT)
            return
        nusselt, spread = math.exp(prediction.log_nusselt), math.exp(_Z_90 * prediction.sigma)
        coefficient = nusselt * coefficient_per_nusselt(self._bed, point.temperature_c)
        for name, value in (("nusselt", nusselt), (COEFFICIENT, coefficient)):
            estimate.give(name, value, (value / spread, value * spread))

    def _learn(self, time_s: float, coefficient: float) -> None:
        then = self.awaiting.find(time_s, self._period_s)
        if then is None or math.isnan(then[0]) or coefficient <= 0:
            return
        velocity_m_s, temperature_c, predicted, sigma = then.tolist()
        point = Point(self._bed, velocity_m_s, temperature_c)
        log_nusselt = point.log_nusselt(coefficient)
        was_drifting = self.score.drifting
        self.score.add(coefficient * math.expm1(min(predicted - log_nusselt, 10.0)), coefficient * sigma)
        if self.score.drifting and not was_drifting:
            self.equation = Equation6()  # the bed has changed, and its old labels would hold the estimate back
        self.equation.learn(point, log_nusselt)
        self.network.learn(point, log_nusselt)
