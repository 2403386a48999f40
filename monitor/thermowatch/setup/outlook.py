"""Which values and alarms a wiring will give, and which one signal would add most."""

import dataclasses
from collections.abc import Iterable
from typing import NamedTuple

from thermowatch.contract import Need, Signal, Table, Wiring
from thermowatch.engine.plant import Asset


class Gain(NamedTuple):
    signal: Signal
    names: list[str]


def unmet(asset: Asset, wiring: Wiring | None = None) -> dict[str, list[Need]]:
    """By value or alarm. What keeps one away for good is listed in place of what only limits it."""
    found: dict[str, list[Need]] = {}
    for need in asset.kind.needs(asset.settings, wiring or asset.wiring):
        for name in () if need.is_met else need.names:
            found.setdefault(name, []).append(need)
    return {name: [need for need in needs if not need.only] or needs for name, needs in found.items()}


def best_signal(asset: Asset) -> Gain | None:
    """That which adds most values and alarms, with a headline counting twice. None if no one signal adds any."""
    now, gains, own = unmet(asset), [], asset.wiring
    headlines = {value.name for value in asset.kind.values if value.headline}
    for signal in asset.kind.signals:
        wiring = dataclasses.replace(
            own, counts={signal.name: 1, **own.counts}, constants=own.constants - {signal.name}
        )
        try:
            asset.settings.check(wiring)
        except ValueError:
            continue
        then = unmet(asset, wiring)
        if names := [name for name in now if _share(then.get(name)) > _share(now[name])]:
            gains.append(Gain(signal, names))
    return max(gains, key=lambda gain: len(gain.names) + len(headlines.intersection(gain.names)), default=None)


def _share(needs: list[Need] | None) -> float:
    return 1.0 if not needs else 0.5 if needs[0].only else 0.0


def outlooks(assets: Iterable[Asset]) -> list[Table]:
    """One for all the assets that will give the same."""
    alike: dict[str, list[Table]] = {}
    for table in map(_outlook, assets):
        alike.setdefault(repr((table.rows, table.note)), []).append(table)
    return [
        dataclasses.replace(first, title=f"{first.title}, as will {len(more):,} more") if more else first
        for first, *more in alike.values()
    ]


def _outlook(asset: Asset) -> Table:
    lacking, rows = unmet(asset), list[list[str | float]]()
    for sort, outputs in (("values", asset.kind.values), ("alarms", asset.kind.alarms)):
        by_answer: dict[str, list[str]] = {"yes": []}
        for name in (output.name for output in outputs):
            by_answer.setdefault("no, muted" if name in asset.muted else _answer(lacking.get(name)), []).append(name)
        rows += [[sort, ", ".join(names), answer] for answer, names in by_answer.items() if names]
    note = "No one signal would add a value or an alarm."
    if gain := best_signal(asset):
        note = f"The one signal that would add most is `{gain.signal.name}`: {', '.join(gain.names)}."
    return Table(f"What {asset.name} will give", ("", "names", "will come"), rows, note)


def _answer(needs: list[Need] | None) -> str:
    if not needs:
        return "yes"
    takes = "; and ".join(dict.fromkeys(need.what for need in needs))
    return f"only {needs[0].only}; else it takes {takes}" if needs[0].only else f"no, it takes {takes}"
