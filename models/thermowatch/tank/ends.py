"""An end probe that is wrong in the stable direction. No order is broken, so only the passing water can show it."""

import math

from thermowatch.learning.state import Stateful
from thermowatch.tank.probes import tolerance
from thermowatch.tank.vessel import Vessel

_SWEPT = 0.25  # of the design span
_PROOF_GAPS, _LEAST_PROOF = 1.5, 0.1  # of travel: any water that lay between the two probes has then gone by


class EndCheck(Stateful):
    """Dead water beyond a connection looks the same, so the probe must be known to lie in the flow.

    It does if the connection is stated to lie beyond it, or if a front has been drawn out past it. A probe that jumps
    away from water that stays as it was is no dead water either.
    """

    saved = ("is_swept", "has_jumped", "is_wrong", "furthest", "last", "anchor", "travel")

    def __init__(self, vessel: Vessel, port_m: float | None, *, on_top: bool) -> None:
        self._outward, self._tolerance = 1 if on_top else -1, tolerance(vessel)
        self.probe = len(vessel.entries) - 1 if on_top else 0
        gap = abs(vessel.probe_places[self.probe] - vessel.probe_places[self.probe - self._outward])
        self._proof = max(_PROOF_GAPS * float(gap), _LEAST_PROOF)
        beyond_m = math.nan if port_m is None else self._outward * (port_m - vessel.probe_heights_m[self.probe])
        self._is_live, self._is_dead = beyond_m > 0, beyond_m <= 0
        self.is_swept = self.has_jumped = self.is_wrong = False
        self.furthest, self.travel = -math.inf, 0.0
        self.last = self.anchor = [math.nan, math.nan]

    def check(self, readings: list[float], pipe: float, risen: float) -> None:
        """`risen` is how far the water has moved up since the last profile, and `pipe` the warmth at this end's."""
        outward, limit = self._outward, self._tolerance
        own, inner, out = outward * readings[self.probe], outward * readings[self.probe - outward], outward * risen
        (own_then, inner_then), self.last = self.last, [own, inner]
        if self._is_dead or own != own or inner != inner:
            return
        self.furthest = max(self.furthest, own) if out > 0 else -math.inf
        self.is_swept |= self.furthest - own > _SWEPT and not self.is_wrong
        has_witness = out > 0 or pipe == pipe  # what enters may sink or rise to the probe without passing the next
        excess = own - max(inner, outward * pipe if out else inner)  # `max` skips a NaN that comes second
        if abs(own_then - inner_then) < limit and abs(inner - inner_then) < limit and excess > 2 * limit:
            self.has_jumped |= has_witness or not out
        self.has_jumped &= own - inner > limit
        if self.is_wrong:
            is_other = own - inner < limit
        else:
            is_other = excess > 2 * limit and has_witness and (self._is_live or self.is_swept or self.has_jumped)
        if is_other and abs(own - self.anchor[0]) < limit and abs(inner - self.anchor[1]) < limit:
            self.travel += abs(out)
        else:
            self.travel, self.anchor = 0.0, self.last
        if self.travel > self._proof:
            self.is_wrong, self.travel = not self.is_wrong, 0.0
