"""`thermowatch demo`"""

import dataclasses
import math
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from rich import box
from rich.live import Live
from rich.table import Table
from rich.text import Text

from thermowatch.cli.common import duration_s, stop_on_signal
from thermowatch.cli.feed import Duration
from thermowatch.cli.output import cell, console
from thermowatch.cli.run import Listen, checked_address
from thermowatch.contract import Value
from thermowatch.engine.examples import example_plant, examples
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import Plant
from thermowatch.engine.result import CONDITIONS, Result, condition
from thermowatch.engine.schema import Http
from thermowatch.files.plant_file import load_plant
from thermowatch.formats.times import iso_time
from thermowatch.page.units import in_si
from thermowatch.service.http import serving
from thermowatch.service.service import Service
from thermowatch.sim import player
from thermowatch.sim.faults import parse_fault
from thermowatch.sim.plant import Moment, simulate

SPEED = 1500.0
STORY = (
    "tank:dead,field=T07,start=14h,lasts=3d",
    "exchanger:fouling,start=24h,lasts=2d,size=0.3",
    "air_handler:valve_leak",
)
NOTICE = f"A demo: this plant is simulated, and runs {SPEED:,.0f} times faster than life."
ASSETS = tuple(name for name in examples() if name in (*KIND_NAMES, "air_handler"))
_MAX_LEAD_S = 3 * 3600.0  # of the simulator over the service; more than the player can have in hand
_PERIOD = "5m"  # five results a second from each asset are all that the eye can follow
_VALUES_WIDTH = 62
_ALARM_STYLE = "bold yellow"
_REDRAW_S = 0.5
_REPRINT_S = 5.0


def demo(listen: Listen = None, duration: Duration = None) -> None:
    from thermowatch.sim.broker import embedded_broker  # slow to import, and only the demo needs it

    interrupted, length_s = stop_on_signal(), duration_s("--duration", duration)
    address = checked_address(listen or Http().listen)
    ended: list[bool] = []

    def stopped() -> bool:
        return interrupted() or bool(ended)

    with embedded_broker() as url, tempfile.TemporaryDirectory(prefix="thermowatch-demo-") as folder:
        plant_path = Path(folder, "plant.toml")  # for the commands that the page advises
        text = example_plant(ASSETS, "feed", url).replace('period = "1m"', f'period = "{_PERIOD}"')
        plant_path.write_text(text, encoding="utf-8")
        plant = load_plant(plant_path)
        plant = dataclasses.replace(plant, mqtt=plant.mqtt.model_copy(update={"version": "3.1.1"}))
        service = Service(plant)
        with serving(service, address, plant_path, NOTICE) as bound, ThreadPoolExecutor() as pool:
            print(
                f"A simulated plant is running {SPEED:,.0f} times faster than life. Ctrl-C stops it.\n"
                f"  Status page  http://{bound}/\n"
                f"  Metrics      http://{bound}/metrics\n"
                f"  MQTT         {url}, topics thermowatch/+/result\n"
                "Within two minutes the tank goes through a cycle, one of its probes fails, and the coil fouls.\n"
                "A few minutes later the probe and the coil are sound again.\n"
                "The air handler has no meters, and a valve that leaks.\n",
                flush=True,
            )
            jobs = [pool.submit(service.run, stopped)]
            try:
                while service.not_ready() and not (jobs[0].done() or stopped()):
                    time.sleep(0.1)
                jobs.append(pool.submit(_feed, service, stopped))
                until_s = time.monotonic() + length_s
                _show(service, bound, lambda: stopped() or time.monotonic() > until_s or any(j.done() for j in jobs))
            finally:
                ended.append(True)
            for job in jobs:
                job.result()


def _feed(service: Service, stopped: Callable[[], bool]) -> None:
    plant = service.plant
    start_s = datetime(datetime.now(UTC).year - 1, 7, 1, tzinfo=UTC).timestamp()  # in summer, when the coil runs wet
    moments = simulate(plant, start_s, math.inf, faults=[parse_fault(fault) for fault in STORY])
    player.play(plant, player.moments_as_messages(plant, _held_back(service, moments, stopped)), SPEED, stopped)


def _held_back(service: Service, moments: Iterable[Moment], stopped: Callable[[], bool]) -> Iterator[Moment]:
    """A slow machine gets a slower demo, and not a broker whose queue grows for ever."""
    monitors = service.engine.monitors.values()
    for moment in moments:
        while not stopped() and _MAX_LEAD_S < moment.time_s - max(m.timeline.newest_s for m in monitors) < math.inf:
            time.sleep(0.02)
        yield moment


def _show(service: Service, address: str, done: Callable[[], bool]) -> None:
    """On a terminal the table is redrawn in place; in a log it is printed now and then, and at the end."""
    out, printed_s = console(), time.monotonic()
    told: set[tuple[str, str]] = set()
    with Live(console=out, auto_refresh=False) as live:
        while not done():
            time.sleep(_REDRAW_S)
            results = service.view.results()
            raised = {(result.asset, alarm["name"]): alarm for result in results for alarm in result.alarms}
            for (asset, name), alarm in raised.items():
                if (asset, name) not in told:
                    out.print(f"{alarm['since']} {asset}, {name}: {alarm['message']}", style=_ALARM_STYLE)
            told = set(raised)
            table = _table(service.plant, results, address)
            live.update(table, refresh=True)
            if not out.is_terminal and time.monotonic() - printed_s > _REPRINT_S:
                out.print(table)
                printed_s = time.monotonic()


def _table(plant: Plant, results: list[Result], address: str) -> Table:
    """Two values to a line, so that it fits a terminal of 80 by 24."""
    title = f"{iso_time(int(results[0].time_s))}, charts at http://{address}/"
    table = Table("Asset", title=title, box=box.HORIZONTALS, show_header=False, show_lines=True)
    table.add_column("Values", no_wrap=True, width=_VALUES_WIDTH)
    for result in results:
        shown = [_shown(result, value) for value in plant.assets[result.asset].kind.values if value.headline]
        lines = [
            Text("".join(text.ljust(_VALUES_WIDTH // 2) for text in shown[at : at + 2]))
            for at in range(0, len(shown), 2)
        ]
        troubles = [f"{field} {why}" for field, why in list(result.bad_signals.items())[:2]]
        troubles += [f"ALARM {alarm['name']}" for alarm in result.alarms]
        if troubles:
            lines.append(Text(", ".join(troubles), _ALARM_STYLE))
        table.add_row(f"{result.asset}\n{CONDITIONS[condition(result)]}", Text("\n").join(lines))
    return table


def _shown(result: Result, value: Value) -> str:
    given = result.values[value.name]
    if given is None or isinstance(given, str):
        return f"{value.title}: {given or 'unknown'}"
    number, unit = in_si(value.name, given)
    return f"{value.title}: {cell(number)} {unit}"
