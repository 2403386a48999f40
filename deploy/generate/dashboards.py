"""The dashboards: an overview, one for each kind, and the service's own health."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from deploy.generate.alerts import DATA_SOURCE_UID, HELD_ALARM, UP
from deploy.generate.panels import DATA_SOURCE, Panel, Words, daily_bars, heat_map, laid_out, lines, stat, states, table
from thermowatch.contract import Chart, Kind, Total, Value
from thermowatch.files.metrics import interval_name, metric_name
from thermowatch.page.units import UNITS, unit_name

_GRAFANA_UNITS = {
    "": "none",
    "celsius": "celsius",
    "joules": "watth",  # after a division, since nobody reads stored energy in joules
    "kg_per_second": "suffix: kg/s",
    "ratio": "percentunit",
    "seconds": "s",
    "watts": "watt",
}
_CLASS_COLOURS = ("blue", "purple", "green", "light-blue", "light-purple", "light-green", "dark-blue", "dark-purple")
# A raw string, since none of Grafana's formats escapes both quotes and backslashes as PromQL needs.
_ASSET = "asset=`${asset:raw}`"
_NONE_IS_GOOD = {0: ("0", "green")}
_MOST_LINES = 20
_ALARM = "thermowatch_alarm"  # a backfill has this, and none of the recorded series
_JOB = 'job="thermowatch"'
# A panel that draws one of these alone draws its interval too. Other values have none, or share their panel.
_WITH_INTERVAL = {
    "capability_ratio",
    "coefficient_watts_per_m2_kelvin",
    "conductance_watts_per_kelvin",
    "fouling_factor_m2_kelvin_per_watt",
    "fouling_resistance_kelvin_per_watt",
    "heat_loss_watts",
    "loss_coefficient_watts_per_kelvin",
    "power_watts",
    "state_of_charge_ratio",
    "usable_energy_joules",
}
_CHOICE_OF_SOURCE = {
    "type": "datasource",
    "name": "source",
    "label": "Data source",
    "query": "prometheus",
    "current": {"text": "Prometheus", "value": DATA_SOURCE_UID},
}


def all_dashboards(kinds: Sequence[Kind]) -> dict[str, dict[str, Any]]:
    return {"overview": _overview(kinds), **{kind.name: _of_kind(kind) for kind in kinds}, "service": _of_service()}


def _dashboard(name: str, rows: Sequence[tuple[int, Sequence[Panel]]], variables: Sequence[Any] = ()) -> dict[str, Any]:
    link = {"type": "dashboards", "title": "thermowatch", "tags": ["thermowatch"], "icon": "", "tooltip": ""}
    return {
        "uid": f"thermowatch-{name}",
        "title": name.replace("_", " ").capitalize(),
        "tags": ["thermowatch"],
        "schemaVersion": 41,
        "editable": False,
        "graphTooltip": 1,
        "refresh": "30s",
        "time": {"from": "now-24h", "to": "now"},
        "links": [link | {"asDropdown": False, "targetBlank": False, "includeVars": False, "keepTime": True}],
        "annotations": {"list": []},
        "templating": {"list": [_CHOICE_OF_SOURCE, *variables]},
        "panels": laid_out(rows),
    }


def _unit(value: Value) -> str:
    name = unit_name(value.name)
    return _GRAFANA_UNITS.get(name, f"suffix: {UNITS[name].si[0].label}")


def _number(metric: str, value: Value, labels: str, by: str = "asset") -> str:
    """Without `instance`, so that an asset that moves to another shard stays one line."""
    return f"max by ({by}) ({metric}{{{labels}}})" + " / 3600" * (unit_name(value.name) == "joules")


def _class(kind: Kind, value: Value, labels: str) -> tuple[str, Words]:
    """One series, whose number says which class holds, and the words for those numbers."""
    numbered = list(enumerate(value.classes, 1))
    terms = (f'{n} * {metric_name(kind.name, value)}{{class="{word}",{labels}}}' for n, word in numbered)
    words = {n: (word.replace("_", " "), colour) for (n, word), colour in zip(numbered, cycle(_CLASS_COLOURS))}
    return f"max by (asset) ({' or '.join(terms)})", words


def _headline(kind: Kind, value: Value) -> Panel:
    if value.classes:
        query, words = _class(kind, value, _ASSET)
        panel = stat(value.title, query, words=words)
    else:
        panel = stat(value.title, _number(metric_name(kind.name, value), value, _ASSET), _unit(value))
    return panel | {"description": value.help}


def _chart(kind: Kind, chart: Chart, values: Sequence[Value]) -> Panel:
    first = values[0]
    if first.classes:
        query, words = _class(kind, first, _ASSET)
        return states(chart.title, {first.title: query}, words)
    if first.profile:
        return heat_map(chart.title, _number(metric_name(kind.name, first), first, _ASSET, "height"), _unit(first))
    queries = {}
    for value in values:
        legend, by = (f"{value.title} in {{{{hours}}}} h", "hours") if value.ahead else (value.title, "asset")
        queries[legend] = _number(metric_name(kind.name, value), value, _ASSET, by)
    if len(values) == 1 and first.name in _WITH_INTERVAL:
        for bound in ("lower", "upper"):
            queries[f"90% {bound}"] = _number(interval_name(kind.name, first), first, f'bound="{bound}",{_ASSET}')
    about = "\n\n".join(f"{value.title}: {value.help}" for value in values)
    return lines(chart.title, queries, _unit(first)) | {"description": about}


def _further_charts(kind: Kind) -> list[Chart]:
    """For the values that the kind's own charts leave out. Numbers of one unit share a chart."""
    drawn = {name for chart in kind.charts for name in chart.values} | {kind.cycles and kind.cycles.merit}
    groups: dict[str, list[Value]] = {}
    for value in kind.values:
        if value.name not in drawn and not value.text:
            is_alone = value.classes or value.profile or value.ahead
            groups.setdefault((not is_alone and unit_name(value.name)) or value.name, []).append(value)
    return [
        Chart(", ".join(value.title for value in group).capitalize(), tuple(value.name for value in group))
        if len(group) > 1
        else Chart(group[0].title, (group[0].name,))
        for group in groups.values()
    ]


def _energy(kind: Kind) -> list[Panel]:
    def gain(total: Total, over: str) -> str:
        return f"sum by (asset) (increase({metric_name(kind.name, total)}{{{_ASSET}}}{over}))"

    # The offset puts a day's bar at that day's start.
    by_day = {total.title: gain(total, "[1d] offset -1d") + " / 3600" for total in kind.totals}
    panels = [daily_bars("Energy by day", by_day, "watth")] if kind.totals else []
    if kind.cycles:
        merit = next(value for value in kind.values if value.name == kind.cycles.merit)
        put_in, taken_out = (gain(total, "[7d]") for total in kind.totals if total.power == kind.cycles.power)
        efficiencies = {
            "Figure of merit of the latest discharge": _number(metric_name(kind.name, merit), merit, _ASSET),
            "Discharged over charged, in 7 days": f"{taken_out} / ({put_in} > 0)",
        }
        panels.append(lines("Efficiency of the cycle", efficiencies, "percentunit"))
    return panels


def _of_kind(kind: Kind) -> dict[str, Any]:
    values = {value.name: value for value in kind.values}
    every_chart = (*kind.charts, *_further_charts(kind))
    charts = [_chart(kind, chart, [values[name] for name in chart.values]) for chart in every_chart]
    strips = [panel for panel in charts if panel["type"] == "state-timeline"]
    plots = [panel for panel in charts if panel not in strips]
    seen = {0: ("blind", "red"), 1: ("seen", "green")}
    now = [
        stat("Asset", f"max(thermowatch_asset_ok{{{_ASSET}}})", words=seen, colour="red"),
        *(_headline(kind, value) for value in kind.values if value.headline and not (value.text or value.profile)),
    ]
    alarms = {"{{alarm}}": f"max by (alarm) ({HELD_ALARM}{{{_ASSET}}} or {_ALARM}{{{_ASSET}}})"}
    signals = {"{{signal}}": f"min by (signal) (thermowatch_signal_ok{{{_ASSET}}})"}
    troubles = [
        states("Alarms", alarms, {0: ("clear", "green"), 1: ("raised", "red")}),
        states("Signals", signals, {0: ("bad", "orange"), 1: ("good", "green")}),
    ]
    asset = {
        "type": "query",
        "name": "asset",
        "label": "Asset",
        "datasource": DATA_SOURCE,
        "query": f'label_values({{__name__=~"thermowatch_{kind.name}_.+"}}, asset)',
        "refresh": 2,
        "sort": 7,
    }
    rows = [(4, now), (10, plots[:1]), *((4, [strip]) for strip in strips)]
    rows += [(8, _energy(kind)), *((8, plots[at : at + 2]) for at in range(1, len(plots), 2))]
    return _dashboard(kind.name, [*rows, (14, troubles)], [asset])


def _is_so(title: str, query: str, yes: str, no: str) -> Panel:
    return stat(title, f"min({query})", words={0: (no, "red"), 1: (yes, "green")}, colour="red")


def _service_now() -> list[Panel]:
    # A shard that is down reports nothing, and must not be outvoted by those that are up.
    return [
        _is_so("Service", UP, "up", "down"),
        _is_so("Broker", f"thermowatch_mqtt_connected or 0 * {UP}", "connected", "not connected"),
    ]


def _overview(kinds: Sequence[Kind]) -> dict[str, Any]:
    while_all_up = f"and on () min({UP}) == 1"
    now = [
        *_service_now(),
        stat("Alarms", f"sum({HELD_ALARM}) {while_all_up}", words=_NONE_IS_GOOD, colour="red"),
        stat("Blind assets", f"sum(1 - thermowatch_asset_ok) {while_all_up}", words=_NONE_IS_GOOD, colour="red"),
        stat("Bad signals", f"sum(1 - thermowatch_signal_ok) {while_all_up}", words=_NONE_IS_GOOD, colour="orange"),
    ]
    lists = [
        table("Raised alarms", f"max by (asset, alarm, severity) ({HELD_ALARM} or {_ALARM}) == 1", "None is known"),
        table("Bad signals", "min by (asset, signal) (thermowatch_signal_ok) == 0", "None is known"),
    ]
    leads = []
    for kind in kinds:
        numbers = [
            value for value in kind.values if value.headline and not (value.classes or value.text or value.profile)
        ]
        for value in numbers[:1]:
            query = f"topk({_MOST_LINES}, {_number(metric_name(kind.name, value), value, '')})"
            title = f"{kind.name.replace('_', ' ').capitalize()}: {value.title.lower()}"
            leads.append(
                lines(title, {"{{asset}}": query}, _unit(value)) | {"description": f"The highest {_MOST_LINES}."}
            )
    return _dashboard("overview", [(4, now), (8, lists), *((8, leads[at : at + 2]) for at in range(0, len(leads), 2))])


def _of_service() -> dict[str, Any]:
    def rate(counter: str, by: str) -> dict[str, str]:
        return {f"{{{{{by}}}}}": f"sum by ({by}) (rate({counter}[$__rate_interval]))"}

    def level(gauge: str) -> dict[str, str]:
        return {"{{instance}}": gauge}

    now = [
        *_service_now(),
        _is_so("Storage", f"thermowatch_storage_ok or 0 * {UP}", "writable", "not writing"),
        stat("Running for", f"min(time() - process_start_time_seconds{{{_JOB}}})", "s"),
    ]
    ready = states("Ready", level(f"thermowatch_ready or {UP} * 0"), {0: ("no", "red"), 1: ("yes", "green")})
    errors = {"{{asset}} {{value}}": f"topk({_MOST_LINES}, thermowatch_model_error)"}
    traffic = [
        lines("Messages", rate("thermowatch_messages_total", "outcome"), "suffix: /s"),
        lines("Results", rate("thermowatch_results_total", "outcome"), "suffix: /s"),
        lines("Results waiting for the broker", level("thermowatch_outbox_results"), "none"),
    ]
    load = [
        lines("Processor", rate(f"process_cpu_seconds_total{{{_JOB}}}", "instance"), "percentunit"),
        lines("Memory", level(f"process_resident_memory_bytes{{{_JOB}}}"), "bytes"),
        lines("Journal", level("thermowatch_journal_bytes"), "bytes"),
    ]
    models = [
        lines("Model error, in each value's unit", errors, "short"),
        lines("Model failures", rate("thermowatch_model_failures_total", "instance"), "suffix: /s"),
        lines("Scrape time", level(f"scrape_duration_seconds{{{_JOB}}}"), "s"),
    ]
    return _dashboard("service", [(4, now), (4, [ready]), (8, traffic), (8, load), (8, models)])
