"""`thermowatch run`"""

import gc
import logging
import re
from typing import Annotated

import typer

from thermowatch.cli.common import PlantPath, stop_on_signal
from thermowatch.engine.schema import Http, PlantError, validate
from thermowatch.errors import BadInput
from thermowatch.files.plant_file import load_plant

log = logging.getLogger(__name__)
Listen = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Where to serve the metrics and the page.")]


def run(
    plant_path: PlantPath,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Watch only share I of N; I counts from 0.")] = None,
    listen: Listen = None,
) -> None:
    stopped = stop_on_signal()
    logging.getLogger("thermowatch").setLevel(logging.INFO)
    plant, index = load_plant(plant_path), None
    if shard is not None:
        parts = re.fullmatch(r"(\d{1,4})/(\d{1,4})", shard)
        if not parts or int(parts[1]) >= int(parts[2]):
            raise BadInput(f"--shard: {shard!r} is not I/N with I from 0 to N - 1")
        index = int(parts[1])
        plant = plant.shard(index, int(parts[2]))
    if plant.sources and not any(source.topic for source in plant.sources.values()):
        raise BadInput(f"{plant_path}: sources: none has a `topic`, so there is nothing to listen to")
    address = checked_address(listen or plant.http.listen)
    # Imported only now, so that a fault in the plant file is told at once.
    from thermowatch.service.http import serving
    from thermowatch.service.service import Service

    service = Service(plant, index)
    with serving(service, address, plant_path) as bound:
        log.info("watching %d assets; the page is at http://%s/", len(plant.assets), bound)
        gc.freeze()  # the plant's many objects live for ever, and a full collection over them would stall the loop
        service.run(stopped)


def checked_address(listen: str) -> str:
    try:
        return validate(Http, {"listen": listen}, "").listen
    except PlantError as error:
        raise BadInput(f"--{error}") from None
