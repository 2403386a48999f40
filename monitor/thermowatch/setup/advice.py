"""What looks wrong in a wiring, with the lines to put in the plant file."""

import re
import textwrap
from collections.abc import Iterator

import numpy as np

from thermowatch.engine.nesting import read_toml
from thermowatch.engine.plant import Asset
from thermowatch.engine.templates import expand
from thermowatch.setup.draft import assignment, header
from thermowatch.setup.history import Fix, History
from thermowatch.setup.kinds import finder

_ONE_PERCENT = (0.003, 0.0105)  # the highest that a command from 0 to 1 reaches, if it is read as percent
_BACKWARDS = 10.0  # times what a meter reads forwards


def fixes(asset: Asset, history: History) -> Iterator[Fix]:
    for binding in {b.signal.name: b for b in asset.bindings if not b.signal.label}.values():
        signal = binding.signal
        series = history.lists[signal.name] if signal.many else history.values[signal.name]
        if not (values := series[np.isfinite(series)]).size:
            continue
        if signal.quantity == "ratio" and binding.unit != "ratio" and _ONE_PERCENT[0] < values.max() <= _ONE_PERCENT[1]:
            yield Fix(
                f"{signal.name} never passes 1%, so it may run from 0 to 1", history.changed(signal.name, unit="ratio")
            )
        is_one_way = signal.quantity == "flow" and signal.name != "flow"
        if is_one_way and -np.percentile(values, 10) > _BACKWARDS * max(values.max(), 0.0) and np.median(values) < 0:
            yield Fix(f"{signal.name} is negative, so its meter may run backwards", history.negated(signal.name))
    if of_kind := getattr(finder(asset.kind.name), "fixes", None):
        yield from of_kind(history)


class Written:
    """A plant file's assets as it spells them."""

    def __init__(self, text: str) -> None:
        self.tables = expand("assets", read_toml(text)["assets"])
        self._with_own_table = set(re.findall(r"""(?m)^\s*\[assets\.["']?(.+?)["']?\.signals\]""", text))

    def advice(self, asset: str, fix: Fix) -> str:
        """Signals are spelled for the table that they stand in, since TOML takes no mix of the two ways."""
        is_apart = any(asset == name or "{}" in name for name in self._with_own_table)
        by_table: dict[tuple[str, ...], list[str]] = {}
        for key, value in fix.lines.items():
            table = ("assets", asset, *["signals"] * (is_apart and key.startswith("signals.")))
            by_table.setdefault(table, []).append(assignment(key.removeprefix("signals." * is_apart), value))
        parts = [f"{asset}: {fix.seen}"]
        for table, lines in by_table.items():
            parts += [f"  If so, under {header(table)} write:", textwrap.indent("\n".join(lines), "    ")]
        return "\n".join(parts)
