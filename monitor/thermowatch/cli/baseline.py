"""`thermowatch baseline show|reset`"""

from collections.abc import Mapping

import typer

from thermowatch.cli.common import AssetName, PlantPath, require_asset
from thermowatch.cli.output import print_report
from thermowatch.contract import Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.records import Command
from thermowatch.errors import BadInput
from thermowatch.files.plant_file import load_plant
from thermowatch.service import inbox
from thermowatch.service.stored import restore_learning

app = typer.Typer(no_args_is_help=True)


@app.command()
def show(plant_path: PlantPath, asset: AssetName) -> None:
    """Show the baseline as it was last saved."""
    plant = load_plant(plant_path)
    require_asset(plant, asset)
    engine = Engine(plant.only([asset]))
    note = "" if restore_learning(engine) else "Nothing is stored of this asset yet."
    print_report([Table(f"Baseline of {asset}", ("", ""), list(_baseline(engine, asset).items()), note)])


@app.command()
def reset(plant_path: PlantPath, asset: AssetName) -> None:
    """Start a new baseline, as after cleaning, and clear the alarms that the old one raised."""
    plant = load_plant(plant_path)
    require_asset(plant, asset)
    _baseline(Engine(plant.only([asset])), asset)
    inbox.leave(plant, Command(asset, "reset_baseline"))
    print(f"The service starts a new baseline for {asset} now, or when it next starts.")


def _baseline(engine: Engine, asset: str) -> Mapping[str, str | float]:
    monitor = engine.monitors[asset]
    if (baseline := monitor.model.baseline()) is None:
        raise BadInput(f"--asset: a {monitor.asset.kind.name} keeps no baseline")
    return baseline
