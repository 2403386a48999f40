"""What a kind of asset declares, what the engine hands it, and what it hands back."""

from thermowatch.contract.estimate import Alarm, Estimate, Total, Value
from thermowatch.contract.kind import (
    Chart,
    Cycles,
    Example,
    Kind,
    Model,
    Need,
    Part,
    Report,
    Runs,
    Table,
    Training,
    TrainingError,
    deferred,
)
from thermowatch.contract.settings import Duration, Settings, SignalRef, Strict, Wiring, Zone
from thermowatch.contract.signal import Signal
from thermowatch.contract.snapshot import Label, Snapshot

__all__ = [
    "Alarm",
    "Chart",
    "Cycles",
    "Duration",
    "Estimate",
    "Example",
    "Kind",
    "Label",
    "Model",
    "Need",
    "Part",
    "Report",
    "Runs",
    "Settings",
    "Signal",
    "SignalRef",
    "Snapshot",
    "Strict",
    "Table",
    "Total",
    "Training",
    "TrainingError",
    "Value",
    "Wiring",
    "Zone",
    "deferred",
]
