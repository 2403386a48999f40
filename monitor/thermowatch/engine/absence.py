"""A gateway that has said, on its availability topic, that it is offline."""

from typing import Any

from thermowatch.formats.base import Reading
from thermowatch.learning.state import Stateful

_GREETING_S = 10.0  # a gateway that is back may send its values just before it says so


class Absence(Stateful):
    saved = ("is_offline", "early")

    def __init__(self) -> None:
        self.is_offline = False
        self.early: dict[str, list[Any]] = {}  # by wanted field: the arrival, and the rest of its latest reading

    def set_aside(self, readings: list[Reading], arrival_s: float) -> None:
        self.early.update({field: [arrival_s, *rest] for field, *rest in readings})

    def end(self, now_s: float) -> list[Reading]:
        """What came as the gateway returned. Anything earlier was a bridge's cached value."""
        early, self.early, self.is_offline = self.early, {}, False
        return [
            (field, time_s, value, fault)
            for field, (arrival_s, time_s, value, fault) in early.items()
            if now_s - arrival_s <= _GREETING_S
        ]
