"""What is stored of each asset, in whichever shard's folder saved it last."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from thermowatch.database import StoreError
from thermowatch.engine.engine import Engine
from thermowatch.engine.learned import Outdated
from thermowatch.engine.plant import Plant
from thermowatch.migrations import TooNew
from thermowatch.service import inbox
from thermowatch.service.store import read_asset, saved_times_s, state_files

log = logging.getLogger(__name__)
T = TypeVar("T")


class Saved(NamedTuple):
    time_s: float
    name: str
    path: Path


def of_each_shard(plant: Plant, read: Callable[[Path], T], *, past_damage: bool = True) -> dict[Path, T]:
    """What `read` finds in each state file. One shard's damage must not stop another, so it is only logged."""
    found = {}
    for path in state_files(plant.storage_folder):
        try:
            found[path] = read(path)
        except StoreError as error:
            if not past_damage:
                raise
            log.error("%s", error)
    return found


def latest_saves(plant: Plant, *, past_damage: bool = False) -> dict[str, Saved]:
    """By the name that it was saved under."""
    by_file = of_each_shard(plant, saved_times_s, past_damage=past_damage)
    saves = (Saved(saved_s, name, path) for path, times_s in by_file.items() for name, saved_s in times_s.items())
    return {saved.name: saved for saved in sorted(saves)}


def restore_learning(engine: Engine) -> set[str]:
    """Give the engine a copy of the stored models, with the changes that still wait. Says which assets had any."""
    restored, saves = set(), latest_saves(engine.plant)
    for name, monitor in engine.monitors.items():
        own, former = saves.get(name), saves.get(monitor.asset.renamed_from or "")
        state = own and read_asset(own.path, name)
        if former and not (state and state.get("inherited_s") == former.time_s):
            state = read_asset(former.path, former.name)
        if not state:
            continue
        try:
            for part, cause in monitor.restore_learned(state["learned"]).outdated.items():
                log.warning("the stored %s of %s is not used, as %s", part.title, name, cause)
            restored.add(name)
        except (Outdated, TooNew) as why:
            log.warning("what is stored of %s is not used, as %s", name, why)
    for command in inbox.waiting(engine.plant, engine.monitors).values():
        engine.take(command)
        restored.add(command.asset)
    return restored
