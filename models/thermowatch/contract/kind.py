"""A kind of asset, declared once. Validation, metrics, the page and the reference follow from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, Protocol

from thermowatch.contract.estimate import Alarm, Estimate, Total, Value
from thermowatch.contract.settings import Settings, Wiring
from thermowatch.contract.signal import Signal
from thermowatch.contract.snapshot import Snapshot
from thermowatch.errors import BadInput
from thermowatch.learning.state import State, Stateful


def deferred(name: str) -> Callable[..., Any]:
    """Stands for "module:callable", which is imported at the first call, so that a plant file is quick to read."""
    return lambda *arguments: resolve_name(name)(*arguments)


class Scored(Protocol):
    """A value's running error against its labels."""

    labels: int
    mean_error: float
    mean_sigmas: float
    drifting: bool


class Model(Stateful, ABC):
    """One asset's estimator. It reads no clock, does no I/O and draws no unseeded random number."""

    heights_m: Sequence[float] = ()  # where a profile value is reported
    hours_ahead: Sequence[float] = ()  # for when a forecast is

    @abstractmethod
    def step(self, snapshot: Snapshot) -> Estimate:
        """Estimate from the snapshot, and only then learn from it."""

    def scores(self) -> Mapping[str, Scored]:
        """The running error of each learned value, by that value's name."""
        return {}

    def adopt(self, trained: State) -> None:
        """Take up what `train` fitted."""
        raise NotImplementedError

    def baseline(self) -> Mapping[str, str | float] | None:
        """The frozen healthy baseline, for people to read; None if this kind keeps none."""
        return None

    @property
    def has_baseline(self) -> bool:
        """Whether one has been gathered, so that health is judged."""
        return False

    def reset_baseline(self) -> None:
        """Start a new baseline from the coming data."""


@dataclass(frozen=True)
class Part:
    """A piece of what a model saves. It starts anew, alone, when the plant file changes what it rests on."""

    title: str  # as in "the baseline of north"
    saved: tuple[str, ...]  # the model's attributes; a dot reaches into one
    settings: tuple[str, ...] = ()  # keys of `Settings.basis`
    signals: tuple[str, ...] = ()  # whose unit or scale it rests on
    trained: bool = False  # `train` fits it
    judges: tuple[str, ...] = ()  # for a baseline: the values that are measured against it


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | float]]
    note: str = ""


Report = Sequence[Table]


@dataclass(frozen=True)
class Training:
    report: Report
    trained: State | None  # for `Model.adopt`; None if there is nothing better than what the asset has


class TrainingError(BadInput):
    """The data cannot train this asset. The message says what is lacking."""


@dataclass(frozen=True)
class Runs:
    """Training from a table of separate runs, with no times. `train` takes a file with these columns for one."""

    columns: tuple[str, ...]
    optional_columns: tuple[str, ...]
    fit: Callable[[Any, Wiring, Mapping[str, Sequence[float | str | None]]], Training]  # None is an empty cell


@dataclass(frozen=True)
class Chart:
    """Values that the page and the dashboard draw together over time: numbers of one unit, a class or a profile."""

    title: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Cycles:
    """For a store: the values from which its charges and discharges are listed."""

    mode: str  # whose classes include "charging" and "discharging"
    power: str
    fill: str  # from 0 to 1
    thickness: str
    merit: str


@dataclass(frozen=True)
class Example:
    """Another way to wire a kind. `init --kind` takes its name, which is its asset's too."""

    name: str
    help: str
    text: str  # as `Kind.example`


@dataclass(frozen=True)
class Need:
    """What some values and alarms take. While it is not met, they never come, however long the asset runs."""

    is_met: bool
    what: str  # as in "it takes ..."
    names: tuple[str, ...]
    only: str = ""  # or they do come without it, but only then, as in "while the coil is dry"


@dataclass(frozen=True)
class Kind:
    name: str
    help: str
    settings: type[Settings]
    signals: tuple[Signal, ...]
    values: tuple[Value, ...]
    model: Callable[[Any, Wiring], Model]
    # The body of an asset's table, with comments, for `init`, the demo and the conformance tests. It leaves out
    # `kind` and `source`, has period = "1m", and wires its signals with dotted keys: `signals.flow = ...`.
    example: str
    more_examples: tuple[Example, ...] = ()
    state_version: int = 1  # of what the model saves; `migrations` has a step from each earlier one
    parts: tuple[Part, ...] = ()  # what is in none outlives every edit
    alarms: tuple[Alarm, ...] = ()
    totals: tuple[Total, ...] = ()  # a day is known for as long as the first one's power is
    cycles: Cycles | None = None
    charts: tuple[Chart, ...] = ()
    health: tuple[str, ...] = ()  # ratios to the healthy baseline that fall as the asset gets worse
    wear: tuple[str, ...] = ()  # and those that rise
    train: Callable[[Any, Wiring, Sequence[Snapshot]], Training] | None = None
    runs: Runs | None = None
    # What its values and alarms take beyond the required signals, for `check`.
    needs: Callable[[Any, Wiring], Sequence[Need]] = field(default=lambda *_: ())
    # Compiles the kind's kernels, so that the service does it before it says that it is ready.
    warm_up: Callable[[], None] | None = None  # calls each of its kernels

    @cached_property
    def published(self) -> tuple[Value, ...]:
        """What a result holds: the model's values, and then the totals."""
        return (*self.values, *(Value(total.name, total.title, total.help) for total in self.totals))
