"""The fields that a plant file wants, looked up by the names and units that tables give them."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from thermowatch.engine.bindings import Binding
from thermowatch.engine.plant import Plant
from thermowatch.engine.stated import unit_fits
from thermowatch.formats.devices import split_field

_AFTER_A_SPACE = r"[\s,/]++(?:in )?([°º℃℉%].*)"
_UNIT_AT_END = {  # by the name's last sign, so that a bracket is sought only where one is closed
    last: re.compile(rf"(.*?\S)(?:{bracketed}|{_AFTER_A_SPACE})", re.DOTALL)
    for last, bracketed in {")": r"\s*+\((.+)\)", "]": r"\s*+\[(.+)\]", "": "(?!)()"}.items()
}
_MAX_NAME_LENGTH = 600  # past it, neither a unit nor Unicode's forms are looked for, which costs its square


class Hit(NamedTuple):
    distance: int  # 0: named with its source; then exactly, but for case and spacing, and with a unit added
    source: str
    field: str
    labels: tuple[str, ...] = ()  # that its device must have
    unit: str = ""


def folded(name: str) -> str:
    """A name without its letter case, its spacing and the mark that keeps it from being a formula."""
    plain = (
        (unicodedata.normalize("NFKC", name) if len(name) <= _MAX_NAME_LENGTH else name).casefold().lstrip("\ufeff'")
    )
    return " ".join(plain.replace("_", " ").split())


def split_unit(name: str) -> tuple[str, str]:
    pattern = _UNIT_AT_END.get(name[-1:], _UNIT_AT_END[""])
    parts = pattern.fullmatch(name) if len(name) <= _MAX_NAME_LENGTH else None
    return (parts[1], (parts[2] or parts[3]).strip()) if parts else (name, "")


class Wanted:
    def __init__(self, plant: Plant) -> None:
        self.bindings: dict[tuple[str, str], Binding] = {}  # by source and field
        for asset in plant.assets.values():
            for binding in asset.bindings:
                self.bindings.setdefault((binding.source, binding.field), binding)
        self.counts = Counter(source for source, _ in self.bindings)
        self._found: dict[str, list[Hit]] = {}  # a thousand devices may share one name
        self._exact: dict[str, list[Hit]] = {}
        self._folded: dict[str, list[Hit]] = {}
        for source, field in self.bindings:
            name, labels = split_field(field)
            spellings = [(f"{source}:{field}", Hit(0, source, field)), (field, Hit(1, source, field))]
            for spelling, hit in [*spellings, *([(name, Hit(1, source, field, tuple(labels)))] if labels else ())]:
                self._exact.setdefault(spelling, []).append(hit)
                self._folded.setdefault(folded(spelling), []).append(hit._replace(distance=2 * hit.distance))

    def look_up(self, name: str) -> list[Hit]:
        if hits := self._found.get(name) or self._search(name):
            self._found[name] = hits
        return hits

    def _search(self, name: str) -> list[Hit]:
        stem, unit = split_unit(name)
        if hits := self._exact.get(name.removeprefix("'")) or self._folded.get(folded(name)):
            # In a name that the plant file spells out, a lone letter may be no unit: Riser (F).
            return [hit._replace(unit=unit) for hit in hits] if len(unit) > 1 else hits
        return [
            hit._replace(distance=3 * bool(hit.distance), unit=unit)
            for hit in (self._folded.get(folded(stem), ()) if unit else ())
            if unit_fits(unit, self.bindings[hit.source, hit.field]) is not None
        ]


def wrong_unit(unit: str, binding: Binding) -> str:
    setting = "its `unit`" + (" or the source's `temperature_unit`" * (binding.signal.quantity == "temperature"))
    return f"{binding.field!r} is in {unit} here, but in {binding.unit} in the plant file; set {setting}"
