"""Help and a plant file's faults come at once, because the models are not imported for them."""

import subprocess
import sys

HEAVY = {"numba", "river", "scipy", "sklearn", "pandas"}


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "thermowatch.cli.main", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    return done, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_no_library_but_the_one_that_prints_it():
    done, modules = imported("--help")
    assert "replay" in done.stdout and "typer" in modules and not modules & {*HEAVY, "numpy", "pydantic", "pint"}
