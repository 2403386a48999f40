"""An asset's signals over a whole feed, and the lines of its table that would mend what they show."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from thermowatch.contract import Estimate, Model, Snapshot
from thermowatch.engine.plant import Asset
from thermowatch.engine.units import conversion
from thermowatch.setup.behaviour import is_far

WATER_KG_M3 = 1000.0
_MOST_SNAPSHOTS, _LEAST_SNAPSHOTS, _SNAPSHOTS_IN_ALL = 4000, 20, 100_000
_WATER_UNITS, _AIR_UNITS = ("m3/h", "L/s", "L/min", "L/h", "gpm", "m3/s"), ("m3/h", "L/s", "cfm", "m3/s")
_SAME_UNIT = 1.5  # the factor within which another unit explains what was seen


class Fix(NamedTuple):
    seen: str
    lines: Mapping[str, Any]  # by their keys in the asset's table


class Thinned(Model):
    """Stands in for an asset's model, and only keeps snapshots, evenly spread over a feed of any length."""

    def __init__(self, assets: int) -> None:
        self.snapshots: list[Snapshot] = []
        self._most = min(max(_SNAPSHOTS_IN_ALL // assets, _LEAST_SNAPSHOTS), _MOST_SNAPSHOTS)
        self._count, self._every = 0, 1

    def step(self, snapshot: Snapshot) -> Estimate:
        if self._count % self._every == 0:
            self.keep(snapshot)
            if len(self.snapshots) > self._most:
                self.snapshots, self._every = self.snapshots[::2], 2 * self._every
        self._count += 1
        return Estimate()

    def keep(self, snapshot: Snapshot) -> None:
        if not self.snapshots or snapshot.time_s > self.snapshots[-1].time_s:
            self.snapshots.append(snapshot)


class Observed:
    """In the units that models see, with NaN for what was bad."""

    def __init__(self, asset: Asset, table: Mapping[str, Any], kept: Thinned) -> None:
        self.settings, self.wiring, self.table = asset.settings, asset.wiring, table
        self.snapshots = rows = kept.snapshots
        self.times_s = np.array([row.time_s for row in rows])
        self.values: dict[str, np.ndarray] = {}
        self.lists: dict[str, np.ndarray] = {}  # with a row for each entry
        for signal in asset.kind.signals:
            if signal.many:
                blank = [math.nan] * asset.wiring.counts.get(signal.name, 0)
                self.lists[signal.name] = np.array([row.lists.get(signal.name) or blank for row in rows]).T
            else:
                self.values[signal.name] = np.array([row.values.get(signal.name, math.nan) for row in rows])

    def kg_s(self, signal: str, kg_m3: float = WATER_KG_M3) -> np.ndarray:
        return self.values[signal] * (1.0 if signal in self.wiring.by_mass else kg_m3)

    def imbalance(self, heats: Mapping[str, np.ndarray]) -> Iterator[Fix]:
        """Of the heat that two sides show, by their flow signals. Either meter may be the one at fault."""
        (one, first), (other, second) = heats.items()
        if (both := (first > 0) & (second > 0)).sum() < max(np.isfinite(first + second).sum() / 2, 5):
            return
        if is_far(ratio := float(first[both].sum() / second[both].sum())):
            seen = f"the side of {one} shows {ratio:.3g} times the heat that the side of {other} does"
            mends = [lines for lines in (self.in_unit_for(one, 1 / ratio), self.in_unit_for(other, ratio)) if lines]
            yield from (Fix(f"{seen}, so a unit may be wrong", lines) for lines in mends or [{}])

    def in_unit_for(self, signal: str, factor: float) -> dict[str, Any]:
        """The flow's line in the usual unit that makes it so many times as large. Empty if there is none."""
        if (ref := self.ref(signal)).get("counter") or signal in self.wiring.by_mass:
            return {}
        gain = factor * conversion(ref["unit"], "flow").gain
        units = _AIR_UNITS if signal == "air_flow" else _WATER_UNITS
        miss, unit = min((abs(math.log(conversion(unit, "flow").gain / gain)), unit) for unit in units)
        return self.changed(signal, unit=unit) if miss < math.log(_SAME_UNIT) else {}

    def ref(self, signal: str) -> Any:
        """As the plant file has it."""
        return self.table["signals"][signal]

    def changed(self, signal: str, entries: set[int] | None = None, **keys: Any) -> dict[str, Any]:
        """The signal's line with these keys, in all its entries or in some."""
        is_setting = signal not in self.table.get("signals", {})
        if (given := self.table.get(signal) if is_setting else self.ref(signal)) is None:
            return {}  # it is spread over other tables, as the probes of several tanks are
        refs = [
            ref
            if entries is not None and at not in entries
            else ({"field": ref} if isinstance(ref, str) else ref) | keys
            for at, ref in enumerate(given if isinstance(given, list) else [given])
        ]
        return {signal if is_setting else f"signals.{signal}": refs if isinstance(given, list) else refs[0]}

    def negated(self, signal: str) -> dict[str, Any]:
        ref = self.ref(signal)
        keys = {key: -ref.get(key, usual) for key, usual in (("scale", 1), ("offset", 0)) if ref.get(key, usual)}
        return self.changed(signal, None, **keys)

    def exchanged(self, one: str, other: str) -> dict[str, Any]:
        return {f"signals.{one}": self.ref(other), f"signals.{other}": self.ref(one)}
