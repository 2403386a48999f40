"""`thermowatch init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from thermowatch.cli.output import console
from thermowatch.engine.examples import example_plant, examples
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.schema import suggest
from thermowatch.errors import BadInput
from thermowatch.files.writing import whole_file

_KIND_HELP = f"{', '.join(examples())}. Repeat it for several. Default: one of each kind."


def init(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The plant file to write.")] = Path("plant.toml"),
    kinds: Annotated[list[str] | None, typer.Option("--kind", metavar="KIND", help=_KIND_HELP)] = None,
) -> None:
    chosen = list(dict.fromkeys(name.strip() for given in kinds or KIND_NAMES for name in given.split(",")))
    for name in chosen:
        if name not in examples():
            raise BadInput(f"--kind: there is no kind {name!r}; {suggest(name, examples())}")
    with whole_file(file) as stream:
        stream.write(example_plant(chosen).encode())
    console().print(
        f"Wrote {file}. Put in your topics and fields, then run: thermowatch check {shlex.quote(str(file))}"
    )
