"""What an asset has learned, with all that it rests on, and which parts of it still fit an edited plant file."""

from collections.abc import Iterable
from functools import reduce
from operator import getitem
from typing import NamedTuple

from thermowatch.contract import Model, Part
from thermowatch.engine.plant import Asset
from thermowatch.learning.state import State
from thermowatch.migrations import Units, upgrade


class Outdated(ValueError):
    """None of what was learned fits the asset as the plant file now describes it."""


class Restored(NamedTuple):
    model: Model
    outdated: dict[Part, str]  # the parts that no longer fit, and why
    replaced: set[Part]  # those of them that another record could supply


def describe(asset: Asset) -> State:
    """All that an asset's learning may rest on."""
    units: Units = {}
    for binding in asset.bindings:
        entries = units.setdefault(binding.signal.name, [{} for _ in range(asset.wiring.counts[binding.signal.name])])
        entries[binding.entry][binding.field] = [binding.gain * binding.weight, binding.offset]
    for signal, entry, value, _ in asset.constants:
        units.setdefault(signal, [{} for _ in range(asset.wiring.counts[signal])])[entry][f"constant {entry}"] = [
            0.0,
            value,
        ]
    settings = asset.settings.basis(asset.wiring)
    return {"kind": asset.kind.name, "version": asset.kind.state_version, "settings": settings, "units": units}


def outdated_parts(asset: Asset, record: State) -> dict[Part, str]:
    """Brings the record to today's form, and says why each part of it that does not fit does not."""
    now = describe(asset)
    if record["kind"] != now["kind"]:
        raise Outdated(f"it was learned for a {record['kind']}")
    upgrade(record, now["version"], now["units"])
    keys = asset.settings.changes_from(record["settings"], asset.wiring)
    signals = [name for name, entries in now["units"].items() if _is_rescaled(record["units"].get(name, []), entries)]
    outdated = {}
    for part in asset.kind.parts:
        causes = [key for key in part.settings if key in keys]
        causes += [f"the unit or scale of {name}" for name in part.signals if name in signals]
        if causes:
            outdated[part] = f"{', '.join(causes)} changed"
    return outdated


def restore_model(asset: Asset, record: State, others: Iterable[State] = ()) -> Restored:
    """A part that does not fit comes from the first of the `others` that it does fit in, or else starts anew."""
    model, outdated = asset.kind.model(asset.settings, asset.wiring), outdated_parts(asset, record)
    donors: dict[Part, State] = {}
    for other in others if outdated else ():
        if other["kind"] == asset.kind.name:
            unfit = outdated_parts(asset, other)
            donors = {part: other["model"] for part in outdated if part not in unfit} | donors
    try:
        for part in outdated:
            _graft(part, donors.get(part) or model.state(), record["model"])
        model.restore(record["model"])
    except (LookupError, TypeError, ValueError) as error:
        raise Outdated(f"the model cannot read it ({error!r})") from None
    return Restored(model, outdated, set(donors))


def adopt(asset: Asset, model: Model, record: State) -> None:
    """Give the model what `train` left, unless the plant file has outdated it since."""
    for part, why in outdated_parts(asset, record).items():
        if part.trained:
            raise Outdated(f"{why} since it was trained")
    model.adopt(record["trained"])


def _is_rescaled(then: list[dict[str, list[float]]], now: list[dict[str, list[float]]]) -> bool:
    """The same field in another unit, or a sum of more or fewer. A new field brings its own unit, and is no change."""
    before = {field: (unit, len(entry)) for entry in then for field, unit in entry.items()}
    return any(before.get(field) not in (None, (unit, len(entry))) for entry in now for field, unit in entry.items())


def _graft(part: Part, source: State, target: State) -> None:
    for path in part.saved:
        *parents, name = path.split(".")
        reduce(getitem, parents, target)[name] = reduce(getitem, parents, source)[name]
