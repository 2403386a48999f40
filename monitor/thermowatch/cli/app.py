"""The commands. Only the one that is called is imported, so that help and errors come at once."""

from pkgutil import resolve_name
from typing import Annotated

import typer

_COMMANDS = {
    "demo": ("demo:demo", "Watch a simulated plant, faster than life, with a broker of its own."),
    "init": ("init:init", "Write a commented plant file to start from, or draft one from a plant's own data."),
    "check": ("check:check", "Show what arrives, what it will give and what looks wrong. Publishes nothing."),
    "run": ("run:run", "Run the service."),
    "replay": ("replay:replay", "Run recordings or tables through the engine. Touches no broker and no live state."),
    "export": ("export:export", "Write stored results, days, cycles or alarms to files. The service may be running."),
    "record": ("feed:record", "Record the plant's messages from the broker to a file."),
    "play": ("feed:play", "Send recordings or tables to the broker."),
    "simulate": ("feed:simulate", "Simulate the plant, to its broker or a file."),
    "train": ("train:train", "Fit an asset's models to a site's history, and compare them."),
    "baseline": ("baseline:app", "Inspect an asset's healthy baseline, or start a new one."),
    "state": ("state:app", "Export what assets have learned, or import it."),
}


def app_for(arguments: list[str]) -> typer.Typer:
    # Typer's own tracebacks can show local variables, and one of those is the password.
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_options)
    called = next((word for word in arguments if not word.startswith("-")), None)
    for name, (place, summary) in _COMMANDS.items():
        command = resolve_name(f"thermowatch.cli.{place}") if name == called else _only_listed
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, help=summary)
        else:
            app.command(name, help=summary)(command)
    return app


def _only_listed() -> None:
    """Stands in the list of commands for one that is not called."""


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("thermowatch"))
        raise typer.Exit


def _options(
    _version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Watch a thermal plant's MQTT feeds: a number is right, or it is unknown with a reason."""
