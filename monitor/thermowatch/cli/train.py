"""`thermowatch train`"""

from pathlib import Path
from typing import Annotated

import typer

from thermowatch.cli.common import AssetName, PlantPath, require_asset
from thermowatch.cli.output import print_report
from thermowatch.cli.reading import progress_records
from thermowatch.contract import Runs, Training
from thermowatch.engine.learned import describe
from thermowatch.engine.plant import Asset, Plant
from thermowatch.engine.records import Command
from thermowatch.engine.snapshots import collect_snapshots
from thermowatch.errors import BadInput
from thermowatch.files.plant_file import load_plant
from thermowatch.files.runs import column_names, read_columns
from thermowatch.learning.state import pack
from thermowatch.service import inbox


def train(
    plant_path: PlantPath,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings or tables of the site.")],
    asset_name: AssetName,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Compare the models, and store nothing.")] = False,
) -> None:
    plant = load_plant(plant_path)
    require_asset(plant, asset_name)
    asset = plant.assets[asset_name]
    training = _fit(plant, asset, files)
    print_report(training.report)
    if training.trained is None or dry_run:
        print(f"Nothing was stored: {asset_name} keeps the models that it has.")
        return
    inbox.leave(plant, Command(asset_name, "adopt", pack(describe(asset) | {"trained": training.trained})))
    print(f"Stored in {plant.storage_folder}. The service takes it up now, or when it next starts.")


def _fit(plant: Plant, asset: Asset, files: list[Path]) -> Training:
    runs = asset.kind.runs
    if runs and all(column_names(path, runs.columns) == set(runs.columns) for path in files):
        return runs.fit(asset.settings, asset.wiring, _joined(runs, files))
    if asset.kind.train is None:
        raise BadInput(f"--asset: a {asset.kind.name} has nothing to train")
    with progress_records(plant, files) as records:
        snapshots = collect_snapshots(plant, asset.name, records)
    if not snapshots:
        raise BadInput(f"{files[0]}: holds no signal of {asset.name}; `thermowatch check` shows what it does hold")
    return asset.kind.train(asset.settings, asset.wiring, snapshots)


def _joined(runs: Runs, files: list[Path]) -> dict[str, list[float | str | None]]:
    tables = [read_columns(path) for path in files]
    return {
        name: [cell for table in tables for cell in table.get(name, [None] * len(table[runs.columns[0]]))]
        for name in (*runs.columns, *runs.optional_columns)
        if any(name in table for table in tables)
    }
