"""What we know of one edge node: its aliases, and the state of the metrics that the plant file wants."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass

from thermowatch.formats.base import MAX_NAME_LENGTH, Reading, reading
from thermowatch.formats.sparkplug.sequence import Sequence
from thermowatch.learning.state import State, Stateful

MAX_SPARE_ALIASES = 10_000  # of metrics that no asset wants yet
STEP_S = 0.001


@dataclass(slots=True)
class Tag:
    device: str = ""
    datatype: int = 0
    own_s: float = -math.inf  # the node's time on the latest value
    stamp_s: float = -math.inf  # the time of the latest reading that we made
    holds: bool = False  # whether that reading was a value, which holds until it is withdrawn
    since_gap: bool = True  # whether it came after the start of a gap in the sequence
    value: float | str | None = None
    unit: str = ""  # which only its birth may state


class Node(Stateful):
    saved = ("bd_seq", "had_break", "aliases", "aliases_in_doubt", "suspended", "asked_s", "sequence")

    def __init__(self) -> None:
        self.bd_seq: int | None = None
        self.had_break = False  # in its sequence since its birth, so that a later birth may have been missed
        self.aliases: dict[str, dict[int, list]] = {}  # by born device ("" is the node): name and datatype
        self.aliases_in_doubt = False  # the node may have died and been born again unseen
        self.suspended: list[str] = []  # fields that were withdrawn only because we were away
        self.asked_s = -math.inf  # when a rebirth was last requested
        self.sequence = Sequence()
        self.tags: dict[str, Tag] = {}  # by wanted field

    def learn_aliases(self, device: str, aliases: dict[int, list], needed: set[int], device_is_wanted: bool) -> None:
        self.aliases.pop(device, None)
        room = MAX_SPARE_ALIASES - sum(len(known) + 1 for known in self.aliases.values())
        if device_is_wanted or (room > 0 and len(device) <= MAX_NAME_LENGTH):
            self.aliases[device] = {
                alias: entry
                for count, (alias, entry) in enumerate(aliases.items())
                if alias in needed or (count < room and len(entry[0]) <= MAX_NAME_LENGTH)
            }

    def withdraw(self, time_s: float, why: str, which: Callable[[Tag], bool] = lambda _: True) -> list[Reading]:
        """Bad readings for these metrics, each after its last value whatever the clocks say."""
        readings: list[Reading] = []
        for field, tag in self.tags.items():
            if tag.holds and which(tag):
                tag.holds, tag.stamp_s = False, max(time_s, tag.stamp_s + STEP_S)
                readings.append((field, tag.stamp_s, None, why))
        return readings

    def suspend(self, why: str) -> list[Reading]:
        """Withdraw every value, for all results not yet made, until the sequence shows whether anything was missed."""
        readings = self.withdraw(-math.inf, why)
        self.suspended += [field for field, *_ in readings]
        return readings

    def resume(self, nothing_missed: bool) -> list[Reading]:
        if self.aliases_in_doubt and not nothing_missed:
            self.aliases.clear()
        readings = []
        for field in self.suspended if nothing_missed else ():
            if tag := self.tags.get(field):
                tag.holds, tag.stamp_s = True, tag.stamp_s + STEP_S
                readings.append(reading(field, tag.stamp_s, tag.value))
        self.suspended, self.aliases_in_doubt = [], False
        return readings

    def state(self) -> State:
        return super().state() | {"tags": {field: dataclasses.astuple(tag) for field, tag in self.tags.items()}}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.tags = {field: Tag(*state["tags"].get(field, ())) for field in self.tags}
