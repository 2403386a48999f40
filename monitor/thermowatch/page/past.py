"""The service's history, as the live page asks for it. A query is anyone's text, so all in it is bounded."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import parse_qs

import numpy as np

from thermowatch.engine.engine import Engine
from thermowatch.engine.result import Result
from thermowatch.history.frame import Frame
from thermowatch.history.layout import Layout, layout_of
from thermowatch.history.reader import History, Overview, Span, stored_history
from thermowatch.history.summary import as_summary
from thermowatch.page.document import as_json
from thermowatch.page.ledgers import ledger, logged
from thermowatch.page.tables import of_overview

ROWS = 1200  # about one for each pixel of a chart
MAX_ASSETS = 200
MAX_LISTED = 100  # alarms, and cycles
MAX_SPAN_S = 30 * 366 * 86_400.0
MAX_FILTER_LENGTH = 200
_LAST_TIME_S = 1e11
_MAX_QUERY_LENGTH = 8192


class BadQuery(ValueError):
    pass


class Query:
    def __init__(self, text: str, asset_count: int) -> None:
        if len(text) > _MAX_QUERY_LENGTH:
            raise BadQuery("the query is too long")
        self._fields, self._asset_count = parse_qs(text), asset_count

    def places(self, key: str = "asset") -> list[int]:
        """The page knows an asset by its place in the plant file."""
        given = (int(place) for place in self._fields.get(key, ()) if re.fullmatch("[0-9]{1,9}", place))
        return [at for at in dict.fromkeys(given) if at < self._asset_count][:MAX_ASSETS]

    def time_s(self, key: str) -> float:
        text = self._fields.get(key, [""])[0]
        if not re.fullmatch(r"-?[0-9]{1,12}(\.[0-9]{1,20})?", text) or not -MAX_SPAN_S < float(text) < _LAST_TIME_S:
            raise BadQuery(f"`{key}` must be a time in seconds since 1970")
        return float(text)

    def span(self) -> Span:
        span = Span(self.time_s("from"), self.time_s("to"))
        if not 0 < span.to_s - span.from_s <= MAX_SPAN_S:
            raise BadQuery("`to` must be after `from`, by 30 years at most")
        return span

    def terms(self) -> list[str]:
        return _words(self._fields.get("filter", [""])[0][:MAX_FILTER_LENGTH]).split()


class Past:
    def __init__(self, engine: Engine) -> None:
        self._plant, self._monitors = engine.plant, engine.monitors
        self._names = list(engine.plant.assets)
        self.layouts: Mapping[str, Layout] = {name: layout_of(monitor) for name, monitor in engine.monitors.items()}

    def reading(self, path: str, query: Query) -> Callable[[], bytes] | None:
        """The slow part of the answer; None if there is no such thing. Raises BadQuery at once."""
        places = query.places()
        match path:
            case "/extent.json":
                return self._reading(self._extent)
            case "/history.json" if places:
                return self._reading(self._table, self._names[places[0]], query.span())
            case "/ledger.json" if places:
                return self._reading(ledger, self._names[places[0]], query.span(), MAX_LISTED)
            case "/moment.json" if places:
                return self._reading(self._moments, places, query.time_s("at"))
            case "/log.json":
                return self._reading(self._log, places or range(len(self._names)), query.span(), query.terms())
        return None

    def _reading(self, answer: Callable[..., Any], *arguments: Any) -> Callable[[], bytes]:
        def read() -> bytes:
            with stored_history(self._plant) as history:
                return as_json(answer(history, *arguments))

        return read

    def _extent(self, history: History) -> dict[str, Any]:
        return {"first": min((span.from_s for span in map(history.extent, self._names) if span), default=None)}

    def _table(self, history: History, asset: str, span: Span) -> dict[str, Any]:
        layout, latest = self.layouts[asset], self._monitors[asset].latest
        unwritten, overview = _unwritten(history, latest), history.overview(asset, layout, span, ROWS)
        if latest and unwritten and span.from_s <= latest.time_s < span.to_s:
            overview = _with_latest(overview, latest)
        return of_overview(overview) | {"span": list(span), "unwritten": unwritten and list(unwritten)}

    def _moments(self, history: History, places: list[int], time_s: float) -> dict[str, Any]:
        return {str(at): self._moment(history, self._names[at], time_s) for at in places}

    def _moment(self, history: History, asset: str, time_s: float) -> dict[str, Any]:
        layout, latest = self.layouts[asset], self._monitors[asset].latest
        life_s = max(layout.period_s, self._plant.assets[asset].max_age_s) + self._plant.assets[asset].lateness_s
        stands = latest and 0 <= time_s - latest.time_s < life_s
        unwritten = _unwritten(history, latest)
        if found := (latest, layout) if latest and stands else history.result_at(asset, time_s):
            result, layout = found
            return {"result": result.as_dict(), "heights": layout.heights_m, "hours": layout.hours_ahead}
        if unwritten and unwritten.from_s <= time_s < unwritten.to_s:
            return {"time": time_s, "absent": "not stored yet", "isPending": True}
        whole, detail = history.extent(asset), history.extent(asset, of_results=True)
        if whole and whole.from_s <= time_s < (detail.from_s if detail else whole.to_s):
            return {"time": time_s, "absent": "only a summary is kept of this time"}
        return {"time": time_s}

    def _log(self, history: History, places: list[int], span: Span, terms: list[str]) -> dict[str, Any]:
        """The latest alarms whose asset, kind, name and severity have all the terms."""
        assets, at_of = self._plant.assets, {self._names[at]: at for at in places}
        matching = [
            each
            for asset in at_of
            for each in history.firings(asset, span)
            if all(term in _words(f"{asset} {assets[asset].kind.name} {each.alarm} {each.severity}") for term in terms)
        ]
        latest = sorted(matching, key=lambda each: -each.last_raised_s)[:MAX_LISTED]
        alarms = [alarm for each in latest for alarm in history.latest_alarms(each.asset, each.alarm, span, MAX_LISTED)]
        alarms.sort(key=lambda alarm: -alarm.raised_s)
        return {
            "alarms": [logged(alarm, at_of[alarm.asset]) for alarm in alarms[:MAX_LISTED]],
            "count": sum(each.times for each in matching),
            "places": sorted({at_of[each.asset] for each in matching}),
        }


def _unwritten(history: History, latest: Result | None) -> Span | None:
    """The results that the service still holds. Ask before reading, or a write in between would show as a gap."""
    if latest is None:
        return None
    stored = history.extent(latest.asset)
    from_s = stored.to_s if stored else -MAX_SPAN_S
    return Span(from_s, latest.time_s) if from_s <= latest.time_s + 1e-3 else None


def _with_latest(overview: Overview, latest: Result) -> Overview:
    (layout, times_s, numbers, _), steps_s = overview
    if latest.time_s < (times_s[-1] + steps_s[-1] - 1e-3 if len(times_s) else -math.inf):
        return overview
    last = as_summary(Frame(layout, np.array([latest.time_s]), np.array([layout.row(latest)], float).T))
    frame = Frame(layout, np.append(times_s, latest.time_s), np.hstack([numbers, last.numbers]))
    return Overview(frame, np.append(steps_s, layout.period_s))


def _words(text: str) -> str:
    return text.replace("_", " ").lower()
