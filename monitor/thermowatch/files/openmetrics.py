"""Results as OpenMetrics with time stamps, from which promtool makes blocks for Prometheus.

The format wants each series in one piece, and results come by time. So the samples are sorted in a temporary database.
"""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import IO

from thermowatch.engine.plant import Plant
from thermowatch.engine.result import Result
from thermowatch.files.metrics import AssetSeries, Runs, head, help_texts
from thermowatch.history.layout import Layout

LOOKBACK_S = 300.0  # Prometheus forgets a sample after this long, so a result that stands for longer is repeated
_MAX_SAMPLES_HELD = 200_000


@contextmanager
def openmetrics_writer(stream: IO[str], plant: Plant) -> Iterator[Callable[[Result, Layout], None]]:
    with closing(sqlite3.connect("")) as database:
        samples = _Samples(plant, database)
        yield samples.add
        samples.write(stream)


class _Samples:
    def __init__(self, plant: Plant, database: sqlite3.Connection) -> None:
        self._plant, self._database = plant, database
        self._help = help_texts(plant)
        self._series: dict[tuple[str, int], AssetSeries] = {}
        self._last_s: dict[str, float] = {}
        self._held: defaultdict[tuple[str, str], list[str]] = defaultdict(list)  # by family and labels
        self._count = 0
        database.execute("CREATE TABLE runs (family TEXT, labels TEXT, samples TEXT)")
        database.execute("CREATE INDEX in_order ON runs (family, labels)")

    def add(self, result: Result, layout: Layout) -> None:
        asset = result.asset
        if (key := (asset, id(layout))) not in self._series:
            self._series[key] = AssetSeries(self._plant.assets[asset], layout)
        times_s = (result.time_s + LOOKBACK_S * repeat for repeat in range(math.ceil(layout.period_s / LOOKBACK_S)))
        # Prometheus takes no sample that is earlier than the last, as those are after a clock was set back.
        if not (times_s_left := [each for each in times_s if each > self._last_s.get(asset, -math.inf)]):
            return
        self._last_s[asset], stamps = times_s_left[-1], [f"{each:.3f}" for each in times_s_left]
        runs: Runs = defaultdict(list)
        self._series[key].add_to(runs, result)
        for family, ((owner, each, numbers),) in runs.items():
            for labels, number in zip(each, numbers, strict=True):
                self._held[family, f"{{{owner}{labels}}}"] += [f"{number} {stamp}" for stamp in stamps]
                self._count += len(stamps)
        if self._count > _MAX_SAMPLES_HELD:
            self._put_away()

    def write(self, stream: IO[str]) -> None:
        self._put_away()
        last = None
        for family, labels, samples in self._database.execute("SELECT * FROM runs ORDER BY family, labels, rowid"):
            if family != last:
                stream.write(head(last := family, self._help[family], openmetrics=True))
            start = f"{family}{labels} "
            stream.write(start + samples.replace("\n", f"\n{start}") + "\n")
        stream.write("# EOF\n")

    def _put_away(self) -> None:
        runs = ((*key, "\n".join(samples)) for key, samples in self._held.items())
        self._database.executemany("INSERT INTO runs VALUES (?, ?, ?)", runs)
        self._held.clear()
        self._count = 0
