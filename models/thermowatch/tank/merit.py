"""The figure of merit of each discharge, by an energy balance on the profile, so that it needs no flow meter."""

from thermowatch.learning.state import Stateful
from thermowatch.physics.thermocline import figure_of_merit
from thermowatch.tank.inventory import Inventory
from thermowatch.tank.operation import Operation
from thermowatch.tank.vessel import Vessel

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

    def update(self, now: Operation, held: Inventory, vessel: Vessel) -> None:
        mode, supply_is_usable = now.mode, vessel.past_limit_k(now.supply) <= 0
        was_running, self.running = self.running, mode == "discharging" and supply_is_usable and not self.spent
        if self.running:
            if self.start is None:
                self.start = self.last = max(held.charge, self.last)
            delivered = self.last - held.charge
            self.inlet_sum += delivered * now.inlet_charge
            self.weights += delivered
        elif self.start is not None and was_running:
            self._conclude(self.start, held)
            self.spent = mode == "discharging"
        if mode == "charging" and held.charge > self.last:
            self.forget()
        self.last = held.charge

    def _conclude(self, start: float, held: Inventory) -> None:
        if min(self.weights, start - held.charge) >= _SMALLEST_DISCHARGE:
            inlet = self.inlet_sum / self.weights
            useful = start - held.charge + held.usable_energy - inlet * held.usable_volume
            if start - inlet >= _SMALLEST_DISCHARGE:
                self.latest = min(max(figure_of_merit(useful, 1.0, start, inlet), 0.0), 1.0)
