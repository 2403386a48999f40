"""What the commands share: the plant file, and the error that ends a call with status 2."""

import math
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from thermowatch.contract.settings import parse_duration_s
from thermowatch.engine.plant import Plant, parse_plant
from thermowatch.engine.schema import PlantError, suggest

MAX_PLANT_FILE_BYTES = 20 << 20

PlantPath = Annotated[Path, typer.Argument(metavar="PLANT.toml", help="The plant file.")]
AssetName = Annotated[str, typer.Option("--asset", metavar="NAME", help="An asset of the plant file.")]


class UsageError(ValueError):
    """A bad plant file, file or call. The message names the place and the cause."""


def load_plant(path: Path) -> Plant:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_PLANT_FILE_BYTES + 1)  # a pipe does not tell its size
        if len(text) > MAX_PLANT_FILE_BYTES:
            raise UsageError(f"{path}: a plant file may hold {MAX_PLANT_FILE_BYTES >> 20} MB at most")
        return parse_plant(text, path.parent)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except PlantError as error:
        raise UsageError(f"{path}: {error}") from None


def require_asset(plant: Plant, name: str) -> None:
    if name not in plant.assets:
        raise UsageError(f"--asset: there is no asset {name!r}; {suggest(name, plant.assets)}")


def duration_s(option: str, text: str | None, default_s: float = math.inf) -> float:
    try:
        return default_s if text is None else parse_duration_s(text)
    except ValueError as error:
        raise UsageError(f"{option}: {error}") from None


def stop_on_signal() -> Callable[[], bool]:
    """From now on SIGTERM and Ctrl-C only ask for a stop. Returns the test for it."""
    asked: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _frame: asked.append(received))
    return lambda: bool(asked)
