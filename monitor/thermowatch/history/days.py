"""An asset's totals by the plant's local day."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple

import numpy as np

from thermowatch.engine.energy import by_power
from thermowatch.engine.result import rounded
from thermowatch.history.reader import History, Span


class Day(NamedTuple):
    date: date
    span: Span  # of 23 or 25 hours when the clocks change
    known_ratio: float
    energies_j: dict[str, float]  # by the names of the kind's totals; one that is unknown is left out
    known_ratios: dict[str, float]  # of each total


def days(history: History, asset: str, span: Span) -> list[Day]:
    """Each day from the first with a result to the last. A day that the span cuts is known only in part."""
    frames, declared = history.energies(asset, span), history.plant.assets[asset]
    if not frames:
        return []
    zone = history.plant.zone_of(asset)
    ends_s = min(frame.times_s[0] for frame in frames), max(frame.times_s[-1] for frame in frames)
    first, last = (datetime.fromtimestamp(end_s, zone).date() for end_s in ends_s)
    dates = [first + timedelta(days=offset) for offset in range((last - first).days + 2)]
    midnights_s = np.array([datetime.combine(each, time(), zone).timestamp() for each in dates])
    names = [total.name for total in declared.kind.totals]
    energies_j = {name: np.zeros(len(dates) - 1) for name in names}
    known_s = {name: np.zeros(len(dates) - 1) for name in names or [""]}
    for frame in frames:
        places = np.searchsorted(midnights_s, frame.times_s, side="right") - 1
        stored = [total.name for total in frame.layout.totals]
        columns = [*(energies_j.get(name) for name in stored), *(known_s.get(name) for name in stored or [""])]
        for sums, numbers in zip(columns, frame.numbers, strict=True):
            if sums is not None:
                np.add.at(sums, places, numbers)
    found = []
    for at, length_s in enumerate(np.diff(midnights_s).tolist()):
        if length_s:  # a zone may skip a day
            ratios = {name: round(min(float(each[at]) / length_s, 1.0), 4) for name, each in known_s.items()}
            totals_j: dict[str, float] = {}
            for totals in by_power(declared.kind.totals).values():
                sums_j = {total.name: rounded(float(energies_j[total.name][at])) for total in totals}
                if any(sums_j.values()) or ratios[totals[0].name] == 1:  # or all may have come while it was unknown
                    totals_j |= sums_j
            found.append(Day(dates[at], Span(*midnights_s[at : at + 2]), next(iter(ratios.values())), totals_j, ratios))
    return found
