"""`thermowatch export`."""

import math
from datetime import datetime
from typing import Annotated

import typer

from thermowatch.cli.common import Assets, PlantPath, chosen
from thermowatch.cli.destinations import Alarms, Cycles, Days, Force, Out, Outputs
from thermowatch.engine.plant import Plant
from thermowatch.errors import BadInput
from thermowatch.files.plant_file import load_plant
from thermowatch.files.results import result_writer
from thermowatch.formats.times import iso_time
from thermowatch.history.blocks import history_files
from thermowatch.history.reader import History, Span, stored_history
from thermowatch.service.store import state_files

_TIME = "as 2026-07-01 or 2026-07-01T06:00. With no offset, it is the plant's local time."
From = Annotated[str | None, typer.Option("--from", metavar="TIME", help=f"From this time, {_TIME}")]
To = Annotated[str | None, typer.Option("--to", metavar="TIME", help="Up to this time, and not including it.")]


def export(
    plant_path: PlantPath,
    out: Out = None,
    days: Days = None,
    cycles: Cycles = None,
    alarms: Alarms = None,
    assets: Assets = None,
    from_time: From = None,
    to_time: To = None,
    force: Force = False,
) -> None:
    plant = chosen(load_plant(plant_path), assets)
    outputs, names, folder = Outputs(out, None, days, cycles, alarms), list(plant.assets), plant.storage_folder
    if not any(outputs):
        raise BadInput("name a file to write, with --out, --days, --cycles or --alarms")
    outputs.check([plant_path, *state_files(folder), *history_files(folder)], force)
    span = Span(_time_s("--from", from_time, plant, -math.inf), _time_s("--to", to_time, plant, math.inf))
    if span.from_s >= span.to_s:
        raise BadInput("--to must be later than --from")
    count = 0
    with stored_history(plant) as history:
        if not any(map(history.extent, names)):
            raise BadInput(
                f"{folder}: no results are stored of {', '.join(assets or ['any asset'])}; `run` stores them"
            )
        if out:
            layouts = [layout for name in names for layout in history.layouts(name, span)]
            if not layouts:
                raise BadInput(f"no results are stored in that span; {_stored(history, names)}")
            known = set(map(id, layouts))
            with result_writer(out, plant, layouts, force) as write:
                for result, layout in history.results(names, span):
                    if id(layout) in known:  # or else it has come since the columns were chosen
                        write(result, layout)
                        count += 1
        outputs.write_ledgers(history, names, span, force)
        exported = f" Exported {count:,} results; {_stored(history, names)}." if out else ""
        print(outputs.written(plant) + exported)


def _stored(history: History, assets: list[str]) -> str:
    extents = [extent for asset in assets if (extent := history.extent(asset, of_results=True))]
    if not extents:
        return "only summaries are left of them"
    first_s, end_s = min(extent.from_s for extent in extents), max(extent.to_s for extent in extents)
    return f"the history has them from {iso_time(math.floor(first_s))} to {iso_time(end_s)}"


def _time_s(option: str, text: str | None, plant: Plant, default_s: float) -> float:
    if text is None:
        return default_s
    try:
        time = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise BadInput(f"{option}: {text!r} is not a time; write it {_TIME}") from None
    zones = {plant.zone_of(asset) for asset in plant.assets}
    times_s = {time.replace(tzinfo=time.tzinfo or zone).timestamp() for zone in zones}
    if len(times_s) > 1:
        raise BadInput(f"{option}: the assets are in several time zones; add an offset, as in 2026-07-01T06:00+02:00")
    return times_s.pop()
