"""An asset's checked and filtered signals at one moment."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Label(NamedTuple):
    signal: str
    time_s: float  # its own stamp, which may be hours before the snapshot that brings it
    value: float


@dataclass(slots=True)
class Snapshot:
    """Every declared signal but the labels has an entry. One that is bad, stale or not wired is NaN, or []."""

    time_s: float  # since the epoch
    # Since the previous snapshot: more than a period after a gap, and inf at the start of a run of time. A model
    # with stored learning may then be handed any time, even an earlier one, and drops what it kept about "now".
    elapsed_s: float
    values: dict[str, float]
    lists: dict[str, list[float]]  # the `many` signals, in the plant file's order
    stamps_s: dict[str, list[float]]  # when each entry of each signal was sampled; -inf if never
    fresh: set[str]  # signals with a good sample since the previous snapshot: only these may be learned from
    why: dict[str, str] = field(default_factory=dict)  # for each NaN in `values`, as "air_flow is stale"
    labels: list[Label] = field(default_factory=list)

    def lacks(self, *signals: str) -> str | None:
        """Why the first of these single signals is missing, or None if all are there."""
        for signal in signals:
            if signal in self.why:
                return self.why[signal]
        return None
