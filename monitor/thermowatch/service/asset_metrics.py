"""The assets' part of /metrics, made at each scrape from their current results.

A thousand tanks have some 70,000 series. prometheus-client would take a second to escape and sort their labels
every time, so the labels, which the plant file fixes, are written once, and a scrape only adds the numbers.
"""

from collections.abc import Iterable, Sequence

from thermowatch.contract import Value
from thermowatch.engine.monitor import Monitor
from thermowatch.engine.result import Result

_COMMON_HELP = {
    "thermowatch_asset_ok": "1 unless the asset is blind.",
    "thermowatch_signal_ok": "1 while the field gives good, fresh values.",
    "thermowatch_alarm": "1 while the alarm is raised.",
}


def metric_name(kind: str, value: Value) -> str:
    return f"thermowatch_{kind}_{value.name}"


def interval_name(kind: str, value: Value) -> str:
    """The unit stays last, where Prometheus expects it."""
    return f"thermowatch_{kind}_interval_{value.name}"


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n")


def _labels(**labels: str) -> str:
    pairs = (name.rstrip("_") + '="' + _escaped(text).replace('"', '\\"') + '"' for name, text in labels.items())
    return "{" + ",".join(pairs) + "} "


class AssetMetrics:
    def __init__(self, monitors: Iterable[Monitor]) -> None:
        self._help = dict(_COMMON_HELP)
        self._series = []
        for monitor in monitors:
            kind = monitor.asset.kind
            self._series.append(_AssetSeries(monitor))
            for value in kind.values:
                self._help[metric_name(kind.name, value)] = value.help
                self._help[interval_name(kind.name, value)] = f"The ends of the 90% interval of {value.name}."

    def render(self, results: Sequence[Result]) -> bytes:
        families: dict[str, list[str]] = {name: [] for name in self._help}
        for series, result in zip(self._series, results, strict=True):
            series.add_to(families, result)
        return "".join(
            f"# HELP {name} {_escaped(self._help[name])}\n# TYPE {name} gauge\n{name}" + f"\n{name}".join(lines) + "\n"
            for name, lines in families.items()
            if lines
        ).encode()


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


class _AssetSeries:
    def __init__(self, monitor: Monitor) -> None:
        asset, name = monitor.asset, monitor.asset.name
        self._plain = _labels(asset=name)
        self._bounds = _labels(asset=name, bound="lower"), _labels(asset=name, bound="upper")
        signals = {binding.name: _labels(asset=name, signal=binding.name) for binding in asset.bindings}
        alarms = {a.name: _labels(asset=name, alarm=a.name, severity=a.severity) for a in asset.alarms}
        self._signals = _Flags("thermowatch_signal_ok", signals, digits="10")
        self._alarms = _Flags("thermowatch_alarm", alarms)
        self._heights = [_labels(asset=name, height=f"{height_m:g}") for height_m in monitor.model.heights_m]
        self._ahead = [  # the labels of each horizon, and of its interval's ends
            [_labels(asset=name, **bound, hours=f"{hours:g}") for bound in ({}, {"bound": "lower"}, {"bound": "upper"})]
            for hours in monitor.model.hours_ahead
        ]
        self._values = [(value, metric_name(asset.kind.name, value)) for value in asset.kind.values if not value.text]
        self._classes = {
            family: _Flags(family, {word: _labels(asset=name, class_=word) for word in value.classes})
            for value, family in self._values
            if value.classes
        }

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
                rows = zip(self._ahead, given, *result.intervals[value.name], strict=False)
                for (plain, lower, upper), number, low, high in rows:
                    families[family].append(f"{plain}{number:.6g}")
                    families[interval_name(result.kind, value)] += [f"{lower}{low:.6g}", f"{upper}{high:.6g}"]
                continue
            elif value.profile:
                # Two probes may hang at one height, and a series may appear only once.
                by_height = dict(zip(self._heights, given, strict=False))
                families[family] += [f"{labels}{number:.6g}" for labels, number in by_height.items()]
            else:
                families[family].append(f"{self._plain}{given}")
            if interval := result.intervals.get(value.name):
                ends = zip(self._bounds, interval, strict=True)
                families[interval_name(result.kind, value)] += [f"{labels}{end}" for labels, end in ends]
