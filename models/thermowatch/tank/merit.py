"""The figure of merit of each discharge, by an energy balance on the profile, so that it needs no flow meter."""

from thermowatch.learning.state import Stateful
from thermowatch.tank.operation import Mode
from thermowatch.tank.store import Store

_SMALLEST_DISCHARGE = 0.3  # of the design capacity


class Merit(Stateful):
    """A discharge may pause. It ends when the supply passes its limit or charging begins."""

    saved = ("latest", "start", "last", "inlet_sum", "weights", "running", "spent")

    def __init__(self) -> None:
        self.latest: float | None = None
        self.forget()

    def forget(self) -> None:
        self.start: float | None = None  # the charge when this discharge began
        self.last = self.inlet_sum = self.weights = 0.0
        self.running = self.spent = False

    def update(self, mode: Mode, store: Store, inlet_charge: float, supply_is_usable: bool) -> None:
        """`inlet_charge` is that of the returning water: 0 at the design return, 1 at the design supply."""
        was_running, self.running = self.running, mode == "discharging" and supply_is_usable and not self.spent
        if self.running:
            if self.start is None:
                self.start = self.last = max(store.charge, self.last)
            delivered = self.last - store.charge
            self.inlet_sum += delivered * inlet_charge
            self.weights += delivered
        elif self.start is not None and was_running:
            self._conclude(self.start, store)
            self.spent = mode == "discharging"
        if mode == "charging" and store.charge > self.last:
            self.forget()
        self.last = store.charge

    def _conclude(self, start: float, store: Store) -> None:
        if min(self.weights, start - store.charge) >= _SMALLEST_DISCHARGE:
            inlet = self.inlet_sum / self.weights
            useful = start - store.charge + store.usable_energy - inlet * store.usable_volume
            if start - inlet >= _SMALLEST_DISCHARGE:
                self.latest = min(max(useful / (start - inlet), 0.0), 1.0)
