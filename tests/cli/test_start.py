"""Help and a plant file's faults come at once, because the models are not imported for them."""

import subprocess
import sys

import pytest

from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES

HEAVY = {"numba", "river", "scipy.linalg", "sklearn", "pandas"}


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "thermowatch.cli.main", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    return done, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_no_library_but_the_one_that_prints_it():
    done, modules = imported("--help")
    assert "replay" in done.stdout and "typer" in modules and not modules & {*HEAVY, "numpy", "pydantic", "pint"}


@pytest.mark.parametrize("command", ["run", "check"])
def test_a_fault_at_the_end_of_a_plant_file_is_told_without_the_models(tmp_path, command):
    (path := tmp_path / "plant.toml").write_text(f"{example_plant(KIND_NAMES)}perod = 1\n", encoding="utf-8")
    done, modules = imported(command, path)
    assert done.returncode == 2 and "did you mean 'period'" in done.stderr
    assert not modules & {*HEAVY, "pint", "tornado"}
