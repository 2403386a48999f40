"""Alarms: delay, hysteresis, and no change without evidence."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from thermowatch.contract import Alarm, Kind
from thermowatch.engine.schema import AlarmTuning, PlantError, suggest
from thermowatch.formats.times import iso_time
from thermowatch.learning.state import State

BLIND = Alarm(
    "blind",
    "critical",
    "Nothing is known of this asset: {reason}.",
    level="1 while the asset is blind; the delay is its `max_age`",
    advice="Check the gateway, its clock and the broker. `thermowatch check` shows what arrives.",
    raise_at=0.5,
    clear_at=0.4,
    delay_s=0.0,
)
BAD_SIGNAL = Alarm(
    "bad_signal",
    "warning",
    "Signals cannot be trusted: {signals}.",
    level="number of bad signals",
    advice="Check the named sensors and their wiring.",
    raise_at=0.5,
    clear_at=0.4,
    delay_s=900.0,
    clear_delay_s=900.0,
)
MODEL_DRIFT = Alarm(
    "model_drift",
    "info",
    "The model of {value} misses by {level:.1f} times the error that it claims.",
    level="running error over the claimed error, once a Page-Hinkley test has seen it rise",
    advice="Find what changed in the plant or its sensors. If the change is meant, run `thermowatch train` followed by "
    "an export or a recording of the time since.",
    raise_at=3.0,
    clear_at=1.5,
    delay_s=3600.0,
)
BASELINE_LOST = Alarm(
    "baseline_lost",
    "info",
    "The baseline was started anew, as {cause}. Health is judged against the asset as it has been since.",
    level="1 once an edit of the plant file has cost a baseline that was in use",
    advice="Undo the edit to get the old baseline back, or run `thermowatch baseline reset` when the asset is clean.",
    raise_at=0.5,
    clear_at=0.4,
    delay_s=0.0,
    against_baseline=True,
)
COMMON_ALARMS = (BLIND, BAD_SIGNAL, MODEL_DRIFT, BASELINE_LOST)


def tuned_alarms(kind: Kind, tunings: Mapping[str, AlarmTuning], max_age_s: float, place: str) -> tuple[Alarm, ...]:
    alarms = {alarm.name: alarm for alarm in (*COMMON_ALARMS, *kind.alarms)}
    alarms[BLIND.name] = dataclasses.replace(BLIND, delay_s=max_age_s)
    for name, tuning in tunings.items():
        if name not in alarms:
            raise PlantError(f"{place}.{name}", f"unknown alarm; {suggest(name, alarms)}")
        alarm = alarms[name]
        gap = alarm.raise_at - alarm.clear_at
        raise_at = alarm.raise_at if tuning.raise_at is None else tuning.raise_at
        clear_at = raise_at - gap if tuning.clear_at is None else tuning.clear_at
        if (raise_at - clear_at) * gap <= 0:
            raise PlantError(f"{place}.{name}.clear_at", f"must be {'under' if gap > 0 else 'over'} {raise_at:g}")
        alarms[name] = dataclasses.replace(
            alarm,
            severity=tuning.severity or alarm.severity,
            raise_at=raise_at,
            clear_at=clear_at,
            delay_s=alarm.delay_s if tuning.delay is None else tuning.delay,
            clear_delay_s=alarm.clear_delay_s if tuning.clear_delay is None else tuning.clear_delay,
        )
    return tuple(alarms.values())


class Alarms:
    """The alarms of one asset, less the muted ones."""

    def __init__(self, alarms: tuple[Alarm, ...], muted: frozenset[str], period_s: float) -> None:
        self._alarms = {alarm.name: alarm for alarm in alarms if alarm.name not in muted}
        self._period_s = period_s
        self._raised: dict[str, dict[str, str]] = {}
        self._turning_s: dict[str, float] = {}  # how long the evidence has spoken for a change
        self._worst: dict[str, float] = {}  # the worst level of each raised alarm

    def update(self, time_s: float, evidence: Mapping[str, tuple[float, dict[str, Any]]]) -> None:
        for name, (level, facts) in evidence.items():
            if name not in self._alarms:
                continue
            alarm = self._alarms[name]
            worse = 1 if alarm.raise_at > alarm.clear_at else -1
            bad, raised = worse * (level - alarm.raise_at) >= 0, name in self._raised
            if not (bad or raised or name in self._turning_s) or level != level:
                continue
            turning = worse * (level - alarm.clear_at) <= 0 if raised else bad
            # Before anything changes, since a model's facts may not fit it.
            message = alarm.message.format(level=level, limit=alarm.raise_at, **facts) if bad else ""
            if not turning:
                self._turning_s.pop(name, None)
            else:
                self._turning_s[name] = lasted_s = self._turning_s.get(name, -self._period_s) + self._period_s
                if lasted_s < (alarm.clear_delay_s if raised else alarm.delay_s):
                    continue
                del self._turning_s[name]
                if raised:
                    del self._raised[name]
                else:
                    self._worst[name] = level
                    self._raised[name] = {"name": name, "severity": alarm.severity, "since": iso_time(time_s)}
            if bad:
                self._raised[name] = self._raised[name] | {"message": message}
                self._worst[name] = worse * max(worse * level, worse * self._worst.get(name, level))

    def credit(self, name: str, lasted_s: float) -> None:
        """Count time that passed before the evidence could be given."""
        if name in self._alarms and name not in self._raised:
            self._turning_s[name] = max(self._turning_s.get(name, 0.0), lasted_s - self._period_s)

    def may_wait(self, name: str, lasted_s: float) -> bool:
        """Whether it may still be to come, after evidence that has lasted this long."""
        return name in self._alarms and lasted_s < self._alarms[name].delay_s + 1e-3

    def is_coming(self, name: str) -> bool:
        return name in self._turning_s and name not in self._raised

    def raised(self) -> list[dict[str, str]]:
        return list(self._raised.values())

    def worst_levels(self) -> dict[str, float]:
        return {name: float(self._worst[name]) for name in self._raised if name in self._worst}

    def forget_baseline(self) -> None:
        for name, alarm in self._alarms.items():
            if alarm.against_baseline:
                self._raised.pop(name, None)
                self._turning_s.pop(name, None)

    def state(self) -> State:
        return {"raised": self._raised, "turning_s": self._turning_s, "worst": self.worst_levels()}

    def restore(self, state: State) -> None:
        self._worst = state.get("worst", {})
        self._turning_s = {name: time_s for name, time_s in state["turning_s"].items() if name in self._alarms}
        self._raised = {
            name: alarm | {"severity": self._alarms[name].severity}
            for name, alarm in state["raised"].items()
            if name in self._alarms
        }
