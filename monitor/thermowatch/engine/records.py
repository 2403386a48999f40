"""Everything that can happen to the engine. The same records always give the same results."""

from typing import Literal, NamedTuple

from thermowatch.formats.base import Reading


class Message(NamedTuple):
    topic: str
    payload: bytes
    arrival_s: float
    retained: bool = False


class Row(NamedTuple):
    """Readings of one time from a table, already decoded. Rows come in time order."""

    source: str
    time_s: float
    readings: list[Reading]


class Tick(NamedTuple):
    """The wall clock, given only when all that arrived before it has been given."""

    time_s: float


class Connected(NamedTuple):
    """A new connection. What was sent at QoS 0 since the last is lost, as is the rest unless the session was kept."""

    time_s: float
    session_kept: bool


class Command(NamedTuple):
    asset: str
    action: Literal["reset_baseline", "adopt", "import"]
    packed_state: bytes = b""


Record = Message | Row | Tick | Connected | Command
