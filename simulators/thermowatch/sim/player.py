"""Sends recorded or simulated data to the broker, at its own pace or faster."""

import time
from collections.abc import Callable, Iterable, Iterator

from thermowatch.engine.plant import Plant
from thermowatch.engine.records import Message, Record, Row
from thermowatch.engine.schema import PlantError
from thermowatch.formats import open_format
from thermowatch.formats.base import NOT_A_NUMBER
from thermowatch.mqtt.client import BrokerError, access_for
from thermowatch.mqtt.limits import SEND_WINDOW
from thermowatch.mqtt.link import Link
from thermowatch.mqtt.outbox import Letter, Outbox
from thermowatch.sim.gateway import Fields
from thermowatch.sim.plant import Moment

_GIVE_UP_AFTER_S = 60.0


def moments_as_messages(plant: Plant, moments: Iterable[Moment]) -> Iterator[Message]:
    encode = _encoder(plant)
    offline: set[str] = set()
    for moment in moments:
        was_offline, offline = offline, (offline - moment.fields.keys()) | moment.offline
        for source in sorted(offline ^ was_offline):
            if told := plant.sources[source].availability:
                yield Message(told.topic, (told.offline if source in offline else told.online).encode(), moment.time_s)
        for source, fields in moment.fields.items():
            for message in encode(source, moment.stamps_s.get(source, moment.time_s), fields):
                yield Message(message.topic, message.payload, moment.time_s)


def records_as_messages(plant: Plant, records: Iterable[Record]) -> Iterator[Message]:
    """A recording's messages as they are, and a table's rows as the source's gateway would send them."""
    encode = _encoder(plant)
    for record in records:
        if isinstance(record, Row):
            fields = {field: raw if bad in (None, NOT_A_NUMBER) else None for field, _, raw, bad in record.readings}
            yield from encode(record.source, record.time_s, fields)
        elif isinstance(record, Message):
            yield record


def _encoder(plant: Plant) -> Callable[[str, float, Fields], list[Message]]:
    formats = {name: open_format(source) for name, source in plant.sources.items()}

    def encode(source: str, time_s: float, fields: Fields) -> list[Message]:
        if plant.sources[source].topic is None:
            raise PlantError(f"sources.{source}.topic", "needed to send this source's data as messages")
        try:
            return [Message(topic, payload, time_s) for topic, payload in formats[source].encode(time_s, fields)]
        except ValueError as error:
            raise PlantError(f"sources.{source}", str(error)) from None

    return encode


def play(
    plant: Plant,
    messages: Iterable[Message],
    speed: float,
    stopped: Callable[[], bool] = bool,
    origin_s: float | None = None,
) -> int:
    """Send each at its time, counted from `origin_s` or the first. Returns how many the broker confirmed.

    Nothing is sent as retained: played data must not outlive the playing.
    """
    link, outbox = Link(access_for(plant)), Outbox(may_respell=False)
    progress = [0, time.monotonic()]

    def work(timeout_s: float) -> None:
        link.poll(timeout_s)
        if link.connection:
            outbox.send(link.connection)
        if outbox.confirmed != progress[0] or not outbox:
            progress[:] = outbox.confirmed, time.monotonic()
        link.require_first_connection()
        if time.monotonic() - progress[1] > _GIVE_UP_AFTER_S:
            raise BrokerError(f"{link.url}: {link.problem or 'the broker confirms nothing'}")
        if problem := outbox.last_refusal or outbox.last_drop:
            raise BrokerError(problem)

    try:
        while link.connection is None:
            work(0.1)
        started_s = time.monotonic()
        for message in messages:
            origin_s = message.arrival_s if origin_s is None else origin_s
            at_s = started_s + (message.arrival_s - origin_s) / speed
            while not stopped() and ((wait_s := at_s - time.monotonic()) > 0 or len(outbox) > SEND_WINDOW):
                work(min(wait_s, 0.1) if wait_s > 0 else 0.1)
            if stopped():
                break
            outbox.put(Letter(message.topic, message.payload, retain=False))
            work(0.0)
        while outbox and not stopped():
            work(0.1)
    finally:
        link.close()
    return outbox.confirmed
