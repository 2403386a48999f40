"""What a kind can say about an asset, and what it says at one moment."""

from dataclasses import dataclass, field
from typing import Any, Literal

Severity = Literal["info", "warning", "critical"]


@dataclass(frozen=True)
class Value:
    """A number (its name ends in its unit), a class, or a list with a number for each of `Model.heights_m`."""

    name: str
    title: str  # two or three words, for the page
    help: str
    classes: tuple[str, ...] = ()
    profile: bool = False
    ahead: bool = False  # a list for `Model.hours_ahead`; its interval is a list of lows and a list of highs
    text: bool = False  # words that go in results and on the page, and not in metrics
    headline: bool = False


@dataclass(frozen=True)
class Total:
    """The energy of one of a kind's powers. The engine sums it, and publishes it among the values."""

    name: str  # ends in _joules_total
    title: str
    help: str
    power: str  # the value that is summed
    sign: Literal[1, -1, 0] = 1  # which of its signs counts; 0 for both

    def counted(self, power_w: Any) -> Any:
        """Of a number or an array. It is never negative, so that the total only rises."""
        return (abs(power_w) + self.sign * power_w) / (1 + abs(self.sign))


@dataclass(frozen=True)
class Alarm:
    """Raised once the level has been past `raise_at` for `delay_s`; cleared once it is back past `clear_at`.

    A high level is bad if `raise_at` is over `clear_at`, and a low one if it is under. While a model gives no
    level (the asset is off, or a signal is missing) the alarm and its timers stay as they are.
    """

    name: str
    severity: Severity
    message: str  # a plain sentence; `str.format` fills in `level`, `limit` and the model's facts
    level: str  # what the level is, with its unit
    advice: str  # one line on what to do
    raise_at: float
    clear_at: float
    delay_s: float
    clear_delay_s: float = 0.0
    against_baseline: bool = False  # then `baseline reset` clears it


@dataclass(slots=True)
class Estimate:
    """Each declared value is set with `give` or explained with `lack`."""

    values: dict[str, Any] = field(default_factory=dict)  # plain floats, strings and lists, never numpy's
    intervals: dict[str, tuple[Any, Any]] = field(default_factory=dict)  # 90%
    unknown: dict[str, str] = field(default_factory=dict)
    bad_signals: dict[tuple[str, int], str] = field(default_factory=dict)  # (signal, entry): fault seen by physics
    evidence: dict[str, tuple[float, dict[str, Any]]] = field(default_factory=dict)
    blind: str | None = None  # why nothing worth having can be said; it explains every value that is not given

    def give(self, name: str, value: Any, interval: tuple[Any, Any] | None = None) -> None:
        self.values[name] = value
        if interval is not None:
            self.intervals[name] = interval

    def lack(self, reason: str, *names: str) -> None:
        for name in names:
            self.unknown[name] = reason

    def observe(self, alarm: str, level: float, **facts: Any) -> None:
        self.evidence[alarm] = (level, facts)
