"""Has the models' kernels ready before the first message comes."""

import subprocess
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from thermowatch.contract import Kind
from thermowatch.engine.kinds import load_kind
from thermowatch.physics.compiled import cache_folder


def warm_up(kinds: Sequence[Kind]) -> None:
    """The compiler never gives back some 90 MB, so another process fills the cache, and this one only reads it."""
    folders = {kind.name: cache_folder(Path(str(files(f"thermowatch.{kind.name}")))) for kind in kinds if kind.warm_up}
    marks = {name: Path(folder, "warm") for name, folder in folders.items() if folder}
    if cold := [name for name, mark in marks.items() if not mark.exists()]:
        # Should it fail, they are compiled here, which shows the error.
        subprocess.run([sys.executable, "-P", "-m", __name__, *cold], stderr=subprocess.DEVNULL, check=False)
    for kind in kinds:
        if kind.warm_up:
            kind.warm_up()
    for name in cold:
        marks[name].touch()


if __name__ == "__main__":
    for step in filter(None, (load_kind(name).warm_up for name in sys.argv[1:])):
        step()
