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


def current_results(engine: Engine, started_s: float) -> list[Result]:
    """A result for every asset: its latest, or a blind one if that is too old or there is none."""
    now_s, results = time.time(), []
    for monitor in engine.monitors.values():
        asset, latest = monitor.asset, monitor.latest
        wait_s = asset.lateness_s + _GRACE_S
        life_s = max(asset.max_age_s, asset.wiring.period_s) + wait_s
        if latest is None:
            results.append(_blind(monitor, now_s, "no data yet", started_s + life_s))
            continue
        # While a feed is quiet, its clock is taken to run at the wall's pace.
        feed_s = max(engine.sources_time_s(monitor), monitor.timeline.newest_s + now_s - monitor.timeline.heard_s)
        time_s = feed_s if engine.plant.clock == "feed" else now_s
        if time_s - latest.time_s > life_s or monitor.inputs.is_silent(time_s - wait_s):
            results.append(_blind(monitor, time_s, "no data", latest.time_s + life_s))
        else:
            results.append(dataclasses.replace(latest, alarms=monitor.alarms.raised()))
    return results


def _blind(monitor: Monitor, time_s: float, reason: str, alarm_from_s: float) -> Result:
    asset, latest, alarms = monitor.asset, monitor.latest, monitor.alarms.raised()
    if latest and latest.status == "blind" and any(alarm["name"] == BLIND.name for alarm in alarms):
        return dataclasses.replace(latest, alarms=alarms)
    if time_s >= alarm_from_s and BLIND.name not in {*asset.muted, *(alarm["name"] for alarm in alarms)}:
        severity = next(alarm.severity for alarm in asset.alarms if alarm.name == BLIND.name)
        since, message = iso_time(math.floor(alarm_from_s)), BLIND.message.format(reason=reason)
        alarms.append({"name": BLIND.name, "severity": severity, "since": since, "message": message})
    names = [value.name for value in asset.kind.values]
    bad = {binding.name: "stale" if latest else "no data" for binding in asset.bindings if not binding.signal.label}
    unknown = dict.fromkeys(names, reason)
    return Result(asset.name, asset.kind.name, time_s, "blind", dict.fromkeys(names), {}, unknown, bad, alarms)
