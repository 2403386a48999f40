"""Changes that commands leave in the storage folder, for the service to take up now or when it next starts."""

import logging
import os
import time
from collections.abc import Container
from pathlib import Path

from thermowatch.database import Damaged, StoreError
from thermowatch.engine.plant import Plant
from thermowatch.engine.records import Command
from thermowatch.service.store import explained, seal, unseal

log = logging.getLogger(__name__)
FORMAT_VERSION = 1


def leave(plant: Plant, command: Command) -> None:
    folder = plant.storage_folder / "inbox"
    with explained(folder):
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(exist_ok=True)
        draft = folder / f"{time.time_ns()}-{os.urandom(4).hex()}.draft"
        with draft.open("wb") as file:
            file.write(seal({"version": FORMAT_VERSION, "command": command}))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(draft.with_suffix(".command"))


def waiting(plant: Plant, assets: Container[str]) -> dict[Path, Command]:
    """The commands for these assets, oldest first. The rest are another shard's."""
    commands = {}
    for path in sorted((plant.storage_folder / "inbox").glob("*.command")):
        try:
            content = unseal(path.read_bytes())
        except FileNotFoundError:
            continue  # another shard has just taken it
        except (Damaged, OSError) as error:
            log.error("%s cannot be read, and is put by: %s", path, error)
            with explained(path):
                path.replace(path.with_suffix(".unread"))
            continue
        if content["version"] != FORMAT_VERSION:
            raise StoreError(f"{path} was left by a later release of thermowatch")
        name, *rest = content["command"]
        if (command := Command(plant.new_names.get(name, name), *rest)).asset in assets:
            commands[path] = command
    return commands
