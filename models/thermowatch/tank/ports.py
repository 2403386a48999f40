"""The water at a connection, from its pipe's thermometer or else from the nearest probe that the flow passes."""

import math
from bisect import bisect_left, bisect_right

import numpy as np

from thermowatch.contract import Snapshot, Wiring
from thermowatch.learning.state import Stateful
from thermowatch.online.prediction import Prediction
from thermowatch.tank.vessel import LAYERS, Vessel

SENSOR_SIGMA_K, _CONSTANT_SIGMA = 0.15, 0.15  # the second is of the design span
_INLET_ZONE = 0.03  # of the volume, in which what enters is stirred in
_OTHER_WATER = 0.25  # of the design span: a probe that differs so from the far end is in the inlet's water already
_STRIDE = 0.01
_STALLED_REACH, _DRAWN_ACROSS = 0.4, 0.12  # of the step across the probes around a connection
_STALE_TURNOVERS = 2.0  # by then, conduction and the walls have changed the water that went by


class Port(Stateful):
    """Water that leaves has passed the probe, and is known ahead. What enters is known only once it gets there."""

    saved = ("travels", "passed", "travel", "stood_s", "entered", "usual", "lagged", "apart")

    def __init__(self, vessel: Vessel, wiring: Wiring, *, on_top: bool) -> None:
        self.pipe = "warm_pipe_temperature" if on_top else "cold_pipe_temperature"
        self.outward = 1 if on_top else -1
        self._vessel, self._place, self._design = vessel, vessel.ports[on_top], float(on_top)
        self._sigma = SENSOR_SIGMA_K / vessel.span_k
        self._pipe_sigma = _CONSTANT_SIGMA if self.pipe in wiring.constants else self._sigma
        self._probe, self._reading, self._distance, self._far = 0.0, 0.0, 0.0, 0.0
        self._step, self._gap = 0.0, slice(0)
        self.usual = math.nan  # what entered last time
        self.forget()

    def forget(self) -> None:
        self.travels: list[float] = []  # the outward travel at which each of the `passed` warmths was read
        self.passed: list[float] = []
        self.travel = self.stood_s = self.entered = 0.0
        self.apart = math.nan  # by how much the probe differed from the far end before water began to enter
        self.lagged = math.nan  # the probe's reading an inlet zone of travel ago

    def look(self, places: list[float], readings: list[float], level: float) -> None:
        """At the working probes."""
        place = min(self._place, level)
        last = len(places) - 1
        at = bisect_right(places, place, 1) - 1 if self.outward > 0 else bisect_left(places, place, 0, last)
        self._probe, self._reading, self._distance = places[at], readings[at], abs(place - places[at])
        beyond, self._step = at + self.outward, 0.0
        if 0 <= beyond <= last:
            inner = min(max(at - self.outward, 0), last)
            self._step = abs(readings[beyond] - readings[inner])
            self._gap = slice(*sorted(round(places[each] * LAYERS) for each in (inner, beyond)))
        self._far = readings[0 if self.outward > 0 else -1]

    def move(self, risen: float, seconds: float) -> None:
        """`risen` is NaN if no meter tells it."""
        if risen != risen:
            self.forget()
            return
        out, reading = risen * self.outward, self._reading
        self.travel, self.stood_s = self.travel + out, 0.0 if out else self.stood_s + seconds
        self.entered = 0.0 if out > 0 else self.entered - out
        self.lagged += (reading - self.lagged) * -math.expm1(-abs(out) / _INLET_ZONE)
        if not out or self.lagged != self.lagged:
            self.lagged = reading
        if not self.entered or self.apart != self.apart:
            self.apart = abs(reading - self._far)
        if self.entered > 3 * (self._distance + _INLET_ZONE):
            self.usual = reading
        if self.stood_s > _STALE_TURNOVERS * self._vessel.turnover_s:
            self.travels, self.passed = [], []
        while self.travels and self.travels[-1] > self.travel:  # it has come back
            del self.travels[-1], self.passed[-1]
        while len(self.travels) > 1 and self.travels[1] < self.travel - self._distance:  # it has left
            del self.travels[0], self.passed[0]
        if out > 0 and (not self.travels or self.travel - self.travels[-1] > _STRIDE):
            self.travels.append(self.travel)
            self.passed.append(reading)

    def fill(self, warmths: np.ndarray, reaches: np.ndarray) -> None:
        """Put the water that has passed the probe into the layers between it and the connection.

        A front stalls and sharpens at a connection part-way up, where no passing water ever scores the profile.
        """
        if self._step:
            reaches[self._gap] = np.maximum(reaches[self._gap], _STALLED_REACH * self._step)
        if self.travels:
            probe, port = round(self._probe * LAYERS), round((self._probe + self.outward * self._distance) * LAYERS)
            for layer in range(probe, min(port, LAYERS)) if self.outward > 0 else range(max(port, 0), probe):
                warmths[layer] = self._beyond(abs((layer + 0.5) / LAYERS - self._probe), warmths.item(layer))

    def water(self, snapshot: Snapshot, risen: float, end: float, is_heated: bool) -> Prediction:
        """Its warmth, while the water rises or sinks. `end` is that of the profile's layer at the connection."""
        if risen and (pipe_c := snapshot.values[self.pipe]) == pipe_c:  # a pipe tells nothing unless water flows
            return Prediction(self._vessel.warmth(pipe_c), self._pipe_sigma)
        if risen * self.outward < 0:
            return self._entering(is_heated)
        leaving = self._beyond(self._distance, end) if self.travels else end
        return Prediction(leaving, math.hypot(self._sigma, (leaving - self._reading) / 3, _DRAWN_ACROSS * self._step))

    def _beyond(self, distance: float, unseen: float) -> float:
        """`unseen` serves where the water passed before the probe was watched."""
        then, travels, passed = self.travel - distance, self.travels, self.passed
        at = bisect_right(travels, then)
        if not at:
            return unseen if self.outward * (unseen - passed[0]) > 0 else passed[0]
        travel, warmth = (travels[at], passed[at]) if at < len(travels) else (self.travel + 1e-9, self._reading)
        return warmth + (passed[at - 1] - warmth) * (travel - then) / (travel - travels[at - 1])

    def _entering(self, is_heated: bool) -> Prediction:
        """The probe's reading, moved towards what usually enters for as long as the new water is still on its way."""
        reading, way, is_known = self._reading, self._distance + _INLET_ZONE, self.usual == self.usual
        room = max(self.outward * ((self.usual if is_known else self._design) - reading), 0.0)
        waiting = 1.0 if is_heated else math.exp(-((self.entered / way) ** 4))  # a coil changes it on that way
        apart = self.apart if self.apart == self.apart else abs(reading - self._far)
        is_there = not is_known and apart > _OTHER_WATER
        lately = reading - self.lagged if self.lagged == self.lagged else 0.0
        coming = self.outward * lately * self._distance / _INLET_ZONE
        ahead = min(max(0.0 if is_there else waiting * room, coming), room)
        doubt = max(waiting * room, ahead) * (0.15 if is_known else 0.5)
        return Prediction(
            reading + self.outward * ahead, math.hypot(self._sigma, doubt, min(max(coming - ahead, 0.0), _OTHER_WATER))
        )
