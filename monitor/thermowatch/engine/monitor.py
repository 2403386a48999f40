"""One asset, from snapshots to results: its model, its alarms and what is saved of them."""

import dataclasses
import logging
from collections.abc import Callable
from typing import Any

from thermowatch.contract import Estimate, Snapshot
from thermowatch.engine.alarms import BAD_SIGNAL, BLIND, MODEL_DRIFT, Alarms
from thermowatch.engine.inputs import Inputs
from thermowatch.engine.plant import Asset
from thermowatch.engine.result import Result, account_for
from thermowatch.engine.timeline import Timeline
from thermowatch.learning.state import State

log = logging.getLogger(__name__)
_ADDRESS_KEYS = ("field", "sum", "source", "max_age")  # of a signal: renaming a field outdates nothing


class Outdated(ValueError):
    """What was learned does not fit the asset as the plant file now describes it."""


class Monitor:
    def __init__(self, asset: Asset, inputs: Inputs, publish: Callable[[Result], None]) -> None:
        self.asset = asset
        self.inputs = inputs
        self.model = asset.kind.model(asset.settings, asset.wiring)
        self.alarms = Alarms(asset.alarms, asset.muted, asset.wiring.period_s)
        self.timeline = Timeline(asset, inputs, self._close)
        self.latest: Result | None = None
        self.model_errors = 0
        self._publish = publish

    def _close(self, time_s: float, elapsed_s: float) -> bool:
        snapshot, bad = self.inputs.snapshot(time_s, elapsed_s)
        silent = bool(bad) and self.inputs.is_silent(time_s)
        if silent:
            heard = self.timeline.newest_s > float("-inf")
            self.alarms.credit(BLIND.name, time_s - self.timeline.newest_s if heard else float("inf"))
        try:
            estimate = self._estimate(snapshot, bad, silent)
            result = self._result(time_s, estimate, bad)
        except Exception as error:  # one asset's bug must not stop the others
            self.model_errors += 1
            if self.model_errors.bit_count() == 1:
                log.exception("the model of %s failed (%d times so far)", self.asset.name, self.model_errors)
            result = self._result(time_s, Estimate(blind=f"the model failed ({type(error).__name__})"), bad)
        self.latest = result
        self._publish(result)
        return not silent or self.alarms.is_coming(BLIND.name)

    def _estimate(self, snapshot: Snapshot, bad: dict[str, str], silent: bool) -> Estimate:
        estimate = self.model.step(snapshot)
        if silent:
            clock = next((trouble for trouble in bad.values() if trouble.startswith("clock")), None)
            return Estimate(blind=f"no data ({clock})" if clock else "no data")
        for (signal, entry), fault in estimate.bad_signals.items():
            for name in self.inputs.names(signal, entry):
                bad.setdefault(name, fault)
        if scores := self.model.scores():
            level, value = max((score.mean_sigmas * score.drifting, name) for name, score in scores.items())
            estimate.observe(MODEL_DRIFT.name, level, value=value)
        return estimate

    def _result(self, time_s: float, estimate: Estimate, bad: dict[str, str]) -> Result:
        values, intervals, unknown = account_for(self.asset.kind, estimate)
        blind = estimate.blind or (next(iter(unknown.values())) if len(unknown) == len(values) else None)
        estimate.observe(BLIND.name, float(bool(blind)), reason=blind)
        if not blind:
            estimate.observe(BAD_SIGNAL.name, len(bad), signals=", ".join(f"{k} ({v})" for k, v in bad.items()))
        self.alarms.update(time_s, estimate.evidence)
        status: Any = "blind" if blind else "degraded" if bad else "ok"
        asset = self.asset
        return Result(
            asset.name, asset.kind.name, time_s, status, values, intervals, unknown, bad, self.alarms.raised()
        )

    def restart_time(self) -> None:
        """Forget the samples and the time, and keep what was learned."""
        self.inputs.clear()
        self.timeline.restore(Timeline(self.asset, self.inputs, self._close).state())
        self.latest = None

    def reset_baseline(self) -> None:
        self.model.reset_baseline()
        self.alarms.forget_baseline()

    def learned(self) -> State:
        """The model's state, with what it depends on."""
        return describe(self.asset) | {"model": self.model.state()}

    def restore_learned(self, learned: State) -> None:
        """Raises Outdated, and changes nothing, if it does not fit this asset."""
        check_fit(self.asset, learned)
        model = self.asset.kind.model(self.asset.settings, self.asset.wiring)
        try:
            model.restore(learned["model"])
        except (LookupError, TypeError, ValueError) as error:
            raise Outdated(f"the model cannot read it ({error!r})") from None
        self.model = model

    def state(self) -> State:
        return {
            "learned": self.learned(),
            "heights_m": list(self.model.heights_m),
            "timeline": self.timeline.state(),
            "inputs": self.inputs.state(),
            "alarms": self.alarms.state(),
            "latest": self.latest and [getattr(self.latest, field.name) for field in dataclasses.fields(Result)],
        }

    def restore(self, state: State) -> None:
        """Raises Outdated after restoring all but the model, so that raised alarms outlive a changed plant file."""
        self.alarms.restore(state["alarms"])
        self.inputs.restore(state["inputs"])
        self.timeline.restore(state["timeline"])
        self.restore_learned(state["learned"])
        if state["latest"] and state["heights_m"] == list(self.model.heights_m):
            self.latest = Result(*state["latest"])


def describe(asset: Asset) -> State:
    """All that an asset's learning depends on."""
    settings = asset.settings.model_dump(mode="json", exclude=set(asset.settings.adjustable), exclude_defaults=True)
    return {
        "kind": asset.kind.name,
        "version": asset.kind.state_version,
        "settings": _without_addresses(settings),
        "units": {f"{b.signal.name}[{b.entry}]": [b.gain, b.offset] for b in asset.bindings},
    }


def check_fit(asset: Asset, then: State) -> None:
    now = describe(asset)
    if then["kind"] != now["kind"]:
        raise Outdated(f"it was learned for a {then['kind']}")
    if then["version"] != now["version"]:
        raise Outdated(f"its format is version {then['version']}, and this release reads {now['version']}")
    old, new = then["settings"], now["settings"]
    changed = [key for key in old | new if old.get(key) != new.get(key)]
    changed += [
        f"the unit or scale of {key}" for key, unit in then["units"].items() if now["units"].get(key, unit) != unit
    ]
    if changed:
        raise Outdated(f"{', '.join(changed)} changed")


def _without_addresses(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_addresses(value) for key, value in node.items() if key not in _ADDRESS_KEYS}
    return [_without_addresses(item) for item in node] if isinstance(node, list) else node
