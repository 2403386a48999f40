"""Results as Prometheus series: the assets' part of /metrics, and of an OpenMetrics file.

A thousand tanks have some 70,000 series. prometheus-client would take a second to escape and sort their labels and
to spell their numbers. So the labels, which the plant file fixes, are written once, and orjson spells the numbers.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import orjson

from thermowatch.contract import Total, Value
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import Asset, Plant
from thermowatch.engine.result import Result, rounded
from thermowatch.history.layout import Layout, layout_of

# One owner's series of a family: the `label` that they share, the `more` labels of each, and the numbers.
Run = tuple[str, Sequence[str], Sequence[float]]
Runs = defaultdict[str, list[Run]]  # by family

ALONE: tuple[str, ...] = ("",)
_BOUNDS = ("lower", "upper")
_COMMON_HELP = {
    "thermowatch_asset_ok": "1 unless the asset is blind.",
    "thermowatch_signal_ok": "1 while the field gives good, fresh values.",
    "thermowatch_alarm": "1 while the alarm is raised.",
}


def metric_name(kind: str, value: Value | Total) -> str:
    return f"thermowatch_{kind}_{value.name}"


def interval_name(kind: str, value: Value) -> str:
    """The unit stays last, where Prometheus expects it."""
    return f"thermowatch_{kind}_interval_{value.name}"


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n")


def label(name: str, text: str) -> str:
    return name + '="' + _escaped(text).replace('"', '\\"') + '"'


@cache
def more(names: tuple[str, ...], *series: tuple[str, ...]) -> tuple[str, ...]:
    """The further labels of each series. Like assets share them."""
    return tuple("".join(f",{label(*pair)}" for pair in zip(names, texts, strict=True)) for texts in series)


def head(family: str, help_text: str, *, openmetrics: bool = False) -> str:
    text, sort = _escaped(help_text), "counter" if family.endswith("_total") else "gauge"
    if openmetrics:
        family, text = family.removesuffix("_total"), text.replace('"', '\\"')
    return f"# HELP {family} {text}\n# TYPE {family} {sort}\n"


def family_text(family: str, help_text: str, runs: Sequence[Run]) -> bytes:
    """The numbers must be finite."""
    numbers = [number for run in runs for number in run[2]]
    texts = iter(orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY).decode()[1:-1].split(","))
    lines = [f"{family}{{{owner}{labels}}} {next(texts)}\n" for owner, each, _ in runs for labels in each]
    return (head(family, help_text) + "".join(lines)).encode()


def help_texts(plant: Plant) -> Mapping[str, str]:
    """By family."""
    texts = defaultdict(lambda: "An earlier value.", _COMMON_HELP)
    for kind in {asset.kind.name: asset.kind for asset in plant.assets.values()}.values():
        for value in kind.published:
            texts[metric_name(kind.name, value)] = value.help
            texts[interval_name(kind.name, value)] = f"The ends of the 90% interval of {value.name}."
    return texts


class AssetMetrics:
    def __init__(self, engine: Engine) -> None:
        self._help, self._monitors = help_texts(engine.plant), list(engine.monitors.values())
        self._series = [AssetSeries(monitor.asset, layout_of(monitor)) for monitor in self._monitors]

    def render(self, results: Sequence[Result]) -> bytes:
        runs: Runs = defaultdict(list)
        for monitor, series, result in zip(self._monitors, self._series, results, strict=True):
            series.add_to(runs, result)
            if result.status == "blind":  # a counter stays, for what it has counted is still so
                series.add_totals_to(runs, monitor.energy.totals_j)
        return b"".join([family_text(family, self._help[family], each) for family, each in runs.items()])


class _Shape(NamedTuple):
    """How one value is written."""

    value: Value
    family: str
    labels: tuple[str, ...]
    interval_family: str
    interval_labels: tuple[str, ...]


@cache
def _shapes(layout: Layout) -> list[_Shape]:
    shapes = []
    for value in layout.values:
        labels, ends = ALONE, more(("bound",), *zip(_BOUNDS))
        if value.classes:
            labels = more(("class",), *zip(value.classes))
        elif value.profile:
            labels = more(("height",), *zip(_spelt(layout.heights_m)))
        elif value.ahead:
            labels = more(("hours",), *zip(hours := _spelt(layout.hours_ahead)))
            ends = more(("bound", "hours"), *((bound, each) for each in hours for bound in _BOUNDS))
        if not value.text:
            shapes.append(
                _Shape(value, metric_name(layout.kind, value), labels, interval_name(layout.kind, value), ends)
            )
    return shapes


def _spelt(places: Iterable[float]) -> list[str]:
    return [f"{place:g}" for place in places]


class AssetSeries:
    def __init__(self, asset: Asset, layout: Layout) -> None:
        self._owner, self._shapes, self._alarms = label("asset", asset.name), _shapes(layout), asset.alarms
        self._signals = tuple(dict.fromkeys(binding.name for binding in asset.bindings))
        self._signal_labels = more(("signal",), *zip(self._signals))
        self._alarm_labels = more(("alarm", "severity"), *((alarm.name, alarm.severity) for alarm in asset.alarms))

    def add_totals_to(self, runs: Runs, totals_j: Mapping[str, float]) -> None:
        for value, family, *_ in self._shapes:
            if (total_j := totals_j.get(value.name)) is not None:
                runs[family].append((self._owner, ALONE, [rounded(total_j)]))

    def add_to(self, runs: Runs, result: Result) -> None:
        owner, bad, raised = self._owner, result.bad_signals, [alarm["name"] for alarm in result.alarms]
        runs["thermowatch_asset_ok"].append((owner, ALONE, [0 if result.status == "blind" else 1]))
        runs["thermowatch_signal_ok"].append(
            (owner, self._signal_labels, [0 if s in bad else 1 for s in self._signals])
        )
        runs["thermowatch_alarm"].append(
            (owner, self._alarm_labels, [1 if a.name in raised else 0 for a in self._alarms])
        )
        for value, family, labels, interval_family, interval_labels in self._shapes:
            if (given := result.values.get(value.name)) is None:
                continue
            if value.classes:
                runs[family].append((owner, labels, [1 if word == given else 0 for word in value.classes]))
            elif value.profile or value.ahead:
                # Two probes may hang at one height, and a series may appear only once.
                by_place = dict(zip(labels, given, strict=False))
                runs[family].append((owner, tuple(by_place), tuple(by_place.values())))
            else:
                runs[family].append((owner, ALONE, (given,)))
            if ends := result.intervals.get(value.name):
                numbers = [end for pair in zip(*ends, strict=True) for end in pair] if value.ahead else ends
                runs[interval_family].append((owner, interval_labels, numbers))
