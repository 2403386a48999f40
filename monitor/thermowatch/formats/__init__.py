"""Message formats. Each module turns a message into readings, and readings back into messages."""

import importlib

from thermowatch.formats.base import Format
from thermowatch.formats.source import Source


def open_format(source: Source) -> Format:
    made: Format = importlib.import_module(f"thermowatch.formats.{source.format}").FORMAT(source)
    return made
