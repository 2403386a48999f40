"""`thermowatch demo`"""

import dataclasses
import math
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rich.live import Live
from rich.table import Table

from thermowatch.cli.common import duration_s, stop_on_signal
from thermowatch.cli.feed import Duration
from thermowatch.cli.output import cell, console
from thermowatch.cli.run import Listen, checked_address
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import Plant, parse_plant
from thermowatch.engine.result import Result
from thermowatch.engine.schema import Http
from thermowatch.formats.times import iso_time
from thermowatch.service.http import serving
from thermowatch.service.service import Service
from thermowatch.service.view import current_results
from thermowatch.sim import player
from thermowatch.sim.faults import parse_fault
from thermowatch.sim.plant import simulate

SPEED = 1500.0
STORY = ("tank:dead,field=T07,start=14h,lasts=3d", "exchanger:fouling,start=24h,size=0.3")
_DAY_S = 86_400
_REDRAW_S = 0.5
_REPRINT_S = 5.0


def demo(listen: Listen = None, duration: Duration = None) -> None:
    """Watch a simulated plant, faster than life, with a broker of its own."""
    from thermowatch.sim.broker import embedded_broker  # slow to import, and only the demo needs it

    interrupted, length_s = stop_on_signal(), duration_s("--duration", duration)
    address = checked_address(listen or Http().listen)
    ended: list[bool] = []

    def stopped() -> bool:
        return interrupted() or bool(ended)

    with embedded_broker() as url, tempfile.TemporaryDirectory(prefix="thermowatch-demo-") as folder:
        plant = parse_plant(example_plant(KIND_NAMES, "feed", url), Path(folder))
        plant = dataclasses.replace(plant, mqtt=plant.mqtt.model_copy(update={"version": "3.1.1"}))
        service = Service(plant)
        with serving(service, address) as bound, ThreadPoolExecutor() as pool:
            print(
                f"A simulated plant is running {SPEED:,.0f} times faster than life. Ctrl-C stops it.\n"
                f"  Status page  http://{bound}/\n"
                f"  Metrics      http://{bound}/metrics\n"
                f"  MQTT         {url}, topics thermowatch/+/result\n"
                "Within two minutes the tank goes through a cycle, one of its probes fails, and the coil fouls.\n",
                flush=True,
            )
            jobs = [pool.submit(service.run, stopped)]
            try:
                while service.not_ready() and not jobs[0].done():
                    time.sleep(0.1)
                jobs.append(pool.submit(_feed, plant, stopped))
                until_s = time.monotonic() + length_s
                _show(service, lambda: stopped() or time.monotonic() > until_s or any(job.done() for job in jobs))
            finally:
                ended.append(True)
            for job in jobs:
                job.result()


def _feed(plant: Plant, stopped: Callable[[], bool]) -> None:
    start_s = (time.time() // _DAY_S - 2) * _DAY_S
    moments = simulate(plant, start_s, math.inf, faults=[parse_fault(fault) for fault in STORY])
    player.play(plant, player.moments_as_messages(plant, moments), SPEED, stopped)


def _show(service: Service, done: Callable[[], bool]) -> None:
    """On a terminal the table is redrawn in place; in a log it is printed now and then, and at the end."""
    out, printed_s = console(), time.monotonic()
    with Live(console=out, auto_refresh=False) as live:
        while not done():
            time.sleep(_REDRAW_S)
            table = _table(service.plant, current_results(service.engine, service.started_s))
            live.update(table, refresh=True)
            if not out.is_terminal and time.monotonic() - printed_s > _REPRINT_S:
                out.print(table)
                printed_s = time.monotonic()


def _table(plant: Plant, results: list[Result]) -> Table:
    table = Table("Asset", "Status", "Values", "Alarms", title=iso_time(int(results[0].time_s)), show_lines=True)
    for result in results:
        headlines = [value.name for value in plant.assets[result.asset].kind.values if value.headline]
        table.add_row(
            result.asset,
            "\n".join([result.status, *(f"{field}: {why}" for field, why in list(result.bad_signals.items())[:2])]),
            "\n".join(f"{name} = {_shown(result, name)}" for name in headlines),
            "\n".join(alarm["name"] for alarm in result.alarms),
        )
    return table


def _shown(result: Result, name: str) -> str:
    value = result.values[name]
    if value is None:
        return f"unknown ({result.unknown[name]})"
    return cell(value)
