"""Each signal as it arrives, and the doubts that its values raise."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from thermowatch.contract import Snapshot, Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.monitor import Monitor
from thermowatch.engine.records import Record
from thermowatch.engine.track import Track
from thermowatch.formats.base import NOT_A_NUMBER, Reading
from thermowatch.setup.advice import Written, fixes
from thermowatch.setup.observed import Fix, Observed, Thinned
from thermowatch.setup.readings import Readings, in_model_unit, in_own_unit, unit_fixes

_TIME_KEYS = {"time", "timestamp", "ts", "datetime"}


@dataclass
class _Spell:
    """The results in which a field was bad for one reason."""

    first_s: float
    last_s: float = math.nan
    count: int = 0


class Inspection:
    """Takes over an engine: its models are not run."""

    def __init__(self, engine: Engine, plant_text: str) -> None:
        self._engine, self._written = engine, Written(plant_text)
        self._kept = {name: Thinned(len(engine.monitors)) for name in engine.monitors}
        self._seen: dict[Track, Readings] = {}
        self._spells: dict[tuple[str, str, str], _Spell] = {}
        self._results: Counter[str] = Counter()
        by_source: dict[str, dict[str, list[Readings]]] = {name: {} for name in engine.feeds}
        for name, monitor in engine.monitors.items():
            monitor.model = self._kept[name]
            for track in monitor.inputs.tracks:
                seen = self._seen[track] = Readings(track.binding)
                by_source[track.binding.source].setdefault(track.binding.field, []).append(seen)
        for name, feed in engine.feeds.items():
            feed.tap = partial(_note, by_source[name])

    def take(self, record: Record) -> None:
        for result in self._engine.take(record):
            self._results[result.asset] += 1
            for field, why in result.bad_signals.items():
                if why != "no data":
                    spell = self._spells.setdefault((result.asset, field, why), _Spell(result.time_s))
                    spell.last_s, spell.count = result.time_s, spell.count + 1

    def tables(self, wall_s: float | None) -> tuple[list[Table], list[str]]:
        """A table for each asset, and the doubts. Ages count from the wall clock, else from an asset's last stamp."""
        tables, doubts = [], list(self._unused_times())
        for name, monitor in self._engine.monitors.items():
            monitor.timeline.settle_lagging()
            now_s = max(monitor.timeline.newest_s, monitor.timeline.now_s, wall_s or 0.0)
            monitor.inputs.release(math.inf)
            snapshot, bad = monitor.inputs.snapshot(now_s, monitor.asset.wiring.period_s)
            rows = [self._row(track, now_s, bad) for track in monitor.inputs.tracks]
            columns = ("signal", "field", "as sent", "converted", "age", "quality")
            tables.append(Table(f"{name} ({monitor.asset.kind.name})", columns, rows))
            doubts += [self._written.advice(name, fix) for fix in self._fixes(monitor, snapshot)]
        return [*tables, *self._spells_table()], doubts

    def _fixes(self, monitor: Monitor, latest: Snapshot) -> list[Fix]:
        asset, kept = monitor.asset, self._kept[monitor.asset.name]
        kept.keep(latest)
        observed = Observed(asset, self._written.table(asset.name), kept)
        of_units = list(unit_fixes((self._seen[track] for track in monitor.inputs.tracks), observed))
        return of_units or list(fixes(asset, observed))  # a wrong unit would make all else look wrong too

    def _spells_table(self) -> Iterator[Table]:
        rows = [
            [asset, field, why, f"{spell.count:,} of {self._results[asset]:,}", _utc(spell.first_s), _utc(spell.last_s)]
            for (asset, field, why), spell in self._spells.items()
        ]
        if rows:
            yield Table("Bad signals", ("asset", "field", "reason", "results", "first, UTC", "last, UTC"), rows)

    def _row(self, track: Track, now_s: float, bad: dict[str, str]) -> list[str]:
        binding, last = track.binding, self._seen[track].last
        signal = f"{binding.signal.name}[{binding.entry}]" if binding.signal.many else binding.signal.name
        if last is None:
            return [signal, binding.name, "", "", "", "never seen"]
        _, stamp_s, raw, _ = last
        quality = bad.get(binding.name) or track.trouble(now_s) or "good"
        if stamp_s is None and track.stamp_s == -math.inf:
            quality = "retained, of unknown age"
        stamp_s = track.stamp_s if stamp_s is None else stamp_s
        age = _duration(now_s - stamp_s) if stamp_s > -math.inf else ""
        value = track.good if binding.counter and quality == "good" else math.nan
        if not (binding.counter or binding.signal.classes):
            value = binding.convert(raw, None if isinstance(raw, float) else NOT_A_NUMBER)
        converted = "" if math.isnan(value) else in_model_unit(value, binding)
        if not isinstance(raw, float):
            return [signal, binding.name, "" if raw is None else repr(raw), converted, age, quality]
        # With a `scale` or an `offset`, what is sent is not in the plant file's unit yet.
        is_in_unit = binding.signal.quantity != "number" and math.isclose(
            abs(in_own_unit(raw, binding)), abs(raw), abs_tol=1e-9
        )
        sent = f"{raw:.6g} {binding.unit}" if is_in_unit else f"{raw:.6g}"
        return [signal, binding.name, sent, converted, age, quality]

    def _unused_times(self) -> Iterator[str]:
        for name, feed in self._engine.feeds.items():
            keys = [key for key in feed.others if key.lower() in _TIME_KEYS]
            if keys and feed.source.format == "json" and not feed.source.time:
                yield f'{name}: samples are stamped on arrival, though they have a time; set time = "{keys[0]}"'


def _note(seen_by_field: dict[str, list[Readings]], readings: list[Reading]) -> None:
    for reading in readings:
        for seen in seen_by_field.get(reading[0], ()):
            seen.add(reading)


def _utc(time_s: float) -> str:
    return f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%d %H:%M}"


def _duration(time_s: float) -> str:
    for unit, unit_s in (("d", 86_400), ("h", 3600), ("min", 60)):
        if abs(time_s) >= 2 * unit_s:
            return f"{time_s / unit_s:.0f} {unit}"
    return f"{time_s:.0f} s"
