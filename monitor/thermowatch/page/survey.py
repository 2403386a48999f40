"""One pass over all of an asset's results, for what a report needs and the summaries lack."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from thermowatch.history.frame import Frame, joined
from thermowatch.history.layout import Layout
from thermowatch.history.summary import step_starts_s
from thermowatch.page.tables import of_results


class Survey:
    """It keeps the first result of each step, those at the wanted times, and the last."""

    def __init__(self, layout: Layout, step_s: float, wanted_s: Sequence[float]) -> None:
        self._layout, self._step_s, self._wanted_s = layout, step_s, np.round(wanted_s, 3)
        self._kept: list[Frame] = []
        self._last: list[Frame] = []
        self._last_step_s = -math.inf
        self._bad: dict[tuple[str, str], dict[str, Any]] = {}
        self.seeing = 0  # results that were not blind
        self.heard_s = -math.inf  # the last of them
        self.last_known: dict[str, float] = {}

    def add(self, results: Frame) -> None:
        """In time order."""
        times_s = results.times_s
        steps_s = step_starts_s(times_s, self._step_s) if self._step_s > self._layout.period_s else times_s
        is_kept = (np.diff(steps_s, prepend=self._last_step_s) > 0) | np.isin(times_s.round(3), self._wanted_s)
        if is_kept.any():
            self._kept.append(results.take(np.flatnonzero(is_kept)))
        self._last, self._last_step_s = [results.take(np.array([-1]))], steps_s[-1]
        self._read_notes(results.notes, times_s.tolist())
        is_known = np.isfinite(results.numbers)
        last_known = results.numbers[np.arange(len(is_known)), -1 - is_known[:, ::-1].argmax(axis=1)]
        for column, number in zip(self._layout.columns, last_known.tolist(), strict=True):
            if column.role == "number" and not math.isnan(number):
                self.last_known[column.value] = number

    def _read_notes(self, notes: Sequence[bytes], times_s: list[float]) -> None:
        lasts_s, firsts_s = dict(zip(notes, times_s, strict=True)), dict(zip(notes[::-1], times_s[::-1], strict=True))
        for note, count in Counter(notes).items():
            status, _, bad_signals, *_ = orjson.loads(note)
            if status != "blind":
                self.seeing, self.heard_s = self.seeing + count, max(self.heard_s, lasts_s[note])
            for field, why in bad_signals.items():
                seen = self._bad.setdefault((field, why), {"first": firsts_s[note], "last": -math.inf, "count": 0})
                seen.update(last=max(seen["last"], lasts_s[note]), count=seen["count"] + count)

    def bad_signals(self) -> list[dict[str, Any]]:
        """Each reason apart. Fields that were bad together share an entry."""
        together: dict[tuple, dict[str, Any]] = {}
        for (field, why), seen in self._bad.items():
            together.setdefault((why, *seen.values()), {"fields": [], "why": why, **seen})["fields"].append(field)
        return sorted(together.values(), key=lambda entry: -entry["count"])

    def moments(self) -> dict[str, Any]:
        """The kept results. Each part of a note is given by its place in `words`, since most come again and again."""
        nothing = Frame(self._layout, np.empty(0), np.empty((len(self._layout.columns), 0)))
        frame = next(iter(joined([*self._kept, *self._last], latest_only=True)), nothing)
        words: dict[bytes, int] = {}
        places = {
            note: [words.setdefault(orjson.dumps(part), len(words)) for part in orjson.loads(note)]
            for note in dict.fromkeys(frame.notes)
        }
        notes = [places[note] for note in frame.notes]
        return of_results(frame) | {"words": list(map(orjson.Fragment, words)), "notes": notes}
