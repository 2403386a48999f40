"""What a feed holds: its sources with the settings that read them, and each field's samples."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from thermowatch.engine.habits import CODE_JUMP, CUT_OFF_C, RESET_C, is_error_code
from thermowatch.errors import BadInput
from thermowatch.formats.readings import NOT_A_NUMBER, Reading
from thermowatch.setup.draft import Line

MAX_FIELDS = 5000
MAX_READINGS = 3_000_000  # the first of a longer file are enough to know it by
_MAX_WORDS = 10
_MOST_CODES = 8  # at each end of a field's range


@dataclass(eq=False)
class Field:
    source: str
    name: str  # as a plant file has it
    path: tuple[str, ...]  # where it is, from the outside in: its topic or file, its device, and its own name
    unit: str = ""  # as the data states it
    samples: dict[float, float] = field(default_factory=dict)  # by time
    words: Counter[str] = field(default_factory=Counter)  # what came in place of a number
    codes: list[float] = field(default_factory=list)  # the error codes that were taken out of its samples

    def drop_error_codes(self, is_temperature: bool) -> None:
        """Those that the service knows, unless the field reads near them too. Call it before any of what follows."""
        values = np.unique(list(self.samples.values()))
        ends = {*values[:_MOST_CODES].tolist(), *values[-_MOST_CODES:].tolist()}
        of_probes = (RESET_C, CUT_OFF_C) if is_temperature else ()
        codes = [value for value in sorted(ends) if is_error_code(value, np.nan) or value in of_probes]
        if not (others := np.setdiff1d(values, codes)).size:
            codes = [code for code in codes if code != RESET_C]  # which water may really be at
        self.codes = [code for code in codes if not (np.abs(others - code) <= CODE_JUMP * abs(code)).any()]
        if self.codes:
            self.samples = {time_s: value for time_s, value in self.samples.items() if value not in self.codes}

    @cached_property
    def times_s(self) -> np.ndarray:
        return np.array(sorted(self.samples))

    @cached_property
    def values(self) -> np.ndarray:
        return np.array([self.samples[time_s] for time_s in self.times_s.tolist()])

    @cached_property
    def span(self) -> tuple[float, float]:
        """The lowest and highest of its values, but for the few that may be error codes."""
        low, high = np.percentile(self.values, (1, 99), method="nearest") if self.samples else (np.nan, np.nan)
        return float(low), float(high)

    @cached_property
    def median(self) -> float:
        return float(np.median(self.values)) if self.samples else np.nan

    @property
    def range_text(self) -> str:
        low, high = self.span
        numbers = f"{low:.5g} to {high:.5g}" if high > low else f"{low:.5g}"
        read = [f"{numbers} {self.unit}".strip()] if self.samples else list(map(repr, self.words))
        return f"reads {' or '.join([*read, *(f'the error code {code:.12g}' for code in self.codes)]) or 'nothing'}"

    def at(self, times_s: np.ndarray) -> np.ndarray:
        """The value that held at each time, and before any the first."""
        return self.values[np.maximum(np.searchsorted(self.times_s, times_s, side="right") - 1, 0)]


@dataclass
class Survey:
    top: list[Line] = field(default_factory=list)  # the keys before any table
    sources: dict[str, list[Line]] = field(default_factory=dict)
    fields: list[Field] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on what could not be read

    def add_source(self, name: str, lines: list[Line]) -> str:
        """Gives the name, which is made one of its own."""
        stem = name = "".join(sign for sign in name if sign.isprintable() and sign not in "{}:")[:60] or "plant"
        for number in range(2, len(self.sources) + 2):
            name = f"{stem}-{number}" if name in self.sources else name
        self.sources[name] = lines
        return name


def refuse_too_many(count: int, place: object) -> None:
    if count > MAX_FIELDS:
        raise BadInput(f"{place}: it holds over {MAX_FIELDS:,} fields; take a part of the plant at a time")


def gather(fields: dict[str, Field], readings: Iterable[Reading], arrival_s: float) -> None:
    for name, time_s, value, fault in readings:
        if (into := fields.get(name)) is None:
            continue
        if fault is None and isinstance(value, float):
            into.samples[arrival_s if time_s is None else time_s] = value
        elif fault == NOT_A_NUMBER and isinstance(value, str) and (value in into.words or len(into.words) < _MAX_WORDS):
            into.words[value] += 1
