"""Many results as one row for each step of time. The least and the greatest are kept, so that a spike still shows."""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from thermowatch.history.frame import Frame
from thermowatch.history.layout import Column, Layout

Measure = Literal["least", "greatest", "usual"]
ENERGY_STEP_S = 900.0  # every time zone's midnight falls on a quarter of an hour
_MEASURES: dict[str, tuple[Measure, ...]] = {
    "condition": ("greatest",),
    "class": ("usual",),
    "number": ("least", "greatest"),
    "low": ("least",),
    "high": ("greatest",),
}


class Summarised(NamedTuple):
    measure: Measure
    column: Column
    place: int  # of that column, in a frame of results


@cache
def summary_columns(layout: Layout) -> tuple[Summarised, ...]:
    columns = enumerate(layout.columns)
    return tuple(Summarised(measure, column, place) for place, column in columns for measure in _MEASURES[column.role])


def as_summary(results: Frame) -> Frame:
    """Each result as a step of its own."""
    places = [each.place for each in summary_columns(results.layout)]
    return Frame(results.layout, results.times_s, results.numbers[places])


def coarser(summary: Frame, step_s: float) -> Frame:
    """A step is named by its start. What is unknown is left out of it."""
    starts_s, firsts = _steps(summary.times_s, step_s)
    measures = np.array([each.measure for each in summary_columns(summary.layout)])
    numbers = np.empty((len(measures), len(firsts)))
    for measure, pick in (("least", np.fmin), ("greatest", np.fmax)):
        numbers[measures == measure] = pick.reduceat(summary.numbers[measures == measure], firsts, axis=1)
    for place in np.flatnonzero(measures == "usual"):
        classes = summary.numbers[place]
        is_class = classes == np.arange(np.nanmax(classes, initial=0) + 1)[:, None]
        counts = np.add.reduceat(is_class, firsts, axis=1, dtype=int)
        numbers[place] = np.where(counts.any(axis=0), counts.argmax(axis=0), np.nan)
    return Frame(summary.layout, starts_s, numbers)


def energies(results: Frame) -> Frame:
    """What each total has gained in each quarter of an hour, and then for how many seconds each was known."""
    layout = results.layout
    powers_w = [results.numbers[layout.columns.index(Column(total.power, "number"))] for total in layout.totals]
    counted_w = [total.counted(np.nan_to_num(each)) for total, each in zip(layout.totals, powers_w, strict=True)]
    # With no totals, an asset is known while it gives any number.
    is_number = np.array([column.role == "number" for column in layout.columns])
    are_known = np.isfinite(powers_w) if powers_w else [np.isfinite(results.numbers[is_number]).any(axis=0)]
    starts_s, firsts = _steps(results.times_s, ENERGY_STEP_S)
    sums = np.add.reduceat(np.array([*counted_w, *are_known], float), firsts, axis=1)
    return Frame(layout, starts_s, sums * layout.period_s)


def step_starts_s(times_s: np.ndarray, step_s: float) -> np.ndarray:
    return (times_s + 1e-4) // step_s * step_s  # in floats, a multiple of 0.1 s may fall just short of its step


def _steps(times_s: np.ndarray, step_s: float) -> tuple[np.ndarray, np.ndarray]:
    """The start of each step that has rows, and its first row."""
    return np.unique(step_starts_s(times_s, step_s), return_index=True)
