"""Frames of the history as the page takes them: by value, and with no column that is unknown throughout."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from thermowatch.history.frame import Frame
from thermowatch.history.layout import Column, Layout
from thermowatch.history.reader import Overview
from thermowatch.history.summary import summary_columns

_DIGITS = 4


def of_results(results: Frame) -> dict[str, Any]:
    steps_s = np.full(len(results.times_s), results.layout.period_s)
    return _table(results, steps_s, [(column, _part(column)) for column in results.layout.columns])


def of_overview(overview: Overview) -> dict[str, Any]:
    """A number's `value` is the least of its row. It has a `greatest` too, unless each row is one result."""
    frame, steps_s = overview
    is_thinned, charted = bool((steps_s > frame.layout.period_s).any()), _charted(frame.layout)
    parts = []
    for measure, column, _ in summary_columns(frame.layout):
        part = "greatest" if (measure, column.role) == ("greatest", "number") else _part(column)
        parts.append((column, part if column.value in charted and (is_thinned or part != "greatest") else None))
    return _table(frame, steps_s, parts)


def _part(column: Column) -> str:
    return column.role if column.role in ("low", "high") else "value"


def _charted(layout: Layout) -> set[str]:
    """A forecast is drawn for one moment, and a total by the day."""
    unused = {*(value.name for value in layout.values if value.ahead), *(total.name for total in layout.totals)}
    return {column.value for column in layout.columns} - unused


def _table(frame: Frame, steps_s: np.ndarray, parts: Sequence[tuple[Column, str | None]]) -> dict[str, Any]:
    numbers, series = _rounded(frame.numbers), dict[str, dict[str, Any]]()
    known = {(column.value, part) for (column, part), row in zip(parts, numbers, strict=True) if np.isfinite(row).any()}
    for (column, part), row in zip(parts, numbers, strict=True):
        if part and (column.value, part) in known:
            own = series.setdefault(column.value, {})
            own[part] = row if column.at is None else [*own.get(part, ()), row]
    return {"times": np.ascontiguousarray(frame.times_s), "steps": steps_s, "series": series}


def _rounded(numbers: np.ndarray) -> np.ndarray:
    """To a few significant digits, which halves the JSON."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** (_DIGITS - 1 - np.floor(np.log10(np.abs(numbers) + 1e-30)))
        return np.ascontiguousarray(np.round(numbers * scale) / scale, np.float32)
