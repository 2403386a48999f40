"""A kind that only repeats its inputs, so that tests of the engine see the engine alone."""

import math
import sys
from types import SimpleNamespace

from thermowatch.contract import Alarm, Estimate, Kind, Model, Part, Settings, Signal, Value
from thermowatch.engine import plant


class ToySettings(Settings):
    size_m: float = 1.0


class Toy(Model):
    saved = ("labels", "fresh")

    def __init__(self, settings, wiring):
        self.labels, self.fresh = [], 0

    def step(self, snapshot):
        self.labels += [[label.time_s, label.value] for label in snapshot.labels]
        self.fresh += "t" in snapshot.fresh
        estimate = Estimate()
        for signal, name in (("t", "t_celsius"), ("flow", "flow_per_second")):
            if why := snapshot.lacks(signal):
                estimate.lack(why, name)
            else:
                estimate.give(name, snapshot.values[signal])
        if snapshot.values["t"] == 66.0:
            raise ZeroDivisionError
        if not math.isnan(snapshot.values["t"]):
            estimate.observe("hot", snapshot.values["t"])
        return estimate


TOY = Kind(
    name="toy",
    help="",
    settings=ToySettings,
    signals=(
        Signal("t", "temperature", "", limits=(-20, 120), usual=(0, 40), max_step=20, required=True),
        Signal("flow", "flow", ""),
        Signal("meter", "number", "", label=True),
    ),
    values=(Value("t_celsius", "T", "The temperature.", headline=True), Value("flow_per_second", "Flow", "The flow.")),
    alarms=(Alarm("hot", "warning", "It is {level:.0f} °C, over {limit:.0f}.", "°C", "", 30, 25, 120, 0, True),),
    parts=(Part("count", ("fresh",), ("size_m",), ("t",)),),
    model=Toy,
    example="",
)


def register_toy(monkeypatch):
    monkeypatch.setitem(sys.modules, "thermowatch.toy.kind", SimpleNamespace(KIND=TOY))
    monkeypatch.setattr(plant, "KIND_NAMES", (*plant.KIND_NAMES, "toy"))


def toy_plant(top="", source='time = "time"', asset="", signals='t = "t"'):
    return f"""{top}
[sources.s]
topic = "plant/#"
{source}
[assets.a]
kind = "toy"
{asset}
[assets.a.signals]
{signals}
"""
