"""What may be shown of each asset now. Results stop when the broker does, and an old one must not pass for current."""

import dataclasses
import math
import time

from thermowatch.engine.alarms import BLIND
from thermowatch.engine.engine import Engine
from thermowatch.engine.monitor import Monitor
from thermowatch.engine.result import Result
from thermowatch.formats.times import iso_time

_GRACE_S = 1.0


@dataclasses.dataclass(slots=True)
class _Progress:
    """One asset's, as of its latest result. Moments are on the monotonic clock, which nobody can set."""

    given_s: float
    newest_s: float = -math.inf
    heard_s: float = -math.inf
    played_s: float = 0.0  # how much of the feed's time it has had data for
    lead_s: float = 0.0  # the most that any asset had then
    run_from_s: float = -math.inf  # since when it has given results without a pause
    run_played_s: float = 0.0

    def speed(self) -> float:
        """Of its feed against life."""
        return self.run_played_s / max(self.given_s - self.run_from_s, 1e-9) if self.run_played_s else math.inf


class View:
    """One thread adds, and any may read."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._by_feed = engine, engine.plant.clock == "feed"
        self._started_s = time.monotonic()
        self._progress = {name: _Progress(self._started_s) for name in engine.monitors}
        self._lead_s = self._lead_before_s = 0.0  # the second is without the leader's last step, which may be long

    def add(self, result: Result) -> None:
        monitor, own, now_s = self._engine.monitors[result.asset], self._progress[result.asset], time.monotonic()
        timeline, life_s = monitor.timeline, _life_s(monitor)
        if self._by_feed and (step_s := timeline.newest_s - own.newest_s):
            if own.newest_s == -math.inf or now_s - own.given_s > life_s:
                own.run_from_s, own.run_played_s = now_s, 0.0
            elif 0 < step_s <= life_s:
                self._lead_before_s = max(self._lead_before_s, own.played_s)
                own.played_s += step_s
                own.run_played_s += step_s
                self._lead_s = max(self._lead_s, own.played_s)
            own.newest_s, own.lead_s = timeline.newest_s, self._lead_s
        own.given_s, own.heard_s = now_s, timeline.heard_s

    def results(self) -> list[Result]:
        """A result for every asset: its latest, or a blind one if that is too old or there is none."""
        now_s, steady_s = time.time(), time.monotonic()
        return [self._current(monitor, now_s, steady_s) for monitor in self._engine.monitors.values()]

    def result(self, asset: str) -> Result:
        return self._current(self._engine.monitors[asset], time.time(), time.monotonic())

    def _current(self, monitor: Monitor, now_s: float, steady_s: float) -> Result:
        asset, latest, life_s = monitor.asset, monitor.latest, _life_s(monitor)
        if latest is None:
            return _blind(monitor, now_s, "no data yet", now_s - (steady_s - self._started_s) + life_s)
        since_s = steady_s - self._progress[asset.name].given_s
        if self._by_feed:
            time_s = self._feed_time_s(monitor, now_s, since_s)
            is_ahead = latest.time_s > monitor.timeline.closed_s
        else:
            time_s = max(now_s, latest.time_s + since_s)
            is_ahead = latest.time_s > min(monitor.timeline.closed_s, now_s + asset.wiring.period_s + _GRACE_S)
        if is_ahead:
            return _blind(monitor, time_s, "the clock has been set back", latest.time_s + life_s)
        if time_s - latest.time_s > life_s or monitor.inputs.is_silent(time_s - asset.lateness_s - _GRACE_S):
            return _blind(monitor, time_s, "no data", latest.time_s + life_s)
        return dataclasses.replace(latest, alarms=monitor.alarms.raised())

    def _feed_time_s(self, monitor: Monitor, now_s: float, since_s: float) -> float:
        """An asset's own stamps stop when it does, so its time is the furthest that anything else shows."""
        timeline, own = monitor.timeline, self._progress[monitor.asset.name]
        by_wall_s = max(now_s - timeline.heard_s, since_s if own.heard_s == timeline.heard_s else 0.0)
        # Other sources may be in another year, or faster. So only their progress counts, up to this one's own speed.
        by_others_s = min(self._lead_before_s - own.lead_s, own.speed() * (since_s + 1e-9))
        quiet_s = max(by_wall_s, by_others_s, timeline.strays.lasted_s)
        return max(self._engine.sources_time_s(monitor), timeline.newest_s + quiet_s)


def _life_s(monitor: Monitor) -> float:
    """How long a result stands."""
    asset = monitor.asset
    return max(asset.max_age_s, asset.wiring.period_s) + asset.lateness_s + _GRACE_S


def _blind(monitor: Monitor, time_s: float, reason: str, alarm_from_s: float) -> Result:
    asset, latest, alarms = monitor.asset, monitor.latest, monitor.alarms.raised()
    if latest and latest.status == "blind" and any(alarm["name"] == BLIND.name for alarm in alarms):
        return dataclasses.replace(latest, alarms=alarms)
    tracks = [track for track in monitor.inputs.tracks if not track.binding.signal.label]
    if clock := next((track.clock_fault for track in tracks if track.clock_fault), None):
        reason = f"{reason} ({clock})"
    if time_s >= alarm_from_s and BLIND.name not in {*asset.muted, *(alarm["name"] for alarm in alarms)}:
        severity = next(alarm.severity for alarm in asset.alarms if alarm.name == BLIND.name)
        since, message = iso_time(math.floor(alarm_from_s)), BLIND.message.format(reason=reason)
        alarms.append({"name": BLIND.name, "severity": severity, "since": since, "message": message})
    names = [value.name for value in asset.kind.published]
    bad = {track.binding.name: track.clock_fault or ("stale" if latest else "no data") for track in tracks}
    unknown = dict.fromkeys(names, reason)
    return Result(asset.name, asset.kind.name, time_s, "blind", dict.fromkeys(names), {}, unknown, bad, alarms)
