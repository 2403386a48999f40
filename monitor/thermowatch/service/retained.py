"""Clearing what the broker retains on topics that the plant file no longer has."""

import logging
from pathlib import Path

from thermowatch.engine.plant import Plant
from thermowatch.mqtt.outbox import Letter
from thermowatch.service.durable import DurableEngine
from thermowatch.service.store import Store, read_key, saved_times_s
from thermowatch.service.stored import of_each_shard
from thermowatch.service.topics import discovery_topic, result_topic, status_topic

log = logging.getLogger(__name__)


class Retained:
    """A topic is written down before it is used, and struck off only once the broker has cleared it."""

    def __init__(self, plant: Plant, store: Store, shard: int | None) -> None:
        """Every shard's list is read, since the shard that had an asset may itself be gone."""
        self._store = store
        status = status_topic(plant, None)
        results = (result_topic(plant, name) for name in plant.names)  # of every shard
        devices = (discovery_topic(plant, name) for name in plant.names if plant.mqtt.home_assistant)
        self._topics = {status, status_topic(plant, shard), *results, *devices}
        known = set[str]().union(*of_each_shard(plant, lambda path: _published(plant, path)).values())
        current = self._topics | {topic for topic in known if topic.rstrip("0123456789") == f"{status}/"}
        self._cleared = (set(store.get("cleared_topics", [])) & known) - current
        self._gone = known - current - self._cleared
        self._save()

    def tidy(self, durable: DurableEngine) -> None:
        """Call this after recovery, whose results may still be for the old topics."""
        for topic in sorted(self._gone):
            log.info("%s is no longer in the plant file: its retained message is cleared", topic)
            durable.outbox.put(Letter(topic, b"", retain=True))
        if self._gone:  # the results may have moved to new topics
            durable.republish_latest()

    def strike_off(self) -> None:
        """The old topics are cleared, or are another service's."""
        self._cleared, self._gone = self._cleared | self._gone, set()
        self._save()

    def note_progress(self, durable: DurableEngine) -> None:
        if self._gone and not any(letter.erases for letter in durable.outbox.letters()):
            self.strike_off()

    def _save(self) -> None:
        self._store.put("cleared_topics", sorted(self._cleared))
        self._store.put("topics", sorted(self._topics | self._gone))


def _published(plant: Plant, path: Path) -> set[str]:
    """Release 0.1.0 kept no list, but it saved every asset that it watched."""
    topics = read_key(path, "topics")
    return {result_topic(plant, name) for name in saved_times_s(path)} if topics is None else set(topics)
