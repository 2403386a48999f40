"""`thermowatch state export|import`: what assets have learned, for backup and for moving them between shards."""

from pathlib import Path
from typing import Annotated

import typer

from thermowatch.cli.common import Assets, PlantPath, chosen
from thermowatch.database import Damaged
from thermowatch.engine.engine import Engine
from thermowatch.engine.learned import Outdated, restore_model
from thermowatch.engine.plant import Asset
from thermowatch.engine.records import Command
from thermowatch.errors import BadInput
from thermowatch.files.plant_file import load_plant
from thermowatch.files.writing import whole_file
from thermowatch.learning.state import pack
from thermowatch.migrations import TooNew
from thermowatch.service import inbox
from thermowatch.service.store import seal, unseal
from thermowatch.service.stored import restore_learning

FORMAT_VERSION = 1
MAX_FILE_BYTES = 1 << 30
_SIGNATURE = b"thermowatch learned state\n"

app = typer.Typer(no_args_is_help=True)
StateFile = Annotated[Path, typer.Argument(metavar="FILE")]


@app.command("export")
def export_state(plant_path: PlantPath, file: StateFile, assets: Assets = None) -> None:
    """Write what was last saved to a new file. The service may be running."""
    engine = Engine(chosen(load_plant(plant_path), assets))
    stored = restore_learning(engine)
    if not stored or (assets and stored != set(assets)):
        lacking = ", ".join(sorted(set(assets) - stored)) if assets else "any asset"
        raise BadInput(f"{engine.plant.storage_folder}: nothing is stored of {lacking}")
    learned = {name: engine.monitors[name].learned() for name in sorted(stored)}
    with whole_file(file) as out:
        out.write(_SIGNATURE + seal({"version": FORMAT_VERSION, "assets": learned}))
    print(f"Exported {len(learned)} assets to {file}.")


@app.command("import")
def import_state(plant_path: PlantPath, file: StateFile, assets: Assets = None) -> None:
    """Put the file's models in place of the assets' own. The service may be running."""
    engine = Engine(chosen(load_plant(plant_path), assets))
    held = _read(file)
    found = {name: held.get(name) or held.get(asset.renamed_from or "") for name, asset in engine.plant.assets.items()}
    learned = {name: state for name, state in found.items() if state}
    if not learned or (assets and learned.keys() != set(assets)):
        lacking = ", ".join(sorted(set(assets) - learned.keys())) if assets else "any asset of this plant"
        raise BadInput(f"{file}: holds nothing of {lacking}")
    commands = [Command(name, "import", pack(state)) for name, state in learned.items()]
    notes = [note for name, state in learned.items() for note in _misfits(file, engine.monitors[name].asset, state)]
    for command in commands:
        inbox.leave(engine.plant, command)
    for note in notes:
        print(note)
    print(f"Imported {len(learned)} assets. The service takes them up now, or when it next starts.")


def _misfits(file: Path, asset: Asset, learned: dict) -> list[str]:
    """A line for each part that the asset cannot take. It is an error if there is none that it can."""
    try:
        outdated = restore_model(asset, learned).outdated
        if outdated and len(outdated) == len(asset.kind.parts):
            raise Outdated(next(iter(outdated.values())))
    except (Outdated, TooNew) as why:
        raise BadInput(f"{file}: what it holds of {asset.name} does not fit, as {why}; nothing was imported") from None
    return [f"{asset.name} keeps its own {part.title}, as {cause}." for part, cause in outdated.items()]


def _read(file: Path) -> dict[str, dict]:
    try:
        with file.open("rb") as stream:
            if stream.read(len(_SIGNATURE)) != _SIGNATURE or file.stat().st_size > MAX_FILE_BYTES:
                raise BadInput(f"{file}: not a file of `thermowatch state export`, of at most 1 GB")
            content = unseal(stream.read())
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}") from None
    except Damaged as why:
        raise BadInput(f"{file}: damaged, as {why}") from None
    if content["version"] != FORMAT_VERSION:
        raise BadInput(f"{file}: has format {content['version']}, and this release reads {FORMAT_VERSION}")
    return content["assets"]
