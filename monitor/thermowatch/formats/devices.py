"""Keeping apart devices that use the same names. `name@label` is the field of the device that has that label."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from thermowatch.formats.readings import Reading
from thermowatch.learning.state import State, Stateful

SEVERAL_DEVICES = "sent by several devices"
# After a field has changed hands it is trusted again once one device has had it for this long.
CLASH_HOLD_S = 3600.0
_MAX_DEVICE_LENGTH = 1000


def split_field(field: str) -> tuple[str, list[str]]:
    name, *labels = field.split("@")
    return name, labels


def label_words(labels: Iterable[str]) -> dict[str, None]:
    """What may follow an @ to choose a device: a whole label, or the value of a `key=value` one."""
    return dict.fromkeys(word for label in labels for word in (label, label.partition("=")[2]) if word)


class Devices(Stateful):
    saved = ("owners",)

    def __init__(self) -> None:
        self.owners: dict[str, list[Any]] = {}  # by wanted field: its device, and until when it is in doubt
        self.pinned: dict[str, list[tuple[str, list[str], str]]] = {}  # by first label: name, labels and field
        self._wanted: set[str] = set()

    def want(self, field: str) -> None:
        name, labels = split_field(field)
        if labels and field not in self._wanted:
            self.pinned.setdefault(labels[0], []).append((name, labels, field))
        self._wanted.add(field)

    def sort_out(self, readings: list[Reading], labels: Sequence[str], arrival_s: float) -> tuple[list[Reading], str]:
        """The readings, with copies for the fields that choose this device; and a clash, if there is one."""
        if self.pinned:
            readings = readings + self._pinned_copies(readings, labels)
        device, clash = ", ".join(labels)[:_MAX_DEVICE_LENGTH], ""
        for at, (field, time_s, _, _) in enumerate(readings):
            if field not in self._wanted:
                continue
            owner = self.owners.get(field)
            if owner is None:
                self.owners[field] = [device, -math.inf]
            elif owner[0] != device or arrival_s < owner[1]:
                if owner[0] != device:
                    clash = _clash(field, owner[0], device, labels)
                    owner[:] = device, arrival_s + CLASH_HOLD_S
                readings[at] = (field, time_s, None, SEVERAL_DEVICES)
        return readings, clash

    def restore(self, state: State) -> None:
        self.owners = {field: owner for field, owner in state["owners"].items() if field in self._wanted}

    def _pinned_copies(self, readings: list[Reading], labels: Sequence[str]) -> list[Reading]:
        words = label_words(labels)
        fields: dict[str, list[str]] = {}
        for word in words:
            for name, needed, field in self.pinned.get(word, ()):
                if all(label in words for label in needed):
                    fields.setdefault(name, []).append(field)
        return [(field, at_s, value, bad) for name, at_s, value, bad in readings for field in fields.get(name, ())]


def _clash(field: str, before: str, now: str, labels: Sequence[str]) -> str:
    known = set(before.split(", "))
    example = f"{field}@{next((label for label in labels if label not in known), labels[-1]):.200}"
    return f"{field!r} comes from both {before!r:.200} and {now!r:.200}; choose one, as in {example!r}"
