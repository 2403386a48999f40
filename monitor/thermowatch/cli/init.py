"""`thermowatch init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from thermowatch.cli.common import duration_s
from thermowatch.cli.output import console
from thermowatch.engine.blanks import listed_blanks
from thermowatch.engine.examples import example_plant, examples
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.nesting import read_toml
from thermowatch.engine.schema import suggest
from thermowatch.errors import BadInput, Failure
from thermowatch.files.writing import whole_file
from thermowatch.setup.draft import CHECK

_KIND_HELP = f"{', '.join(examples())}. Repeat it for several. Default: one of each kind, or those that --from shows."
_FROM_HELP = "Draft it from a table, a recording, a folder of them, or mqtt://HOST/FILTER. Repeat it for several files."
_LISTEN_S = 30.0
_DATA_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".jsonl", ".gz")


def init(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The plant file to write.")] = Path("plant.toml"),
    kinds: Annotated[list[str] | None, typer.Option("--kind", metavar="KIND", help=_KIND_HELP)] = None,
    feeds: Annotated[list[str] | None, typer.Option("--from", metavar="FILE|URL", help=_FROM_HELP)] = None,
    duration: Annotated[str | None, typer.Option(metavar="30s", help="How long to listen to a broker.")] = None,
) -> None:
    chosen = list(dict.fromkeys(name.strip() for given in kinds or () for name in given.split(",")))
    for name in chosen:
        if name not in examples():
            raise BadInput(f"--kind: there is no kind {name!r}; {suggest(name, examples())}")
    is_broker = any("://" in feed for feed in feeds or ())
    if duration and not is_broker:
        raise BadInput("--duration: it is for a broker, as in --from mqtt://HOST/FILTER")
    with whole_file(file) as stream:
        if not feeds:
            text = example_plant(chosen or KIND_NAMES)
        else:
            wanted = list(dict.fromkeys(examples()[name][0] for name in chosen))
            text = _from_broker(feeds, wanted, duration) if is_broker else _from_files(feeds, wanted)
        stream.write(text.encode())
    check = " ".join(
        ["thermowatch check", shlex.quote(str(file)), *map(_as_arguments, [] if is_broker else feeds or [])]
    )
    if not feeds:
        console().print(f"Wrote {file}. Put in your topics and fields, then run: {check}", soft_wrap=True)
        return
    content = read_toml(text)
    console().print(f"Wrote {file}, with {', '.join(content['assets'])}.")
    if asked := listed_blanks(content):
        console().print(f"It is refused until you fill in what the data cannot tell:{asked}")
    if doubts := text.count(f"\n# {CHECK}"):
        console().print(f"Read the guesses that are marked {CHECK.strip(': ')}, of which there are {doubts}.")
    console().print(f"Then run: {check}", soft_wrap=True)


def _paths(feeds: list[str]) -> list[Path]:
    """A folder stands for the tables and recordings in it."""
    paths = []
    for path in map(Path, feeds):
        if not path.exists():  # it may be a broker's address with a password, and no scheme
            named = "that file" if "@" in str(path) else path
            raise BadInput(f"--from: {named} does not exist; a broker is written as mqtt://HOST/FILTER")
        inside = (each for each in sorted(path.glob("[!.~]*")) if each.suffix.lower() in _DATA_SUFFIXES)
        if not (found := list(inside) if path.is_dir() else [path]):
            raise BadInput(f"{path}: it holds no file that ends in {', '.join(_DATA_SUFFIXES)}")
        paths += found
    return list(dict.fromkeys(paths))


def _as_arguments(feed: str) -> str:
    """`check` takes no folder, so it gets a pattern for each sort of file in one."""
    quoted = shlex.quote(str(Path(feed)))
    if not Path(feed).is_dir():
        return quoted
    return " ".join(f"{quoted}/*{suffix}" for suffix in sorted({path.suffix for path in _paths([feed])}))


def _from_files(feeds: list[str], kinds: list[str]) -> str:
    from thermowatch.setup.plant_file import plant_text, survey_files  # a plain `init` needs none of this

    return plant_text(survey_files(_paths(feeds)), ", ".join(Path(feed).name or feed for feed in feeds[:3]), kinds)


def _from_broker(feeds: list[str], kinds: list[str], duration: str | None) -> str:
    from thermowatch.setup.broker import hear, parse_broker
    from thermowatch.setup.from_messages import survey_messages
    from thermowatch.setup.plant_file import plant_text
    from thermowatch.setup.survey import Survey

    if len(feeds) > 1:
        raise BadInput("--from: give one broker, or else files")
    broker, listen_s, survey = parse_broker(feeds[0]), duration_s("--duration", duration, _LISTEN_S), Survey()
    console(stderr=True).print(f"Listening to {broker} for {listen_s:g} s; Ctrl-C ends it sooner.")
    if not (messages := hear(broker, listen_s)):
        raise Failure(f"{broker}: no message came; look at the filter, or listen for longer, as with --duration 5m")
    survey_messages(messages, survey, str(broker))
    return plant_text(survey, str(broker), kinds, broker.lines)
