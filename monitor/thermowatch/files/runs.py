"""A table of separate runs, with no times."""

import csv
from collections.abc import Iterable
from pathlib import Path

from thermowatch.files.captures import message_parser
from thermowatch.files.streams import Lines
from thermowatch.formats.base import reading


def column_names(path: Path, wanted: Iterable[str]) -> set[str]:
    """Which of the wanted names the file's header has."""
    if message_parser(path):
        return set()
    header = {name.strip().lower() for name in next(csv.reader(Lines(path, "utf-8-sig")), [])}
    return {name for name in wanted if name.lower() in header}


def read_columns(path: Path) -> dict[str, list[float | str | None]]:
    """Each column by its name in lower case. None is an empty cell."""
    header, *rows = csv.reader(Lines(path, "utf-8-sig"))
    return {
        name.strip().lower(): [reading("", None, row[at])[2] if row[at] else None for row in rows]
        for at, name in enumerate(header)
    }
