"""Many like tanks of 14 probes, and a live feed for them."""

import itertools
import math
import time

import orjson
import psutil

from tests.support.replay import HOUR_S, START_S
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.records import Message
from thermowatch.formats.times import iso_time
from thermowatch.sim import player
from thermowatch.sim.plant import simulate

HEIGHTS_M = [float(height) for height in range(1, 15)]
PROBES = [f"T{number:02}" for number in range(1, 15)]


def tanks(count, period, url="mqtt://127.0.0.1:1883"):
    each = f"each = {{ from = 1, to = {count} }}"
    probes = ", ".join(f'{{ field = "{name}", height_m = {at} }}' for name, at in zip(PROBES, HEIGHTS_M, strict=True))
    return f"""
mqtt.url = "{url}"
[sources."tank{{}}"]
{each}
topic = "plant/tank{{}}"
time = "time"
[assets."tank{{}}"]
{each}
kind = "tank"
source = "tank{{}}"
period = "{period}"
stores = "cold"
height_m = 15.0
diameter_m = 22.3
cold_c = 6.0
warm_c = 13.0
probes = [{probes}]
signals.flow = {{ field = "flow", unit = "m3/h" }}
"""


def feed(count, step_s, duration_s, start_s=None):
    """A message from each tank every `step_s`, evenly spread, from `start_s` or from now."""
    model = parse_plant(tanks(5, f"{step_s}s"))  # five tanks are simulated, in mid-charge, and stand for them all
    runs = [list(moment.fields.values()) for moment in simulate(model, START_S + 2 * HOUR_S, duration_s)]
    start_s = start_s or math.ceil(time.time())

    def message(step, number):
        time_s = round(start_s + (step + number / count) * step_s, 3)
        payload = orjson.dumps({"time": iso_time(time_s), **runs[step][number % 5]})
        return Message(f"plant/tank{number + 1}", payload, time_s)

    return itertools.starmap(message, itertools.product(range(len(runs)), range(count)))


def live_feed(count, step_s, duration_s, url):
    """Sends that in real time, and gives how many were sent."""
    messages = feed(count, step_s, duration_s)
    return player.play(parse_plant(tanks(1, "1s", url)), messages, 1.0, origin_s=time.time())


def cpu_s(running):
    times = psutil.Process(running.process.pid).cpu_times()
    return times.user + times.system
