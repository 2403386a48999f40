"""The commands."""

from importlib.metadata import version
from typing import Annotated

import typer

from thermowatch.cli import baseline, state
from thermowatch.cli.check import check
from thermowatch.cli.common import UsageError
from thermowatch.cli.demo import demo
from thermowatch.cli.feed import play, record, simulate
from thermowatch.cli.init import init
from thermowatch.cli.replay import replay
from thermowatch.cli.run import run
from thermowatch.cli.train import train
from thermowatch.contract import TrainingError
from thermowatch.engine.schema import PlantError
from thermowatch.files.errors import FileError
from thermowatch.mqtt.client import BrokerError
from thermowatch.service.server import ListenError
from thermowatch.service.store import StoreError

BAD_INPUT = (UsageError, PlantError, FileError, TrainingError)
FAILURES = (BrokerError, StoreError, ListenError, OSError)

# Typer's own tracebacks can show local variables, and one of those is the password.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (demo, init, check, run, replay, record, play, simulate, train):
    app.command()(command)
app.add_typer(baseline.app, name="baseline")
app.add_typer(state.app, name="state")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(version("thermowatch"))
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Watch a thermal plant's MQTT feeds: a number is right, or it is unknown with a reason."""
