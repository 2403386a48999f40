"""How `train` compares methods: each is fitted to the earlier rows, and scored on the later."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from thermowatch.contract import Table

T = TypeVar("T")
Method = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from the rows to fit and the rows to predict, predictions
Split = Sequence[tuple[np.ndarray, np.ndarray]]
COLUMNS = ("R²", "Mean error, %", "Median error, %")
_FITTED_SHARE = 0.7
_CLEARLY = 0.95  # of the error of the method in use: a smaller gain may be chance


class Errors(NamedTuple):
    r2: float
    mean_percent: float  # of the mean size of the truth
    median_percent: float  # of each truth

    @classmethod
    def of(cls, predicted: np.ndarray, truth: np.ndarray) -> "Errors":
        """NaN if a prediction is."""
        misses, sizes = np.abs(predicted - truth), np.maximum(np.abs(truth), 1e-300)
        r2 = 1 - np.mean(misses**2) / np.var(truth) if np.var(truth) else np.nan
        return cls(float(r2), float(100 * misses.mean() / sizes.mean()), float(100 * np.median(misses / sizes)))

    def beats(self, other: "Errors") -> bool:
        return self.mean_percent < _CLEARLY * other.mean_percent


def in_time_order(rows: int) -> Split:
    return [(np.arange(cut := round(_FITTED_SHARE * rows)), np.arange(cut, rows))]


def shuffled(rows: int) -> Split:
    """For separate runs. In a plant's log it puts near copies of each test row among the fitted ones, and flatters."""
    order = np.random.default_rng(0).permutation(rows)
    return [(order[fitted], order[tested]) for fitted, tested in in_time_order(rows)]


def folds(rows: int, count: int = 5) -> Split:
    """Each fold is an unbroken run of rows, for neighbours are alike."""
    every = np.arange(rows)
    return [(np.setdiff1d(every, tested), tested) for tested in np.array_split(every, count)]


def compare(methods: Mapping[str, Method], truth: np.ndarray, split: Split) -> dict[str, Errors]:
    tested = truth[np.concatenate([rows for _, rows in split])]
    return {
        name: Errors.of(np.concatenate([method(*rows) for rows in split]), tested) for name, method in methods.items()
    }


def table(title: str, errors: Mapping[str, Errors], note: str = "") -> Table:
    rows = [(name, *(figure if figure == figure else "none" for figure in each)) for name, each in errors.items()]
    return Table(title, ("Method", *COLUMNS), rows, note)


def evenly(rows: Sequence[T] | np.ndarray, most: int) -> list[T]:
    """At most so many, spread through time."""
    return [rows[at] for at in np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int).tolist()]
