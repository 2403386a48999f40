"""Grafana's panels, and their places on its grid."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

DATA_SOURCE = {"type": "prometheus", "uid": "${source}"}  # a variable, so that any Grafana can import them
Panel = dict[str, Any]
Words = Mapping[int, tuple[str, str]]  # for each number, its text and colour
_GRID_WIDTH = 24


def _panel(kind: str, title: str, queries: Mapping[str, str], field: Panel, options: Panel, **how: Any) -> Panel:
    """`queries` are by legend."""
    targets = [
        {"refId": letter, "expr": query, "legendFormat": legend, **how}
        for letter, (legend, query) in zip(ascii_uppercase, queries.items(), strict=False)
    ]
    return {
        "type": kind,
        "title": title,
        "datasource": DATA_SOURCE,
        "targets": targets,
        "fieldConfig": {"defaults": field, "overrides": []},
        "options": options,
    }


def _fixed(colour: str) -> Panel:
    return {"color": {"mode": "fixed", "fixedColor": colour}}


def _mapped(words: Words) -> list[Panel]:
    options = {str(number): {"text": text, "color": colour} for number, (text, colour) in words.items()}
    return [{"type": "value", "options": options}] if words else []


def stat(title: str, query: str, unit: str = "none", words: Words | None = None, colour: str = "text") -> Panel:
    """An instant query, since the last point of a range may be hours old."""
    field = {"unit": unit, "noValue": "unknown", "mappings": _mapped(words or {}), **_fixed(colour)}
    options = {
        "reduceOptions": {"calcs": ["last"]},
        "colorMode": "value",
        "graphMode": "none",
        "justifyMode": "auto",
        "orientation": "auto",
        "percentChangeColorMode": "standard",
        "showPercentChange": False,
        "textMode": "value",
        "wideLayout": True,
    }
    return _panel("stat", title, {title: query}, field, options, instant=True, range=False)


def lines(title: str, queries: Mapping[str, str], unit: str) -> Panel:
    field = {"unit": unit, "color": {"mode": "palette-classic"}, "custom": {"lineWidth": 2, "spanNulls": False}}
    options = {
        "legend": {"showLegend": True, "displayMode": "list", "placement": "bottom", "calcs": []},
        "tooltip": {"mode": "multi", "sort": "none"},
    }
    return _panel("timeseries", title, queries, field, options)


def daily_bars(title: str, queries: Mapping[str, str], unit: str) -> Panel:
    """Grafana starts its steps at the dashboard's midnight. It shows 30 days, unless the range has fixed ends."""
    panel = lines(title, queries, unit)
    panel["fieldConfig"]["defaults"]["custom"] = {"drawStyle": "bars", "barAlignment": 1, "fillOpacity": 35}
    return panel | {"interval": "1d", "timeFrom": "30d"}


def states(title: str, queries: Mapping[str, str], words: Words) -> Panel:
    field = {"mappings": _mapped(words), "custom": {"fillOpacity": 80, "spanNulls": False}, **_fixed("gray")}
    options = {"mergeValues": True, "showValue": "auto", "legend": {"showLegend": False}}
    return _panel("state-timeline", title, queries, field, options)


def heat_map(title: str, query: str, unit: str) -> Panel:
    """A row for each series. Grafana sorts the rows as numbers only if each legend is a bare number."""
    options = {
        "calculate": False,
        "cellGap": 0,
        "cellValues": {"unit": unit, "decimals": 1},
        "color": {"mode": "scheme", "scheme": "RdYlBu", "steps": 64, "reverse": False},
        "filterValues": {"le": -1000},  # by default it hides all that is not over zero
        "legend": {"show": True},
        "rowsFrame": {"layout": "unknown"},
        "tooltip": {"mode": "single"},
        "yAxis": {"axisPlacement": "left", "axisLabel": "height, m"},
    }
    return _panel("heatmap", title, {"{{height}}": query}, {}, options) | {"maxDataPoints": 400}


def table(title: str, query: str, when_empty: str) -> Panel:
    """The labels of each series that the query gives."""
    hidden = dict.fromkeys(("Time", "Value", "__name__"), True)
    panel = _panel("table", title, {"": query}, {"noValue": when_empty}, {}, instant=True, range=False, format="table")
    return panel | {"transformations": [{"id": "organize", "options": {"excludeByName": hidden}}]}


def laid_out(rows: Sequence[tuple[int, Sequence[Panel]]]) -> list[Panel]:
    """Each row is its height and its panels, which share the width."""
    placed: list[Panel] = []
    top = 0
    for height, panels in rows:
        for at, panel in enumerate(panels):
            left, right = (_GRID_WIDTH * edge // len(panels) for edge in (at, at + 1))
            placed.append(
                {"id": len(placed) + 1, **panel, "gridPos": {"x": left, "y": top, "w": right - left, "h": height}}
            )
        top += height if panels else 0
    return placed
