"""A plant file, resolved: every signal bound to a source's field, with its unit worked out."""

import dataclasses
import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath
from typing import Any
from zoneinfo import ZoneInfo

from thermowatch.contract import Alarm, Kind, Settings, Signal, SignalRef, Wiring
from thermowatch.engine.alarms import tuned_alarms
from thermowatch.engine.bindings import Binding, Constant, bind, constant
from thermowatch.engine.blanks import refuse_blanks
from thermowatch.engine.kinds import KIND_NAMES, load_kind
from thermowatch.engine.nesting import read_toml
from thermowatch.engine.schema import AssetTable, Http, Mqtt, PlantError, PlantFile, Storage, suggest, validate
from thermowatch.engine.templates import expand
from thermowatch.engine.units import conversion
from thermowatch.formats.source import Source

_TEMPLATE_KEYS = ("like", "each")
_HERE = PurePath()


@dataclass(frozen=True, slots=True)
class Asset:
    name: str
    kind: Kind
    settings: Settings
    wiring: Wiring
    bindings: tuple[Binding, ...]
    constants: tuple[Constant, ...]
    max_age_s: float
    lateness_s: float
    smoothing: str
    smoothing_window_s: float
    alarms: tuple[Alarm, ...]
    muted: frozenset[str]
    renamed_from: str | None


@dataclass(frozen=True)
class Plant:
    clock: str
    mqtt: Mqtt
    http: Http
    storage: Storage
    sources: Mapping[str, Source]
    assets: Mapping[str, Asset]
    folder: PurePath  # which the paths in the plant file are relative to
    names: frozenset[str]  # of all the plant file's assets, of which a shard has only some
    new_names: Mapping[str, str]  # likewise, by their `renamed_from`
    zones: Mapping[str, str]  # in which each asset's days are counted

    @property
    def storage_folder(self) -> Path:
        return Path(self.folder) / self.storage.dir

    def zone_of(self, asset: str) -> ZoneInfo:
        return ZoneInfo(self.zones[asset])

    def only(self, names: Sequence[str]) -> "Plant":
        """These assets, and the sources that they use."""
        assets = {name: self.assets[name] for name in names}
        used = {binding.source for asset in assets.values() for binding in asset.bindings}
        return dataclasses.replace(self, assets=assets, sources={n: s for n, s in self.sources.items() if n in used})

    def shard(self, index: int, count: int) -> "Plant":
        return self.only([name for name in self.assets if owner(name, count) == index])


def owner(asset: str, shards: int) -> int:
    """Rendezvous hashing: with one more shard, only the assets that go to the new one move."""
    return max(range(shards), key=lambda shard: hashlib.sha256(f"{shard}/{asset}".encode()).digest())


def parse_plant(text: str, folder: PurePath = _HERE) -> Plant:
    content = read_toml(text)
    refuse_blanks(content)
    file = validate(PlantFile, content, "")
    sources = {name: _source(name, table) for name, table in expand("sources", file.sources).items()}
    shared: dict[str, Settings] = {}  # like assets have like settings, and a thousand copies would take 10 MB
    assets = {name: _asset(name, table, sources, shared) for name, table in expand("assets", file.assets).items()}
    return Plant(
        file.clock,
        file.mqtt,
        file.http,
        file.storage,
        sources,
        assets,
        folder,
        frozenset(assets),
        _new_names(assets),
        dict.fromkeys(assets, file.timezone) if file.timezone else _zones(assets, sources),
    )


def _zones(assets: Mapping[str, Asset], sources: Mapping[str, Source]) -> dict[str, str]:
    """A tank's zone is that of its plant's clocks. A source's is too, unless its gateway merely stamps in UTC."""
    own = {name: getattr(asset.settings, "timezone", None) for name, asset in assets.items()}
    stamped = {name: source.timezone for name, source in sources.items() if source.timezone not in (None, "UTC")}
    of_tanks, of_sources = next(filter(None, own.values()), None), next(iter(stamped.values()), None)
    return {
        name: own[name] or stamped.get(asset.bindings[0].source) or of_tanks or of_sources or "UTC"
        for name, asset in assets.items()
    }


def _new_names(assets: Mapping[str, Asset]) -> dict[str, str]:
    names: dict[str, str] = {}
    for name, asset in assets.items():
        if asset.renamed_from in assets or asset.renamed_from in names:
            cause = "is still an asset" if asset.renamed_from in assets else "has been given to another asset too"
            raise PlantError(f"assets.{name}.renamed_from", f"{asset.renamed_from!r} {cause}")
        if asset.renamed_from:
            names[asset.renamed_from] = name
    return names


def _source(name: str, table: dict[str, Any]) -> Source:
    source = validate(Source, table, f"sources.{name}", _TEMPLATE_KEYS)
    try:
        conversion(source.temperature_unit, "temperature")
    except ValueError as error:
        raise PlantError(f"sources.{name}.temperature_unit", str(error)) from None
    return source


@cache
def _shared(frozen: Any) -> Any:
    """The first that was equal to it, so that like assets hold one between them."""
    return frozen


def _asset(name: str, table: dict[str, Any], sources: Mapping[str, Source], shared: dict[str, Settings]) -> Asset:
    place = f"assets.{name}"
    if not name or not name.isprintable():
        raise PlantError(f"assets.{name!r}", "a name must be printable text")
    if table.get("kind") not in KIND_NAMES:
        cause = "no such kind" if "kind" in table else "this key is required"
        raise PlantError(f"{place}.kind", f"{cause}; {suggest(str(table.get('kind', '')), KIND_NAMES)}")
    kind = load_kind(table["kind"])
    own = {key: value for key, value in table.items() if key not in AssetTable.model_fields}
    if (key := repr((kind.name, own))) not in shared:
        shared[key] = validate(kind.settings, own, place, [*AssetTable.model_fields, *_TEMPLATE_KEYS])
    settings = shared[key]
    common = validate(AssetTable, {key: table[key] for key in table.keys() - own.keys()}, place)
    max_age_s = common.max_age or 3 * common.period

    bindings, constants = _wire(place, kind, settings, common, sources, max_age_s)
    entries = [
        *((b.signal.name, b.entry, b.by_mass) for b in bindings),
        *((c.signal, c.entry, c.by_mass) for c in constants),
    ]
    counts = {signal: entry + 1 for signal, entry, _ in sorted(entries)}
    by_mass, given = frozenset(signal for signal, _, mass in entries if mass), frozenset(c.signal for c in constants)
    limits = {name: tuning.raise_at for name, tuning in common.alarms.items() if tuning.raise_at is not None}
    wiring = Wiring(common.period, counts, by_mass, given, common.learners, limits)
    _check_wiring(place, kind, settings, wiring)

    tuned = {signal.name: _shared(settings.tune(signal, wiring)) for signal in kind.signals}
    for signal, _, value, _ in constants:
        if not tuned[signal].limits[0] <= value <= tuned[signal].limits[1]:
            raise PlantError(
                f"{place}.signals.{signal}.value", "is outside what this signal can be; is its `unit` right?"
            )
    sources_of = Counter(field for _, field in {(b.source, b.field) for b in bindings})
    named = tuple(
        dataclasses.replace(
            b.tuned(tuned[b.signal.name]), name=b.field if sources_of[b.field] == 1 else f"{b.source}:{b.field}"
        )
        for b in bindings
    )
    return Asset(
        name=name,
        kind=kind,
        settings=settings,
        wiring=wiring,
        bindings=named,
        constants=tuple(constants),
        max_age_s=max_age_s,
        lateness_s=common.lateness,
        smoothing=common.smoothing,
        smoothing_window_s=common.smoothing_window or 0.0,
        alarms=_shared(tuned_alarms(kind, common.alarms, max_age_s, f"{place}.alarms")),
        muted=frozenset(alarm for alarm, tuning in common.alarms.items() if tuning.muted),
        renamed_from=common.renamed_from,
    )


def _signal_refs(
    place: str, kind: Kind, settings: Settings, common: AssetTable
) -> Iterator[tuple[Signal, int, SignalRef, str]]:
    declared = {signal.name: signal for signal in kind.signals}
    for name, refs in settings.signal_refs().items():
        signal = declared.pop(name)
        for entry, ref in enumerate(refs):
            if ref.value is not None:
                raise PlantError(f"{place}.{name}[{entry}].value", "these are measured, so each needs a field")
            yield signal, entry, ref, f"{place}.{name}[{entry}]"
    for name, given in common.signals.items():
        where = f"{place}.signals.{name}"
        if name not in declared:
            raise PlantError(where, f"unknown signal; {suggest(name, declared)}")
        if not isinstance(given, list):
            yield declared[name], 0, validate(SignalRef, given, where), where
        elif declared[name].many:
            for entry, item in enumerate(given):
                yield declared[name], entry, validate(SignalRef, item, f"{where}[{entry}]"), f"{where}[{entry}]"
        else:
            raise PlantError(where, "takes one field; to add fields up, write { sum = [...] }")


def _wire(
    place: str, kind: Kind, settings: Settings, common: AssetTable, sources: Mapping[str, Source], max_age_s: float
) -> tuple[list[Binding], list[Constant]]:
    bindings: list[Binding] = []
    constants = []
    for signal, entry, ref, where in _signal_refs(place, kind, settings, common):
        source = ref.source or common.source or (next(iter(sources)) if len(sources) == 1 else None)
        if ref.value is not None:
            unit = sources[source].temperature_unit if source and source in sources else "degC"
            constants.append(constant(signal, entry, ref, unit, where))
        elif source is None or source not in sources:
            cause = f"there is no source {source!r}" if source else "name its `source`"
            raise PlantError(where if ref.source else f"{place}.source", f"{cause}; {suggest(source or '', sources)}")
        else:
            age_s = ref.max_age or common.max_age or max(max_age_s, signal.min_max_age_s)
            bindings += bind(signal, entry, ref, source, sources[source].temperature_unit, age_s, where)
    if constants and all(binding.signal.label for binding in bindings):
        raise PlantError(f"{place}.signals", "every signal is a constant, so there is nothing to watch")
    return bindings, constants


def _check_wiring(place: str, kind: Kind, settings: Settings, wiring: Wiring) -> None:
    for signal in kind.signals:
        if signal.required and signal.name not in wiring:
            raise PlantError(f"{place}.signals.{signal.name}", "this signal is required")
    try:
        settings.check(wiring)
    except ValueError as error:
        raise PlantError(place, str(error)) from None
