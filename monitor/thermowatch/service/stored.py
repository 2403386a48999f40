"""What is stored of each asset, in whichever shard's folder saved it last."""

import logging
from pathlib import Path

from thermowatch.engine.engine import Engine
from thermowatch.engine.monitor import Outdated
from thermowatch.engine.plant import Plant
from thermowatch.service import inbox
from thermowatch.service.store import FILE_NAME, StoreError, read_asset, saved_times_s

log = logging.getLogger(__name__)


def latest_files(plant: Plant, *, past_damage: bool = False) -> dict[str, Path]:
    """The state file that holds each asset's latest state. With `past_damage`, a damaged file is only logged."""
    folder, saves = inbox.storage_folder(plant), []
    for path in (*folder.glob(FILE_NAME), *folder.glob(f"shard-*/{FILE_NAME}")):
        try:
            saves += [(saved_s, name, path) for name, saved_s in saved_times_s(path).items()]
        except StoreError as error:
            if not past_damage:
                raise
            log.error("%s", error)
    return {name: path for _, name, path in sorted(saves) if name in plant.assets}


def restore_learning(engine: Engine) -> set[str]:
    """Give the engine a copy of the stored models, with the changes that still wait. Says which assets had any."""
    restored = set()
    for name, path in latest_files(engine.plant).items():
        try:
            engine.monitors[name].restore_learned(read_asset(path, name)["learned"])
            restored.add(name)
        except Outdated as why:
            log.warning("what is stored of %s is not used: %s", name, why)
    for command in inbox.waiting(engine.plant, engine.monitors).values():
        engine.take(command)
        restored.add(command.asset)
    return restored
