"""The name of the service's session at the broker. It goes with the storage folder, but two copies cannot share it."""

import contextlib
import logging
import os
from pathlib import Path

from thermowatch.database import StoreError
from thermowatch.engine.plant import Plant
from thermowatch.service.locks import is_locked
from thermowatch.service.store import Store, read_key

log = logging.getLogger(__name__)


def client_id(plant: Plant, store: Store, shard: int | None) -> str:
    if plant.mqtt.client_id:
        return plant.mqtt.client_id + ("" if shard is None else f"-{shard}")
    if store.get("client_id") is None:
        store.put("client_id", _new_id())
    if not _original(store):  # so it is new, in its place, moved or restored
        store.put("home", os.fsencode(store.path.resolve()))
    return store.get("client_id")


def yield_to_original(plant: Plant, store: Store) -> bool:
    """If the folder is a copy of one that is in use, leave the session to that one. Says whether it did."""
    original = None if plant.mqtt.client_id else _original(store)
    if original is None or not is_locked(original.parent):
        return False
    store.put("client_id", _new_id())
    store.put("filters", [])
    log.warning(
        "%s is a copy of %s, where a service is running: this one takes a session of its own at the broker. "
        "Give it another `mqtt.prefix`, or both will publish on the same topics",
        store.path.parent,
        original.parent,
    )
    return True


def _original(store: Store) -> Path | None:
    """The state file that this one was copied from, while it is still there and has the same session."""
    if home := store.get("home"):
        path = Path(os.fsdecode(home))
        with contextlib.suppress(StoreError, OSError):
            if not path.samefile(store.path) and read_key(path, "client_id") == store.get("client_id"):
                return path
    return None


def _new_id() -> str:
    return f"thermowatch{os.urandom(6).hex()}"
