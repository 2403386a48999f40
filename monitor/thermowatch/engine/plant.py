"""A plant file, resolved: every signal bound to a source's field, with its unit worked out."""

import dataclasses
import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from thermowatch.contract import Alarm, Kind, Settings, Signal, SignalRef, Wiring
from thermowatch.engine.alarms import tuned_alarms
from thermowatch.engine.kinds import KIND_NAMES, load_kind
from thermowatch.engine.nesting import read_toml
from thermowatch.engine.schema import AssetTable, Http, Mqtt, PlantError, PlantFile, Storage, suggest, validate
from thermowatch.engine.templates import expand
from thermowatch.engine.units import DEFAULT_UNITS, conversion, suggested_units
from thermowatch.formats.source import Source

_TEMPLATE_KEYS = ("like", "each")
_HERE = PurePath()


@dataclass(frozen=True, slots=True)
class Binding:
    """One field that feeds one entry of a signal. The fields of a sum share their entry."""

    signal: Signal
    entry: int
    source: str
    field: str
    name: str  # for people: the field, with its source in front if the asset has two fields of that name
    unit: str
    gain: float
    offset: float
    by_mass: bool
    max_age_s: float


@dataclass(frozen=True, slots=True)
class Asset:
    name: str
    kind: Kind
    settings: Settings
    wiring: Wiring
    bindings: tuple[Binding, ...]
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
    former_names: frozenset[str]  # likewise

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
    file = validate(PlantFile, read_toml(text), "")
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
        _former_names(assets),
    )


def _former_names(assets: Mapping[str, Asset]) -> frozenset[str]:
    former: set[str] = set()
    for name, asset in assets.items():
        if asset.renamed_from in assets or asset.renamed_from in former:
            cause = "is still an asset" if asset.renamed_from in assets else "has been given to another asset too"
            raise PlantError(f"assets.{name}.renamed_from", f"{asset.renamed_from!r} {cause}")
        if asset.renamed_from:
            former.add(asset.renamed_from)
    return frozenset(former)


def _source(name: str, table: dict[str, Any]) -> Source:
    source = validate(Source, table, f"sources.{name}", _TEMPLATE_KEYS)
    try:
        conversion(source.temperature_unit, "temperature")
    except ValueError as error:
        raise PlantError(f"sources.{name}.temperature_unit", str(error)) from None
    return source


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

    bindings: list[Binding] = []
    for signal, entry, ref, where in _signal_refs(place, kind, settings, common):
        source = ref.source or common.source or (next(iter(sources)) if len(sources) == 1 else None)
        if source is None or source not in sources:
            cause = f"there is no source {source!r}" if source else "name its `source`"
            raise PlantError(where if ref.source else f"{place}.source", f"{cause}; {suggest(source or '', sources)}")
        age_s = ref.max_age or common.max_age or max(max_age_s, signal.min_max_age_s)
        bindings += _bind(signal, entry, ref, source, sources[source], age_s, where)
    counts = {binding.signal.name: binding.entry + 1 for binding in bindings}
    wiring = Wiring(common.period, counts, frozenset(b.signal.name for b in bindings if b.by_mass), common.learners)
    _check_wiring(place, kind, settings, wiring)

    tuned = {signal.name: settings.tune(signal, wiring) for signal in kind.signals}
    sources_of = Counter(field for _, field in {(b.source, b.field) for b in bindings})
    named = tuple(
        dataclasses.replace(
            b, signal=tuned[b.signal.name], name=b.field if sources_of[b.field] == 1 else f"{b.source}:{b.field}"
        )
        for b in bindings
    )
    return Asset(
        name=name,
        kind=kind,
        settings=settings,
        wiring=wiring,
        bindings=named,
        max_age_s=max_age_s,
        lateness_s=common.lateness,
        smoothing=common.smoothing,
        smoothing_window_s=common.smoothing_window or 0.0,
        alarms=tuned_alarms(kind, common.alarms, max_age_s, f"{place}.alarms"),
        muted=frozenset(alarm for alarm, tuning in common.alarms.items() if tuning.muted),
        renamed_from=common.renamed_from,
    )


def _signal_refs(
    place: str, kind: Kind, settings: Settings, common: AssetTable
) -> Iterator[tuple[Signal, int, SignalRef, str]]:
    declared = {signal.name: signal for signal in kind.signals}
    for name, refs in settings.signal_refs().items():
        signal = declared.pop(name)
        yield from ((signal, entry, ref, f"{place}.{name}[{entry}]") for entry, ref in enumerate(refs))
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


def _bind(
    signal: Signal, entry: int, ref: SignalRef, source_name: str, source: Source, max_age_s: float, where: str
) -> list[Binding]:
    default = source.temperature_unit if signal.quantity == "temperature" else DEFAULT_UNITS.get(signal.quantity)
    if (unit := ref.unit or default) is None:
        raise PlantError(where, f"name its `unit`, such as {suggested_units(signal.quantity)}")
    if ref.sum and (signal.label or signal.quantity == "temperature"):
        raise PlantError(f"{where}.sum", "temperatures and labels cannot be added up")
    try:
        gain, offset, by_mass = conversion(unit, signal.quantity)
    except ValueError as error:
        raise PlantError(f"{where}.unit", str(error)) from None
    return [
        Binding(signal, entry, source_name, field, field, unit, gain * ref.scale, offset, by_mass, max_age_s)
        for field in ref.fields
    ]


def _check_wiring(place: str, kind: Kind, settings: Settings, wiring: Wiring) -> None:
    for signal in kind.signals:
        if signal.required and signal.name not in wiring:
            raise PlantError(f"{place}.signals.{signal.name}", "this signal is required")
    try:
        settings.check(wiring)
    except ValueError as error:
        raise PlantError(place, str(error)) from None
