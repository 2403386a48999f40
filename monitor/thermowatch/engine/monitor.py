"""One asset, from snapshots to results: its model, its alarms and what is saved of them."""

import logging
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from thermowatch.contract import Estimate, Snapshot
from thermowatch.engine.alarms import BAD_SIGNAL, BASELINE_LOST, BLIND, MODEL_DRIFT, Alarms
from thermowatch.engine.cycles import CycleFinder
from thermowatch.engine.energy import Energy
from thermowatch.engine.inputs import Inputs
from thermowatch.engine.learned import Restored, describe, restore_model
from thermowatch.engine.plant import Asset
from thermowatch.engine.result import Result, account_for
from thermowatch.engine.timeline import Timeline
from thermowatch.learning.state import State

log = logging.getLogger(__name__)
_SAVED_OF_RESULT = ("asset", "kind", "time_s", "status", "values", "intervals", "unknown", "bad_signals", "alarms")


class Observed(NamedTuple):
    """All that a result is made from, but for the asset's own past."""

    snapshot: Snapshot
    bad: dict[str, str]  # why each bad field is bad
    silent_s: float | None  # for how long nothing has been heard, if no value holds any more


class Monitor:
    def __init__(self, asset: Asset, inputs: Inputs, publish: Callable[[Result], None]) -> None:
        self.asset = asset
        self.inputs = inputs
        self.model = asset.kind.model(asset.settings, asset.wiring)
        self.alarms = Alarms(asset.alarms, asset.muted, asset.wiring.period_s)
        self.energy = Energy(asset.kind.totals, asset.wiring.period_s)
        self._cycles = asset.kind.cycles and CycleFinder(asset.kind.cycles, asset.wiring.period_s)
        self.timeline = Timeline(asset, inputs, self._close)
        self.latest: Result | None = None
        self.model_errors = 0
        self.baseline_lost = ""  # the edit that cost a baseline that was in use
        self.inherited_s: float | None = None  # when the state that it took over from `renamed_from` was saved
        self.hand_over: Callable[[Observed], bool] | None = None  # takes the place of `judge`, where others do that
        self._publish = publish

    def _close(self, time_s: float, elapsed_s: float) -> bool:
        snapshot, bad = self.inputs.snapshot(time_s, elapsed_s)
        is_silent = bad and self.inputs.is_silent(time_s)
        observed = Observed(snapshot, bad, time_s - self.timeline.newest_s if is_silent else None)
        if self.hand_over:
            return self.hand_over(observed)
        result, goes_on = self.judge(observed)
        self._publish(result)
        return goes_on

    def surely_goes_on(self, observed: Observed) -> bool | None:
        """What `judge` will say of that, or None if it depends on the alarms."""
        if observed.silent_s is None:
            return True
        return None if self.alarms.may_wait(BLIND.name, observed.silent_s) else False

    def judge(self, observed: Observed) -> tuple[Result, bool]:
        """The result, and whether another must follow even if no data comes."""
        return self.conclude(observed, self.estimate(observed))

    def estimate(self, observed: Observed) -> Estimate:
        try:
            return self._estimate(observed.snapshot, observed.bad, observed.silent_s is not None)
        except Exception as error:
            return self._failure(error)

    def conclude(self, observed: Observed, estimate: Estimate) -> tuple[Result, bool]:
        snapshot, bad, silent_s = observed
        if silent_s is not None:
            self.alarms.credit(BLIND.name, silent_s)
        try:
            self.latest = self._result(snapshot.time_s, estimate, bad)
        except Exception as error:
            self.latest = self._result(snapshot.time_s, self._failure(error), bad)
        return self.latest, silent_s is None or self.alarms.is_coming(BLIND.name)

    def _failure(self, error: Exception) -> Estimate:
        """One asset's bug must not stop the others."""
        self.model_errors += 1
        if self.model_errors.bit_count() == 1:
            log.error("the model of %s failed (%d times so far)", self.asset.name, self.model_errors, exc_info=error)
        return Estimate(blind=f"the model failed ({type(error).__name__})")

    def _estimate(self, snapshot: Snapshot, bad: dict[str, str], silent: bool) -> Estimate:
        estimate = self.model.step(snapshot)
        if silent:
            clock = next((trouble for trouble in bad.values() if trouble.startswith("clock")), None)
            return Estimate(blind=f"no data ({clock})" if clock else "no data")
        for (signal, entry), fault in estimate.bad_signals.items():
            for name in self.inputs.names(signal, entry):
                bad.setdefault(name, fault)
        if scores := self.model.scores():
            level, value = max([(score.mean_sigmas * score.drifting, name) for name, score in scores.items()])
            estimate.observe(MODEL_DRIFT.name, level, value=value)
        estimate.observe(BASELINE_LOST.name, float(bool(self.baseline_lost)), cause=self.baseline_lost)
        if self.baseline_lost and not self.model.has_baseline:
            for name in estimate.unknown.keys() & {name for part in self.asset.kind.parts for name in part.judges}:
                estimate.unknown[name] += f"; the last baseline was set aside, as {self.baseline_lost}"
        return estimate

    def _result(self, time_s: float, estimate: Estimate, bad: dict[str, str]) -> Result:
        values, intervals, unknown = account_for(self.asset.kind, estimate)
        blind = estimate.blind or (next(iter(unknown.values())) if len(unknown) == len(values) else None)
        estimate.observe(BLIND.name, float(bool(blind)), reason=blind)
        if not blind:
            signals = ", ".join([f"{name} ({why})" for name, why in bad.items()]) if bad else ""
            estimate.observe(BAD_SIGNAL.name, len(bad), signals=signals)
        self.alarms.update(time_s, estimate.evidence)
        status: Any = "blind" if blind else "degraded" if bad else "ok"
        self.energy.add(values, unknown, blind)
        cycles = self._cycles.add(time_s, values) if self._cycles else ()
        asset, raised, worst = self.asset, self.alarms.raised(), self.alarms.worst_levels()
        return Result(
            asset.name, asset.kind.name, time_s, status, values, intervals, unknown, bad, raised, worst, cycles
        )

    def reset_baseline(self) -> None:
        self.model.reset_baseline()
        self.alarms.forget_baseline()
        self.baseline_lost = ""

    def learned(self) -> State:
        """The model's state, with what it rests on."""
        return describe(self.asset) | {"model": self.model.state(), "has_baseline": self.model.has_baseline}

    def restore_learned(self, learned: State, others: Iterable[State] = ()) -> Restored:
        """As `restore_model`. If it raises, nothing has changed."""
        restored = restore_model(self.asset, learned, others)
        self.model = restored.model
        causes = [cause for part, cause in restored.outdated.items() if part.judges]
        if learned.get("has_baseline") and not self.model.has_baseline:
            self.baseline_lost = causes[0] if causes else "its signals changed"
        elif self.model.has_baseline and (causes or not learned.get("has_baseline")):
            self.baseline_lost = ""  # the edit has been undone
        return restored

    def take_import(self, learned: State) -> Restored:
        """The asset keeps its own of the parts that do not fit."""
        restored = restore_model(self.asset, learned, [self.learned()])
        self.model = restored.model
        if not any(part.judges for part in restored.outdated):
            self.baseline_lost = ""
        return restored

    def state(self) -> State:
        return {
            "learned": self.learned(),
            "heights_m": list(self.model.heights_m),
            "timeline": self.timeline.state(),
            "inputs": self.inputs.state(),
            "alarms": self.alarms.state(),
            "latest": self.latest and [getattr(self.latest, field) for field in _SAVED_OF_RESULT],
            "energy": self.energy.state(),
            "cycles": self._cycles and self._cycles.state(),
            "baseline_lost": self.baseline_lost,
            "inherited_s": self.inherited_s,
        }

    def restore(self, state: State, others: Iterable[State] = ()) -> Restored:
        """Raises Outdated after restoring all but the model, so that raised alarms outlive a changed plant file."""
        self.alarms.restore(state["alarms"])
        self.inputs.restore(state["inputs"])
        self.timeline.restore(state["timeline"])
        self.energy.restore(state.get("energy", {}))
        if self._cycles and state.get("cycles"):
            self._cycles.restore(state["cycles"])
        self.baseline_lost, self.inherited_s = state.get("baseline_lost", ""), state.get("inherited_s")
        restored = self.restore_learned(state["learned"], others)
        if state["latest"] and not restored.outdated and state["heights_m"] == list(self.model.heights_m):
            latest = Result(*state["latest"])
            self.latest = latest if list(latest.values) == [value.name for value in self.asset.kind.published] else None
        return restored
