"""`thermowatch replay`."""

from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from thermowatch.cli.common import PlantPath, load_plant


def replay(
    plant_path: PlantPath,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings, captures or tables.")],
    out: Annotated[Path | None, typer.Option(metavar="RESULTS", help="Write results to a .jsonl or .csv file.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="REPORT.html", help="Write a page of charts.")] = None,
    trained: Annotated[bool, typer.Option("--trained", help="Start from a copy of the stored models.")] = False,
) -> None:
    """Run recordings or tables through the engine at full speed. Touches no broker and no live state."""
    from thermowatch.cli.reading import progress_records
    from thermowatch.engine.engine import Engine
    from thermowatch.files.results import result_writer

    plant = load_plant(plant_path)
    engine = Engine(plant)
    statuses: Counter[str] = Counter()
    with progress_records(plant, files) as records, result_writer(out, engine) if out else nullcontext() as write:
        for result in engine.run(records):
            statuses[result.status] += 1
            if write:
                write(result)
    print(dict(statuses))
