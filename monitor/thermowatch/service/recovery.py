"""Bringing each asset back from the last checkpoint. No state is dropped without a word and a copy."""

import contextlib
import logging
from collections.abc import Iterator

from thermowatch.database import Damaged, StoreError
from thermowatch.engine.engine import Engine
from thermowatch.engine.learned import Outdated
from thermowatch.engine.monitor import Monitor
from thermowatch.engine.plant import Plant
from thermowatch.learning.state import State
from thermowatch.migrations import TooNew
from thermowatch.service.store import Store, read_asset, saved_times_s, unseal
from thermowatch.service.stored import Saved, latest_saves

log = logging.getLogger(__name__)


def restore_assets(engine: Engine, store: Store) -> None:
    saves = latest_saves(engine.plant, past_damage=True)  # another shard's file must not stop this one
    new = []
    for name, monitor in engine.monitors.items():
        own, former = saves.get(name), saves.get(monitor.asset.renamed_from or "")
        try:
            if own:
                _restore(monitor, own, store)
            if former and monitor.inherited_s != former.time_s:
                _inherit(monitor, former, store, has_own=bool(own))
        except TooNew as why:
            raise StoreError(f"{store.path}: cannot read what {name} has learned, as {why}") from None
        if not (own or former):
            new.append(name)
    if new:
        log.info("nothing is stored of %s: starting from the shipped models", _some(new))
    _name_orphans(engine.plant, store)


def _read(saved: Saved, store: Store) -> State:
    state: State = store.asset(saved.name) if saved.path == store.path else read_asset(saved.path, saved.name)
    return state


def _restore(monitor: Monitor, saved: Saved, store: Store) -> None:
    name = monitor.asset.name
    try:
        restored = monitor.restore(_read(saved, store), _kept_aside(saved.name, store))
    except (Outdated, Damaged) as why:
        store.set_aside(saved.name, str(why))
        then = "goes back to what it had learned before" if _take_back(monitor, store) else "starts afresh"
        log.warning("what %s had learned is set aside in %s, as %s; it %s", name, store.path, why, then)
        return
    if restored.outdated:
        store.set_aside(saved.name, "; ".join(dict.fromkeys(restored.outdated.values())))
    for part, cause in restored.outdated.items():
        then = "goes back to the one that it had with these settings" if part in restored.replaced else "starts afresh"
        log.warning("the %s of %s is set aside in %s, as %s; it %s", part.title, name, store.path, cause, then)


def _inherit(monitor: Monitor, former: Saved, store: Store, *, has_own: bool) -> None:
    """An asset that has already run under its new name keeps its own samples, time and totals."""
    name, present = monitor.asset.name, monitor.state()
    _restore(monitor, former, store)
    if has_own:
        monitor.inputs.restore(present["inputs"])
        monitor.timeline.restore(present["timeline"])
        monitor.energy.restore(present["energy"])
        store.set_aside(name, f"it took over from {former.name}")
    monitor.inherited_s, monitor.latest = former.time_s, None
    log.info("%s carries on with what it learned as %s", name, former.name)


def _kept_aside(name: str, store: Store) -> Iterator[State]:
    for sealed in store.kept_aside(name):
        with contextlib.suppress(Damaged):
            yield unseal(sealed)["learned"]


def _take_back(monitor: Monitor, store: Store) -> bool:
    for learned in _kept_aside(monitor.asset.name, store):
        with contextlib.suppress(Outdated):
            monitor.restore_learned(learned)
            return True
    return False


def _name_orphans(plant: Plant, store: Store) -> None:
    """It is a warning only at the first start without them: an asset may well be gone for good."""
    times_s = saved_times_s(store.path)
    if orphans := sorted(times_s.keys() - plant.names - plant.new_names.keys()):
        is_news = max(times_s[name] for name in orphans) == max(times_s.values())
        log.log(
            logging.WARNING if is_news else logging.INFO,
            "the plant file no longer has %s, whose learning stays in %s. To carry it over to a new name, add "
            'renamed_from = "%s" to that asset and restart',
            _some(orphans),
            store.path,
            orphans[0],
        )


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
