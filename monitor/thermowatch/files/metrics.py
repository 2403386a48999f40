"""Results as Prometheus series: the assets' part of /metrics, and of an OpenMetrics file.

A thousand tanks have some 70,000 series. prometheus-client would take a second to escape and sort their labels
every time, so the labels, which the plant file fixes, are written once, and a scrape only adds the numbers.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from thermowatch.contract import Total, Value
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import Asset, Plant
from thermowatch.engine.result import Result, rounded
from thermowatch.history.layout import Layout, layout_of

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


def _labels(**labels: str) -> str:
    pairs = (name.rstrip("_") + '="' + _escaped(text).replace('"', '\\"') + '"' for name, text in labels.items())
    return "{" + ",".join(pairs) + "} "


class Families:
    def __init__(self, plant: Plant) -> None:
        self._help = dict(_COMMON_HELP)
        for kind in {asset.kind.name: asset.kind for asset in plant.assets.values()}.values():
            for value in kind.published:
                self._help[metric_name(kind.name, value)] = value.help
                self._help[interval_name(kind.name, value)] = f"The ends of the 90% interval of {value.name}."

    def head(self, family: str, *, openmetrics: bool = False) -> str:
        text, sort = _escaped(self._help.get(family, "An earlier value.")), "counter" if _is_total(family) else "gauge"
        if openmetrics:
            family, text = family.removesuffix("_total"), text.replace('"', '\\"')
        return f"# HELP {family} {text}\n# TYPE {family} {sort}\n"


def _is_total(name: str) -> bool:
    return name.endswith("_total")


class AssetMetrics:
    def __init__(self, engine: Engine) -> None:
        self._families, self._monitors = Families(engine.plant), list(engine.monitors.values())
        self._series = [AssetSeries(monitor.asset, layout_of(monitor)) for monitor in self._monitors]

    def render(self, results: Sequence[Result]) -> bytes:
        families: defaultdict[str, list[str]] = defaultdict(list)
        for monitor, series, result in zip(self._monitors, self._series, results, strict=True):
            series.add_to(families, result)
            if result.status == "blind":  # a counter stays, for what it has counted is still so
                series.add_totals_to(families, monitor.energy.totals_j)
        heads = {name: self._families.head(name) for name, lines in families.items() if lines}
        return "".join(head + name + f"\n{name}".join(families[name]) + "\n" for name, head in heads.items()).encode()


class _Flags:
    """Series that are 0 or 1. They seldom change, so their last text is kept."""

    def __init__(self, family: str, labels: dict[str, str], digits: str = "01") -> None:
        self._family, self._labels, self._digits = family, labels, digits
        self._last: tuple[tuple[str, ...] | None, str] = None, ""

    def add_to(self, families: dict[str, list[str]], *marked: str) -> None:
        then, text = self._last
        if marked != then:
            lines = (labels + self._digits[key in marked] for key, labels in self._labels.items())
            text = f"\n{self._family}".join(lines)
            self._last = marked, text
        families[self._family].append(text)


class AssetSeries:
    """It adds its lines to each family's, without the family's name."""

    def __init__(self, asset: Asset, layout: Layout) -> None:
        name = asset.name
        self._plain = _labels(asset=name)
        self._bounds = _labels(asset=name, bound="lower"), _labels(asset=name, bound="upper")
        signals = {binding.name: _labels(asset=name, signal=binding.name) for binding in asset.bindings}
        alarms = {a.name: _labels(asset=name, alarm=a.name, severity=a.severity) for a in asset.alarms}
        self._signals = _Flags("thermowatch_signal_ok", signals, digits="10")
        self._alarms = _Flags("thermowatch_alarm", alarms)
        self._heights = [_labels(asset=name, height=f"{height_m:g}") for height_m in layout.heights_m]
        self._ahead = [  # the labels of each horizon, and of its interval's ends
            [_labels(asset=name, **bound, hours=f"{hours:g}") for bound in ({}, {"bound": "lower"}, {"bound": "upper"})]
            for hours in layout.hours_ahead
        ]
        self._values = [(value, metric_name(layout.kind, value)) for value in layout.values if not value.text]
        self._classes = {
            family: _Flags(family, {word: _labels(asset=name, class_=word) for word in value.classes})
            for value, family in self._values
            if value.classes
        }

    def add_totals_to(self, families: dict[str, list[str]], totals_j: Mapping[str, float]) -> None:
        for value, family in self._values:
            if (total_j := totals_j.get(value.name)) is not None:
                families[family].append(f"{self._plain}{rounded(total_j)}")

    def add_to(self, families: dict[str, list[str]], result: Result) -> None:
        families["thermowatch_asset_ok"].append(self._plain + "01"[result.status != "blind"])
        self._signals.add_to(families, *result.bad_signals)
        self._alarms.add_to(families, *(alarm["name"] for alarm in result.alarms))
        for value, family in self._values:
            given = result.values.get(value.name)
            if given is None:
                continue
            if value.classes:
                self._classes[family].add_to(families, given)
            elif value.ahead:
                families[family] += [f"{each[0]}{number}" for each, number in zip(self._ahead, given, strict=False)]
                lows, highs = result.intervals.get(value.name, ((), ()))  # a result drops one that is not finite
                for (_, lower, upper), low, high in zip(self._ahead, lows, highs, strict=False):
                    families[interval_name(result.kind, value)] += [f"{lower}{low}", f"{upper}{high}"]
                continue
            elif value.profile:
                # Two probes may hang at one height, and a series may appear only once.
                by_height = dict(zip(self._heights, given, strict=False))
                families[family] += [f"{labels}{number}" for labels, number in by_height.items()]
            else:
                families[family].append(f"{self._plain}{given}")
            if interval := result.intervals.get(value.name):
                ends = zip(self._bounds, interval, strict=True)
                families[interval_name(result.kind, value)] += [f"{labels}{end}" for labels, end in ends]
