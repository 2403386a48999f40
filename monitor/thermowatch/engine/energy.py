"""An asset's energy totals. Each result stands for one period, so a gap or an unknown power adds nothing."""

from typing import Any

from thermowatch.contract import Total
from thermowatch.engine.result import rounded
from thermowatch.learning.state import Stateful

_NOTHING_YET = "no energy has been counted yet"


class Energy(Stateful):
    saved = ("totals_j",)

    def __init__(self, totals: tuple[Total, ...], period_s: float) -> None:
        self._by_power, self._period_s = by_power(totals), period_s
        self.totals_j: dict[str, float] = {}  # those that are known

    def add(self, values: dict[str, Any], unknown: dict[str, str], blind: str | None) -> None:
        """Count a result in, and put the totals among its values."""
        for power, totals in self._by_power.items():
            power_w = 0.0 if blind else values[power] or 0.0
            sums_j = {t.name: self.totals_j.pop(t.name, 0.0) + t.counted(power_w) * self._period_s for t in totals}
            # A 0 would pass for "none" where the power has never been known, or is known only while it is 0.
            if has_counted := any(sums_j.values()):
                self.totals_j |= sums_j
            for name, energy_j in sums_j.items():
                if has_counted and not blind:
                    values[name] = rounded(energy_j)
                else:
                    values[name], unknown[name] = None, blind or unknown.get(power, _NOTHING_YET)


def by_power(totals: tuple[Total, ...]) -> dict[str, list[Total]]:
    """Totals of one power are known or unknown together."""
    return {total.power: [each for each in totals if each.power == total.power] for total in totals}
