"""A plant file, read from its path."""

from pathlib import Path

from thermowatch.engine.plant import Plant, parse_plant
from thermowatch.engine.schema import PlantError
from thermowatch.files.errors import FileError

MAX_PLANT_FILE_BYTES = 20 << 20


def load_plant(path: Path) -> Plant:
    return load_with_text(path)[0]


def load_with_text(path: Path) -> tuple[Plant, str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_PLANT_FILE_BYTES + 1)  # a pipe does not tell its size
        if len(text) > MAX_PLANT_FILE_BYTES:
            raise FileError(path, f"a plant file may hold {MAX_PLANT_FILE_BYTES >> 20} MB at most")
        return parse_plant(text, path.parent), text
    except OSError as error:
        raise FileError(path, str(error.strerror)) from None
    except UnicodeDecodeError:
        raise FileError(path, "not UTF-8 text; save it as UTF-8") from None
    except PlantError as error:
        raise FileError(path, str(error)) from None
