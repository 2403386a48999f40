"""An asset that was found, as the lines of its table."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np

from thermowatch.contract import Signal
from thermowatch.engine.kinds import load_kind
from thermowatch.engine.units import DEFAULT_UNITS, suggested_units
from thermowatch.files.names import listed
from thermowatch.setup.draft import Line, blank
from thermowatch.setup.grouping import is_named
from thermowatch.setup.matching import FoundAsset, Match
from thermowatch.setup.measures import Measure, measure
from thermowatch.setup.survey import Field

_LEAST_PERIOD_S, _USUAL_PERIOD_S, _MOST_PERIOD_S = 10, 60, 86_400
_EVEN_STEPS_S = (10, 15, 20, 30, 60, 120, 180, 300, 600, 900, 1200, 1800, 3600)


def asset_lines(asset: FoundAsset, source: str, change_only: Collection[str]) -> list[Line]:
    kind, period = load_kind(asset.kind), _period(asset)
    doubt = f"its points would also fit the kind {asset.rival}" if asset.rival else ""
    if sum(not each.doubts for each in asset.all) <= 2:
        doubt = doubt or "few names speak for this kind"
    lines = [
        Line("kind", asset.kind, f"{kind.help}.", "" if is_named(asset) else doubt),
        Line("source", source),
        Line("period", _duration(period[0]), *period[1:]),
        *(line for line in asset.settings if line.key),
    ]
    given = {line.key for line in lines} | {signal.name for signal in kind.signals}
    for key, setting in kind.settings.model_fields.items():
        if setting.is_required() and key not in given:
            lines.append(Line(key, blank(str(setting.description).rstrip("."))))
    for signal in kind.signals:
        key = signal.name if signal.name in kind.settings.model_fields else f"signals.{signal.name}"
        if signal.name in asset.asked:
            lines.append(
                Line(key, _asked(signal, asset.asked[signal.name], key), f"No field was found for this. {signal.help}")
            )
        elif signal.name in asset.matches:
            lines.append(_signal_line(key, signal, asset, source, period[0], change_only))
    return [*lines, *(line for line in asset.settings if not line.key)]


def source_of(asset: FoundAsset, default: str) -> str:
    return next(iter(Counter(each.point.field.source for each in asset.all).most_common(1)), (default,))[0]


def _asked(signal: Signal, what: str, key: str) -> Any:
    if key == "probes":
        return [{"field": blank("a probe's field"), "height_m": blank("m over the floor")}] * 2
    if signal.quantity in (*DEFAULT_UNITS, "temperature"):
        return blank(what or "its field")
    return {"field": blank("its field"), "unit": blank(f"its unit, such as {suggested_units(signal.quantity)}")}


def _signal_line(
    key: str, signal: Signal, asset: FoundAsset, source: str, period_s: float, change_only: Collection[str]
) -> Line:
    kind = load_kind(asset.kind)
    commands = [s.name for s in kind.signals if s.quantity == "ratio" and "humidity" not in s.name]
    ratios = [each.point for name in commands for each in asset.matches.get(name, ()) if not each.point.unit]
    refs, doubts, matches = [], [], asset.matches[signal.name]
    measures = [
        Measure({}) if signal.quantity == "temperature" and not each.point.unit else measure(signal, each.point, ratios)
        for each in matches
    ]
    for each, measured in zip(matches, measures, strict=True):
        field = each.point.field
        ref = {"field": _field(each), **({"source": field.source} if field.source != source else {}), **measured.keys}
        doubts += [*each.doubts, measured.doubt]
        age_s = 0 if signal.label or field.source in change_only else _needed_age_s(field)
        if max(3 * period_s, signal.min_max_age_s) < age_s <= _MOST_PERIOD_S:
            ref["max_age"] = _duration(age_s)
            doubts.append("it comes more seldom than the others, so it is held for longer")
        refs.append(ref | each.keys if len(ref) > 1 or each.keys else ref["field"])
    first = matches[0]
    why = first.why if key == "probes" else f"{first.why} It {first.point.field.range_text}. {measures[0].why}".strip()
    if len(matches) > 1 and key != "probes":
        why = f"{len(matches)} fields, of which the first is {first.point.name!r}. {why}"
    doubt = "; ".join(dict.fromkeys(filter(None, doubts)))
    return Line(key, refs if len(refs) > 1 else refs[0], why, doubt)


def _field(match: Match) -> str:
    names = [match.point.name, *(rival.name for rival in match.rivals)]
    return blank(f"one of {listed(names)}") if match.rivals else names[0]


def sends_changes_only(fields: Collection[Field]) -> bool:
    """Some come far more seldom than others, and yet none is ever sent twice with one value."""
    counts = [len(field.samples) for field in fields]
    repeats = sum(int((np.diff(field.values) == 0).sum()) for field in fields)
    return max(counts) >= 20 and min(counts) < max(counts) / 3 and repeats <= 0.001 * sum(counts)


def _steps_s(fields: list[Field]) -> list[float]:
    return [float(np.median(np.diff(field.times_s))) for field in fields if len(field.samples) > 2]


def _period(asset: FoundAsset) -> tuple[int, str, str]:
    """The period, its evidence, and any doubt."""
    own = [each.point.field for each in asset.all]
    if not (steps_s := _steps_s(own)):
        return _USUAL_PERIOD_S, "", "too few samples came to show how often they do; it must not be under that"
    step_s = float(np.percentile(steps_s, 25, method="lower"))
    even_s = next((each for each in _EVEN_STEPS_S if abs(each / step_s - 1) < 0.05), round(step_s))
    return min(max(even_s, _LEAST_PERIOD_S), _MOST_PERIOD_S), f"Samples come every {step_s:.5g} s.", ""


def _needed_age_s(field: Field) -> int:
    """Two and a half of its longer steps, in whole minutes; 0 if it has too few to tell."""
    if len(field.samples) <= 2:
        return 0
    return 60 * int(2.5 * np.percentile(np.diff(field.times_s), 75, method="lower") / 60)


def _duration(seconds: int) -> str:
    return next(f"{seconds // size}{unit}" for unit, size in (("h", 3600), ("m", 60), ("s", 1)) if seconds % size == 0)
