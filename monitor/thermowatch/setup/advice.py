"""What looks wrong in a wiring, with the lines to put in the plant file."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from thermowatch.engine.nesting import read_toml
from thermowatch.engine.plant import Asset
from thermowatch.engine.templates import expand
from thermowatch.setup.draft import assignment, header
from thermowatch.setup.kinds import finder
from thermowatch.setup.observed import Fix, Observed

_ONE_PERCENT = (0.003, 0.0105)  # the highest that a command from 0 to 1 reaches, if it is read as percent
_BACKWARDS = 10.0  # times what a meter reads forwards


def fixes(asset: Asset, observed: Observed) -> Iterator[Fix]:
    for binding in {b.signal.name: b for b in asset.bindings if not b.signal.label}.values():
        signal = binding.signal
        series = observed.lists[signal.name] if signal.many else observed.values[signal.name]
        if not (values := series[np.isfinite(series)]).size:
            continue
        if signal.quantity == "ratio" and binding.unit != "ratio" and _ONE_PERCENT[0] < values.max() <= _ONE_PERCENT[1]:
            yield Fix(
                f"{signal.name} never passes 1%, so it may run from 0 to 1", observed.changed(signal.name, unit="ratio")
            )
        is_one_way = signal.quantity == "flow" and signal.name != "flow"
        if is_one_way and -np.percentile(values, 10) > _BACKWARDS * max(values.max(), 0.0) and np.median(values) < 0:
            yield Fix(f"{signal.name} is negative, so its meter may run backwards", observed.negated(signal.name))
    if of_kind := getattr(finder(asset.kind.name), "fixes", None):
        yield from of_kind(observed)


class Written:
    """A plant file's assets as it spells them. Advice is for the table that an asset comes from, `{}` and all."""

    def __init__(self, text: str) -> None:
        written = read_toml(text)["assets"]
        names = list(written)
        numbered = expand("assets", {name: written[name] | {"number": at} for at, name in enumerate(names)})
        self._table_names = {asset: names[table["number"]] for asset, table in numbered.items()}
        self._copies = Counter(self._table_names.values())
        self._tables = expand("assets", {name: written[name] | {"each": None} for name in names})
        self._with_own_table = set(re.findall(r"""(?m)^\s*\[assets\.["']?(.+?)["']?\.signals\]""", text))

    def table(self, asset: str) -> dict[str, Any]:
        return self._tables[self._table_names[asset]]

    def advice(self, asset: str, fix: Fix) -> str:
        """Signals are spelled for the table that they stand in, since TOML takes no mix of the two ways."""
        name = self._table_names[asset]
        by_table: dict[tuple[str, ...], list[str]] = {}
        for key, value in fix.lines.items():
            path = ("assets", name)
            if name in self._with_own_table and key.startswith("signals."):
                by_table.setdefault((*path, "signals"), []).append(assignment(key.removeprefix("signals."), value))
            else:
                by_table.setdefault(path, []).append(assignment(key, value))
        others = f", which changes all {self._copies[name]:,} of its assets," if self._copies[name] > 1 else ""
        parts = [f"{asset}: {fix.seen}"]
        for table, lines in by_table.items():
            parts += [f"  If so, under {header(table)}{others} write:", textwrap.indent("\n".join(lines), "    ")]
        return "\n".join(parts)
