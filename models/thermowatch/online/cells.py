"""A baseline's memory: what one measure of health was, at each condition that an asset was seen in."""

import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import numpy as np

from thermowatch.learning.state import State, Stateful
from thermowatch.online.prediction import Prediction

MAX_CELLS = 256
FULL_CELL_S = 600.0  # a condition counts as seen after this long
_AMPLE_CELL_S = 3600.0  # a longer stay tells no more, for its errors are correlated
_EDGE = 0.999  # in widths from a cell: the furthest that counts as seen
_SLOPE_RIDGE = 0.02
_SECONDS, _MEAN, _VARIANCE, _PLACE = 0, 1, 2, slice(3, None)


def gathering(share: float) -> str:
    return f"the baseline is being gathered ({min(share, 0.99):.0%})"


class Cells(Stateful):
    """Healthy samples, averaged in cells of like conditions.

    `widths` names the conditions, each with the distance over which the measure changes little. Give as the measure
    something that physics keeps nearly constant, such as the logarithm of measured over modelled.

    It is ready after `gather_s` of samples, and a full cell never changes from then on. Until `commissioning_s`
    after its first sample it still takes in conditions that it has not seen; then it is frozen for good.
    """

    saved = ("gathered_s", "started_s", "ready", "frozen", "keys", "cells")

    def __init__(self, widths: Mapping[str, float], gather_s: float, commissioning_s: float = 0.0) -> None:
        self._names = list(widths)
        self._widths = np.array(list(widths.values()), dtype=float)
        self._gather_s, self._commissioning_s = gather_s, commissioning_s
        self.gathered_s = 0.0
        self.started_s = math.nan
        self.ready = self.frozen = False
        self.keys: list[list[int]] = []
        self.cells = np.zeros((0, 3 + len(self._names)))
        self._index()

    def add(self, time_s: float, conditions: Sequence[float], value: float, weight_s: float) -> None:
        """Offer a steady sample that stands for `weight_s`. Once it is ready, offer only while the asset is healthy."""
        if self.ready and abs(time_s - self.started_s) >= self._commissioning_s:
            self.frozen = True
        if self.frozen or not math.isfinite(sum(conditions) + value) or not weight_s > 0:
            return
        if not self.keys:
            self.started_s = time_s
        cell = self._cell(place := np.asarray(conditions) / self._widths)
        if cell is not None and not (self.ready and cell[_SECONDS] >= FULL_CELL_S):
            cell[_SECONDS] += weight_s
            share, miss = weight_s / cell[_SECONDS], value - cell[_MEAN]
            cell[_MEAN] += share * miss
            cell[_VARIANCE] = (1 - share) * (cell[_VARIANCE] + share * miss**2)
            cell[_PLACE] += share * (place - cell[_PLACE])
            if cell[_SECONDS] >= FULL_CELL_S:
                self._index()
        if not self.ready:
            self.gathered_s += weight_s
            self.ready = self.gathered_s >= self._gather_s and len(self._full) > 0
            self.frozen = self.ready and abs(time_s - self.started_s) >= self._commissioning_s

    def has_seen(self, conditions: Sequence[float]) -> bool:
        if not self.ready:
            return False
        offsets = self._full[:, _PLACE] - np.asarray(conditions) / self._widths
        return bool(np.einsum("ij,ij->i", offsets, offsets).min() <= 1)

    def expect(self, conditions: Sequence[float]) -> Prediction | None:
        """The healthy value here by a local linear fit, and how far healthy samples strayed from it."""
        if self.ready and not self._names:  # then there is one cell, and nothing to fit
            return Prediction(float(self._full[0, _MEAN]), math.sqrt(self._full[0, _VARIANCE]))
        if not self.has_seen(conditions):
            return None
        offsets = self._design - np.concatenate(([0.0], np.asarray(conditions) / self._widths))
        weights = self._trust * np.exp(-np.einsum("ij,ij->i", offsets, offsets))
        weights /= weights.sum()
        weighted = offsets.T * weights
        fit = np.linalg.solve(weighted @ offsets + self._ridge, weighted @ self._full[:, _MEAN])
        variance = weights @ (self._full[:, _VARIANCE] + (self._full[:, _MEAN] - offsets @ fit) ** 2)
        return Prediction(float(fit[0]), math.sqrt(variance))

    def carry(self, conditions: Sequence[float], sigma_per_width: float) -> tuple[Prediction, float] | None:
        """What is expected at the nearest conditions that count as seen, and the doubt that the rest of the way adds.

        That doubt is the reference's own, and as much again as the cells show it to miss for each width.
        """
        if not (self.ready and math.isfinite(sum(conditions))):
            return None
        place = np.asarray(conditions) / self._widths
        distances = np.linalg.norm(self._full[:, _PLACE] - place, axis=1)
        nearest, distance = self._full[distances.argmin(), _PLACE], max(float(distances.min()), _EDGE)
        edge = self.expect((nearest + (place - nearest) * _EDGE / distance) * self._widths)
        inner = self.expect(nearest * self._widths) if distance > _EDGE else edge
        assert edge and inner
        return edge, (distance - _EDGE) * math.hypot(sigma_per_width, edge.value - inner.value)

    def why_not(self) -> str:
        if self.ready:
            return "the baseline has not seen these conditions"
        return gathering(self.gathered_s / self._gather_s)

    def describe(self) -> dict[str, str | float]:
        """For `baseline show`."""
        stage = "frozen" if self.frozen else "in use, and open to new conditions" if self.ready else self.why_not()
        facts: dict[str, str | float] = {"state": stage}
        if self.keys and math.isfinite(self.started_s):
            facts["started"] = datetime.fromtimestamp(self.started_s, UTC).strftime("%Y-%m-%d %H:%M UTC")
            facts["hours of steady running"] = float(self.cells[:, _SECONDS].sum() / 3600)
        if len(self._full):
            facts["conditions seen"] = len(self._full)
            for name, seen in zip(self._names, (self._full[:, _PLACE] * self._widths).T, strict=True):
                facts[name] = f"{seen.min():.3g} to {seen.max():.3g}"
        return facts

    def restore(self, state: State) -> None:
        super().restore(state | {"keys": list(state["keys"]), "cells": state["cells"].copy()})
        self._index()

    def _cell(self, place: np.ndarray) -> np.ndarray | None:
        key = [round(coordinate) for coordinate in place.tolist()]
        if key not in self.keys:
            if len(self.keys) == MAX_CELLS:
                emptiest = int(self.cells[:, _SECONDS].argmin())
                if self.cells[emptiest, _SECONDS] >= FULL_CELL_S:
                    return None
                del self.keys[emptiest]
                self.cells = np.delete(self.cells, emptiest, axis=0)
            self.keys.append(key)
            self.cells = np.vstack([self.cells, np.zeros(self.cells.shape[1])])
        cell: np.ndarray = self.cells[self.keys.index(key)]
        return cell

    def _index(self) -> None:
        self._full = self.cells[self.cells[:, _SECONDS] >= FULL_CELL_S]
        self._design = np.column_stack([np.ones(len(self._full)), self._full[:, _PLACE]])
        self._trust = np.minimum(self._full[:, _SECONDS], _AMPLE_CELL_S)
        self._ridge = np.diag([0.0] + [_SLOPE_RIDGE] * len(self._names))
