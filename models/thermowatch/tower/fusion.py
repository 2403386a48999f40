"""`power_watts`: the water side, the air side and the plume, weighted by their errors, and what labels teach them."""

import math
from typing import NamedTuple

from thermowatch.contract import Snapshot, Wiring
from thermowatch.learning.state import Stateful
from thermowatch.online.blend import Blend
from thermowatch.online.correction import Correction
from thermowatch.online.labels import AwaitingLabels
from thermowatch.online.prediction import Prediction
from thermowatch.online.score import Score
from thermowatch.online.steady import POINT_S
from thermowatch.tower.corrected import (
    LABEL_WEIGHT,
    MEMORY_LABELS,
    PRIOR_SIGMAS,
    WINDOW_LABELS,
    Corrected,
    Uncorrected,
    UsualLoad,
)
from thermowatch.tower.point import WATER_METER_NOISE, WATER_METER_SIGMA, Power

LESSONS = ("meter", "air", "plume", "usual_load", "blend", "water_taught")  # all that is not about the present
_AWAITED_ROWS, _KEEP_EVERY_S = 288, 300.0  # a day at the least
_METER_RULES_S = 86_400.0  # after a metered label, the water side teaches nothing for this long
_CONFLICT_SIGMAS = 4.0


class Sources(NamedTuple):
    """What was known of the logarithm of the power at one time."""

    water: Prediction | None  # as measured, with its noise alone
    meter: Prediction  # what labels had shown of the water meter's error
    sides: dict[str, tuple[Uncorrected, Prediction]]  # "air" and "plume", each with its corrected network

    def as_row(self) -> list[float]:
        row = [*(self.water or (math.nan, math.nan)), *self.meter]
        for given, network in self.sides.values():
            row += [len(given.features), *given.physics, given.network, given.noise, *network, *given.features[1:]]
        return row

    @staticmethod
    def from_row(row: list[float]) -> "Sources":
        sources, row = Sources(None if math.isnan(row[0]) else Prediction(*row[:2]), Prediction(*row[2:4]), {}), row[4:]
        for side, prior in PRIOR_SIGMAS.items():
            if row and row[0] == len(prior):
                given = Uncorrected(Prediction(*row[1:3]), row[3], row[4], [1.0, *row[7 : 6 + len(prior)]])
                sources.sides[side], row = (given, Prediction(*row[5:7])), row[6 + len(prior) :]
        return sources


def is_news(time_s: float, last_s: float, is_table: bool) -> bool:
    """Whether a sample at this time adds to the one that was learned at `last_s`. Stamps may jitter a little."""
    return time_s != last_s if is_table else abs(time_s - last_s) >= 0.99 * POINT_S


class Fusion(Stateful):
    saved = (*LESSONS, "power_score", "network_score", "awaiting", "metered_s")

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self.meter = Correction([WATER_METER_SIGMA], MEMORY_LABELS, WINDOW_LABELS)
        self.air, self.plume = Corrected("air", wiring.learners), Corrected("plume", wiring.learners)
        self._sides, self.usual_load = {"air": self.air, "plume": self.plume}, UsualLoad()
        self.blend, self.power_score, self.network_score = Blend(independent=True), Score(), Score()
        self.water_taught = False  # then the networks share the water meter's error
        self.restart()

    def restart(self) -> None:
        self.awaiting = AwaitingLabels(_AWAITED_ROWS, _KEEP_EVERY_S, dtype="<f4")
        self.metered_s = -math.inf

    def sources(self, water: Power | None, sides: dict[str, Uncorrected]) -> Sources:
        knows_meter = self._wiring.learners and self.meter.labels
        return Sources(
            water._replace(scale_sigma=WATER_METER_NOISE).log if water else None,
            self.meter.predict([1.0]) if knows_meter else Prediction(0.0, WATER_METER_SIGMA),
            {side: (given, self._network(side, given)) for side, given in sides.items()},
        )

    def combine(self, sources: Sources) -> tuple[Prediction | None, Prediction | None]:
        """The power from all sources, and that from the networks."""
        if not (parts := self._parts(sources)):
            return None, None
        water, network, meter_sigma = parts.get("water"), parts.get("air") or parts.get("plume"), sources.meter.sigma
        log_watts, sigma = self.blend.combine(parts)
        if water and (air := parts.get("air")):
            gap = abs(air.value - water.value)
            if gap > _CONFLICT_SIGMAS * math.hypot(water.sigma, air.sigma, meter_sigma):
                sigma = min(gap, 3.0) / 1.5  # one side is wrong, so the interval spans both
        if network and self.water_taught:
            network = Prediction(network.value, math.hypot(network.sigma, meter_sigma))
        power = Prediction(log_watts, math.hypot(sigma, meter_sigma if water or self.water_taught else 0.0))
        return power, network if self._wiring.learners else None

    def learn_from_meter(self, snapshot: Snapshot, now: Sources, is_table: bool) -> None:
        """Each `metered_power` meets the sources of its own time."""
        every_s, near_s = 0.0 if is_table else _KEEP_EVERY_S, self._wiring.period_s / 2
        if "metered_power" in self._wiring and (now.water or now.sides):
            self.awaiting.keep(snapshot.time_s, now.as_row(), however_soon=is_table)
        for signal, time_s, watts in sorted(snapshot.labels):
            if signal != "metered_power" or watts <= 0 or not is_news(time_s, self.metered_s, is_table):
                continue
            if snapshot.time_s - time_s <= near_s:
                self._learn_label(now, time_s, math.log(watts))
            elif (row := self.awaiting.find(time_s, max(near_s, every_s))) is not None:
                self._learn_label(Sources.from_row(row.tolist()), time_s, math.log(watts))

    def learn_from_water(self, time_s: float, now: Sources) -> None:
        if now.water and now.sides and abs(time_s - self.metered_s) > _METER_RULES_S:
            self.water_taught = False  # so that the meter's error, which this label shares, is not claimed
            _score(self.network_score, self.combine(now)[1], log_watts := now.water.value + now.meter.value)
            self._teach_sides(now, log_watts)
            self.water_taught = self._wiring.learners

    def _network(self, side: str, given: Uncorrected) -> Prediction:
        """Once labels have come, they know the usual load better than the plumes do."""
        network = self._sides[side].network(given)
        return self.usual_load.draw(given, network) if side == "plume" and not self.plume.is_taught else network

    def _parts(self, sources: Sources) -> dict[str, Prediction]:
        parts = {}
        if water := sources.water:
            parts["water"] = Prediction(water.value + sources.meter.value, water.sigma)
        for name, (given, network) in sources.sides.items():
            # The air side's network has the plume among its inputs.
            if not (name == "plume" and "air" in sources.sides and self._wiring.learners):
                parts[name] = self._sides[name].blend.combine(self._sides[name].parts(given.physics, network))
        return parts

    def _learn_label(self, then: Sources, time_s: float, log_watts: float) -> None:
        if not (then.water or then.sides):
            return
        self.metered_s, self.water_taught = time_s, False
        for score, predicted in zip((self.power_score, self.network_score), self.combine(then), strict=True):
            _score(score, predicted, log_watts)
        self.blend.score(self._parts(then), log_watts, then.meter.sigma if then.water else 0.0)
        if then.water and self._wiring.learners:
            self.meter.learn([1.0], log_watts - then.water.value, then.water.sigma, LABEL_WEIGHT)
        self._teach_sides(then, log_watts)

    def _teach_sides(self, then: Sources, log_watts: float) -> None:
        for name, (given, network) in then.sides.items():
            self._sides[name].learn(given, network, log_watts)


def _score(score: Score, predicted: Prediction | None, log_watts: float) -> None:
    if predicted:
        watts = math.exp(predicted.value)
        score.add(math.exp(log_watts) - watts, predicted.sigma * watts)
