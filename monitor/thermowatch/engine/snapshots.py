"""An asset's snapshots from recorded data, for training."""

from collections.abc import Iterable

from thermowatch.contract import Estimate, Model, Snapshot
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import Plant
from thermowatch.engine.records import Record


class _Collector(Model):
    def __init__(self) -> None:
        self.snapshots: list[Snapshot] = []

    def step(self, snapshot: Snapshot) -> Estimate:
        self.snapshots.append(snapshot)
        return Estimate()


def collect_snapshots(plant: Plant, asset: str, records: Iterable[Record]) -> list[Snapshot]:
    engine = Engine(plant.only([asset]))
    engine.monitors[asset].model = collector = _Collector()
    for _ in engine.run(record for record in records if getattr(record, "source", None) in (None, *engine.feeds)):
        pass
    return collector.snapshots
