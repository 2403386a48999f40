"""Any mix of files as one stream of records in time order."""

import csv
import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from thermowatch.engine.plant import Plant
from thermowatch.engine.records import Message, Row
from thermowatch.files.captures import Capture, message_parser
from thermowatch.files.errors import FileError
from thermowatch.files.streams import Lines
from thermowatch.formats.base import Rejected, reading
from thermowatch.formats.times import parse_time_s


class Table:
    def __init__(self, path: Path, plant: Plant) -> None:
        self.path, self._plant, self._lines = path, plant, Lines(path, "utf-8-sig")

    def progress(self) -> float:
        return self._lines.share_read()

    def __iter__(self) -> Iterator[Row]:
        wanted = {(b.source, b.field): 0 for asset in self._plant.assets.values() for b in asset.bindings}
        for line, cells in enumerate(csv.DictReader(self._lines), 2):
            for name, source in self._plant.sources.items():
                found = {f: cells.get(f"{s}:{f}") or cells.get(f) for s, f in wanted if s == name}
                try:
                    time_s = parse_time_s(cells.get(source.time or "time"), source)
                except Rejected as refusal:
                    raise FileError(self.path, str(refusal), line) from None
                if readings := [reading(field, time_s, cell) for field, cell in found.items() if cell]:
                    yield Row(name, time_s, readings)


class Records:
    def __init__(self, plant: Plant, paths: Sequence[Path]) -> None:
        self.left_out: Counter[str] = Counter()
        self._parts = [
            Capture(path, parse, self.left_out) if (parse := message_parser(path)) else Table(path, plant)
            for path in paths
        ]

    def progress(self) -> float:
        return sum(part.progress() for part in self._parts) / max(len(self._parts), 1)

    def __iter__(self) -> Iterator[Message | Row]:
        return iter(heapq.merge(*self._parts, key=lambda r: r.time_s if isinstance(r, Row) else r.arrival_s))


def read_records(plant: Plant, paths: Sequence[Path]) -> Records:
    return Records(plant, [Path(path) for path in paths])
