"""`thermowatch record`, `play` and `simulate`: data between the broker, files and the simulators."""

import logging
import math
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from thermowatch.cli.common import PlantPath, duration_s, stop_on_signal
from thermowatch.cli.reading import progress_records
from thermowatch.engine.plant import Plant
from thermowatch.errors import BadInput
from thermowatch.files.plant_file import load_plant
from thermowatch.files.recording import RecordingWriter, write_recording
from thermowatch.files.table_writer import write_table
from thermowatch.mqtt.listen import listen
from thermowatch.sim import faults, player
from thermowatch.sim import plant as simulated

log = logging.getLogger(__name__)
_FILE_START = datetime(2026, 7, 1, tzinfo=UTC)  # fixed, so that a seed always gives the same file
_FILE_DURATION_S = 86_400.0

Duration = Annotated[str | None, typer.Option(metavar="30s", help="Stop after this long.")]
Speed = Annotated[
    float, typer.Option(help="Times faster than life. inf has no pauses, and may overrun a broker's queue.")
]


def record(
    plant_path: PlantPath,
    file: Annotated[Path, typer.Argument(help="The recording to make; gzipped if it ends in .gz.")],
    duration: Duration = None,
) -> None:
    stopped, plant, count = stop_on_signal(), load_plant(plant_path), 0
    messages = listen(plant, duration_s("--duration", duration), stopped)
    with RecordingWriter(file) as recording:
        for message in messages:
            recording.write(message)
            recording.flush()
            count += 1
    print(f"Recorded {count:,} messages to {file}.")


def play(
    plant_path: PlantPath,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings or tables.")],
    speed: Speed = 1.0,
) -> None:
    stopped, plant = stop_on_signal(), load_plant(plant_path)
    _check_speed(plant, speed)
    if plant.clock == "wall":
        log.warning('messages keep their own stamps; a service takes old ones only with clock = "feed"')
    with progress_records(plant, files) as records:
        count = player.play(plant, player.records_as_messages(plant, records), speed, stopped)
    if not count and not stopped():
        raise BadInput(f"{files[0]}: holds nothing to send")
    print(f"Sent {count:,} messages to {plant.mqtt.url}.")


def simulate(
    plant_path: PlantPath,
    out: Annotated[Path | None, typer.Option(help="A .csv table, or else a recording. Default: the broker.")] = None,
    fault: Annotated[list[str] | None, typer.Option(help=f"{faults.SYNTAX}. May be repeated.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    duration: Annotated[str | None, typer.Option(help="Simulated time. Default: 1d to a file, else endless.")] = None,
    start: Annotated[datetime | None, typer.Option(help="In UTC. Default: 2026-07-01 to a file, else now.")] = None,
    speed: Speed = 1.0,
) -> None:
    plant = load_plant(plant_path)
    _check_speed(plant, speed)
    if out is None and speed != 1 and plant.clock == "wall":
        raise BadInput('--speed: a feed that is faster than life needs clock = "feed" in the plant file')
    start = start or (_FILE_START if out else None)
    start_s = start.replace(tzinfo=UTC).timestamp() if start else time.time()
    length_s = duration_s("--duration", duration, _FILE_DURATION_S if out else math.inf)
    moments = _moments(plant, start_s, length_s, seed, fault or [])
    if out is None:
        count = player.play(plant, player.moments_as_messages(plant, moments), speed, stop_on_signal(), start_s)
        print(f"Sent {count:,} messages to {plant.mqtt.url}.")
        return
    if ".csv" in (suffix.lower() for suffix in out.suffixes):
        write_table(out, plant, map(_with_one_time, moments))
    else:
        write_recording(out, player.moments_as_messages(plant, moments))
    print(f"Wrote {out}.")


def _moments(plant: Plant, start_s: float, length_s: float, seed: int, texts: list[str]) -> Iterator[simulated.Moment]:
    try:
        return simulated.simulate(plant, start_s, length_s, seed, [faults.parse_fault(text) for text in texts])
    except ValueError as error:
        raise BadInput(f"--fault: {error}") from None


def _with_one_time(moment: simulated.Moment) -> simulated.Moment:
    if moment.stamps_s:
        raise BadInput("--fault: a table has no arrival times to show a wrong clock by; write a .jsonl recording")
    return moment


def _check_speed(plant: Plant, speed: float) -> None:
    if not speed > 0:
        raise BadInput("--speed: must be over 0")
    for name, source in plant.sources.items():
        if speed != 1 and (source.format == "value" or (source.format == "json" and not source.time)):
            log.warning("the messages of source %s carry no time, so only --speed 1 gives their true results", name)
