"""Listening to a plant's topics, apart from the service and its session."""

import logging
import math
import time
from collections.abc import Callable, Generator, Iterator

from thermowatch.engine.plant import Plant
from thermowatch.engine.records import Message
from thermowatch.formats import open_format
from thermowatch.mqtt.client import Access, BrokerError, access_for
from thermowatch.mqtt.filters import without_overlaps
from thermowatch.mqtt.link import Link

log = logging.getLogger(__name__)


def listen(plant: Plant, duration_s: float = math.inf, stopped: Callable[[], bool] = bool) -> Iterator[Message]:
    """Raises BrokerError if the first connection or a subscription fails. Later breaks are ridden out."""
    filters = without_overlaps(
        each for source in plant.sources.values() for each in open_format(source).topic_filters()
    )
    if not filters:
        raise BrokerError("no source has a `topic` to listen to")
    yield from listen_to(access_for(plant), filters, duration_s, stopped)


def listen_to(
    access: Access, filters: list[str], duration_s: float, stopped: Callable[[], bool] = bool
) -> Generator[Message, None, None]:
    """The time counts from the first connection, since a broker that ignores MQTT 5 is slow to show it."""
    link, until_s = Link(access), math.inf
    try:
        while time.monotonic() < until_s and not stopped():
            is_new = link.poll(0.1)
            link.require_first_connection()
            if (connection := link.connection) is None:
                continue
            if is_new:
                connection.subscribe(filters, [])
                until_s = min(until_s, time.monotonic() + duration_s)
                if link.connections > 1:
                    log.warning("the connection broke, and what was sent meanwhile is missing")
            for topic_filter, reason in connection.refused_filters.items():
                raise BrokerError(f"the broker refused the subscription to {topic_filter}: {reason}")
            deliveries = connection.acknowledge()
            yield from (delivery.message for delivery in deliveries)
    finally:
        link.close()
