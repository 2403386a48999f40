"""Bringing each asset back from the last checkpoint. No state is dropped without a word and a copy."""

import contextlib
import logging

from thermowatch.engine.engine import Engine
from thermowatch.engine.monitor import Monitor, Outdated
from thermowatch.service.store import Damaged, Store, read_asset, unseal
from thermowatch.service.stored import latest_files

log = logging.getLogger(__name__)


def restore_assets(engine: Engine, store: Store) -> None:
    files = latest_files(engine.plant, past_damage=True)  # another shard's file must not stop this one
    if new := [name for name in engine.monitors if name not in files]:
        log.info("nothing is stored of %s: starting from the shipped models", _some(new))
    for name, path in files.items():
        monitor = engine.monitors[name]
        try:
            monitor.restore(store.asset(name) if path == store.path else read_asset(path, name))
        except (Outdated, Damaged) as why:
            store.set_aside(name, str(why))
            then = "goes back to what it learned with these settings" if _take_back(monitor, store) else "starts afresh"
            log.warning("what %s had learned is set aside in %s, as %s; it %s", name, store.path, why, then)


def _take_back(monitor: Monitor, store: Store) -> bool:
    for sealed in store.kept_aside(monitor.asset.name):
        with contextlib.suppress(Outdated, Damaged):
            monitor.restore_learned(unseal(sealed)["learned"])
            return True
    return False


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
