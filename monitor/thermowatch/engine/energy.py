"""An asset's energy totals. Each result stands for one period, so a gap or an unknown power adds nothing."""

from typing import Any

from thermowatch.contract import Total
from thermowatch.engine.result import rounded
from thermowatch.learning.state import Stateful


class Energy(Stateful):
    saved = ("totals_j",)

    def __init__(self, totals: tuple[Total, ...], period_s: float) -> None:
        self._totals, self._period_s = totals, period_s
        self.totals_j: dict[str, float] = {}

    def add(self, values: dict[str, Any], unknown: dict[str, str], blind: str | None) -> None:
        """Count a result in, and put the totals among its values."""
        if not self._totals:
            return
        # A 0 would pass for "none" where the truth is that the power has never been known.
        why_not = blind or (None if any(self.totals_j.values()) else unknown.get(self._totals[0].power))
        for total in self._totals:
            if why_not:
                values[total.name], unknown[total.name] = None, why_not
                continue
            energy_j = self.totals_j.get(total.name, 0.0)
            if (power_w := values[total.power]) is not None:
                energy_j += total.counted(power_w) * self._period_s
            self.totals_j[total.name], values[total.name] = energy_j, rounded(energy_j)
