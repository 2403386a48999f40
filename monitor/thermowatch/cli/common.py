"""What the commands share: arguments, and their checks."""

import math
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from thermowatch.contract.settings import parse_duration_s
from thermowatch.engine.plant import Plant
from thermowatch.engine.schema import suggest
from thermowatch.errors import BadInput

PlantPath = Annotated[Path, typer.Argument(metavar="PLANT.toml", help="The plant file.")]
AssetName = Annotated[str, typer.Option("--asset", metavar="NAME", help="An asset of the plant file.")]
Assets = Annotated[list[str] | None, typer.Option("--asset", metavar="NAME", help="Only this asset. May be repeated.")]


def require_asset(plant: Plant, name: str) -> None:
    if name not in plant.assets:
        raise BadInput(f"--asset: there is no asset {name!r}; {suggest(name, plant.assets)}")


def chosen(plant: Plant, assets: list[str] | None) -> Plant:
    for name in assets or ():
        require_asset(plant, name)
    return plant.only(assets) if assets else plant


def duration_s(option: str, text: str | None, default_s: float = math.inf) -> float:
    try:
        return default_s if text is None else parse_duration_s(text)
    except ValueError as error:
        raise BadInput(f"{option}: {error}") from None


def stop_on_signal() -> Callable[[], bool]:
    """From now on SIGTERM and Ctrl-C only ask for a stop. Returns the test for it."""
    asked: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _frame: asked.append(received))
    return lambda: bool(asked)
