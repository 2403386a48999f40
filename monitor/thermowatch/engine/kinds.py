"""The kinds of asset. A name here is a package with a `kind.py`, and a simulator under `sim`."""

import importlib

from thermowatch.contract import Kind

KIND_NAMES = ("tank", "exchanger", "liquid_exchanger", "tower", "spouted_bed")


def load_kind(name: str) -> Kind:
    kind: Kind = importlib.import_module(f"thermowatch.{name}.kind").KIND
    return kind
