"""`thermowatch check`."""

import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from thermowatch.cli.common import PlantPath, duration_s, require_asset
from thermowatch.cli.inspection import Inspection
from thermowatch.cli.output import console, print_report
from thermowatch.cli.reading import progress_records
from thermowatch.engine.engine import Engine
from thermowatch.errors import BadInput
from thermowatch.files.arrivals import arrival_tables, why_nothing_matched
from thermowatch.files.plant_file import load_with_text
from thermowatch.mqtt.listen import listen
from thermowatch.setup.outlook import outlooks

_LISTEN_S = 10.0


def check(
    plant_path: PlantPath,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Read these, not the broker.")] = None,
    duration: Annotated[str | None, typer.Option(metavar="10s", help="How long to listen.")] = None,
    asset: Annotated[str | None, typer.Option(metavar="NAME", help="Show this asset only.")] = None,
) -> None:
    plant, text = load_with_text(plant_path)
    if asset:
        require_asset(plant, asset)
        plant = plant.only([asset])
    engine = Engine(plant)
    inspection = Inspection(engine, text)
    left_out: Counter[str] = Counter()
    other_names, wall_s = [], None
    if files:
        with progress_records(plant, files) as records:
            for record in records:
                inspection.take(record)
        left_out, other_names = records.left_out, records.other_names
    elif not engine.topic_filters:
        raise BadInput(f"{plant_path}: no source has a `topic` to listen to; name a FILE to check it against")
    else:
        _listen(engine, inspection, duration_s("--duration", duration, _LISTEN_S))
        wall_s = time.time() if plant.clock == "wall" else None

    tables, doubts = inspection.tables(wall_s)
    print_report([*tables, *outlooks(plant.assets.values()), *arrival_tables(engine, left_out, other_names)])
    for doubt in doubts:
        console().print(f"Doubt: {doubt}", soft_wrap=True)
    if not any(feed.has_matched() for feed in engine.feeds.values()):
        cause = why_nothing_matched(engine, left_out)
        if files:
            raise BadInput(f"{files[0]}: nothing matched: {cause}")
        advice = "Look at each source's `topic`, or listen for longer, as with --duration 5m."
        console(stderr=True).print(f"Nothing matched: {cause}. {advice}")
        raise typer.Exit(1)


def _listen(engine: Engine, inspection: Inspection, listen_s: float) -> None:
    console(stderr=True).print(f"Listening to {engine.plant.mqtt.url} for {listen_s:g} s; Ctrl-C ends it sooner.")
    with suppress(KeyboardInterrupt):
        for message in listen(engine.plant, listen_s):
            inspection.take(message)
