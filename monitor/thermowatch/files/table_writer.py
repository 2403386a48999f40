"""A plant's fields over time as one CSV table, which reads back with the same plant file."""

import csv
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Protocol

from thermowatch.engine.plant import Plant
from thermowatch.files.streams import as_text_cell, replacing
from thermowatch.formats.times import iso_time


class Moment(Protocol):
    @property
    def time_s(self) -> float: ...

    @property
    def fields(self) -> Mapping[str, Mapping[str, float | str | None]]: ...


def write_table(path: Path, plant: Plant, moments: Iterable[Moment]) -> None:
    columns = list({(b.source, b.field): 0 for asset in plant.assets.values() for b in asset.bindings})
    uses = Counter(field for _, field in columns)
    with replacing(Path(path)) as stream:
        writer = csv.writer(stream)
        writer.writerow(["time", *(as_text_cell(f if uses[f] == 1 else f"{s}:{f}") for s, f in columns)])
        for moment in moments:
            writer.writerow([iso_time(moment.time_s), *(moment.fields.get(s, {}).get(f, "") for s, f in columns)])
