"""Writes docs/reference.md from the declarations."""

import json
import sys
from typing import Literal, get_args, get_origin

from pydantic import ByteSize

from thermowatch.contract import SignalRef
from thermowatch.engine.alarms import COMMON_ALARMS
from thermowatch.engine.kinds import KIND_NAMES, load_kind
from thermowatch.engine.schema import AlarmTuning, AssetTable, Http, Mqtt, PlantFile, Storage
from thermowatch.formats.source import Availability, Source
from thermowatch.sim.plant import simulator_class
from thermowatch.sim.sensors import SENSOR_FAULTS

HEAD = """# Reference

Every key, signal, value, alarm and simulated fault. `make generate` writes this page from the code's declarations.
[The plant file](plant-file.md) explains how they go together, and has `each` and `like`.
"""


def table(columns, rows):
    lines = [f"| {' | '.join(cells)} |" for cells in (columns, ["---"] * len(columns), *rows)]
    return "\n" + "\n".join(lines) + "\n" if rows else ""


def duration(seconds):
    size, unit = next(pair for pair in ((86400, "d"), (3600, "h"), (60, "m"), (1, "s")) if seconds % pair[0] == 0)
    return f"{seconds / size:g}{unit}" if seconds else "0s"


def default(field):
    if field.is_required():
        return "required"
    if field.default in (None, (), [], {}) or field.description.startswith("Required"):
        return ""
    if isinstance(field.default, ByteSize):
        return f"`{field.default / 1e9:g}GB`"
    is_duration = any("parse_duration_s" in repr(item) for item in field.metadata)
    value = duration(field.default) if is_duration else field.default
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def words(choices):
    return f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""


def choices_of(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return [choice for part in get_args(annotation) for choice in choices_of(part)]


def keys(model):
    rows = [
        (f"`{name}`", default(field), field.description + words(choices_of(field.annotation)))
        for name, field in model.model_fields.items()
        if field.description
    ]
    return table(("Key", "Default", "Meaning"), rows)


def rating_keys(settings):
    field = settings.model_fields.get("rating")
    return "\nA `rating` has these keys:\n" + keys(get_args(field.annotation)[0]) if field else ""


def alarms(declared):
    rows = [
        (
            f"`{alarm.name}`",
            alarm.severity,
            alarm.level,
            f"{alarm.raise_at:g}, {alarm.clear_at:g}",
            f"{duration(alarm.delay_s)}, {duration(alarm.clear_delay_s)}",
            alarm.advice,
        )
        for alarm in declared
    ]
    return table(("Alarm", "Severity", "Level", "Raise, clear at", "Delay, to clear", "What to do"), rows)


def signal_row(signal):
    traits = {"required": signal.required, "list": signal.many, "label": signal.label}
    if signal.min_max_age_s:
        traits[f"holds {duration(signal.min_max_age_s)}"] = True
    quantity = "word" if signal.classes else signal.quantity
    described = ", ".join([quantity, *(trait for trait, has in traits.items() if has)])
    return f"`{signal.name}`", described, signal.help + words(signal.classes)


def listed(names):
    return ", ".join(name if " " in name else f"`{name}`" for name in names)


def part_row(kind, part):
    others = [signal.name for signal in kind.signals if signal.name not in part.signals]
    but = f"Any signal but {listed(others)}" if others else "Any signal"
    return part.title.capitalize(), listed(part.settings), min(listed(part.signals), but, key=len)


def kind_section(name):
    kind = load_kind(name)
    faults = [(f"`{n}`", f"{f.default_size:g}", f.help) for n, f in simulator_class(name).faults.items()]
    return (
        f"\n## Kind `{name}`\n\n{kind.help.rstrip('.')}: see [{name}.md]({name}.md).\n"
        + keys(kind.settings)
        + rating_keys(kind.settings)
        + table(("Signal", "Type", "Meaning"), [signal_row(signal) for signal in kind.signals])
        + table(("Value", "Meaning"), [(f"`{v.name}`", v.help + words(v.classes)) for v in kind.published])
        + alarms(kind.alarms)
        + table(
            ("Learned part", "Starts anew with a change of", "Or of the unit or scale of"),
            [part_row(kind, part) for part in kind.parts],
        )
        + table(("Simulated fault", "Default size", "Meaning"), faults)
    )


def page():
    tables = {
        "Top level": PlantFile,
        "`[mqtt]`": Mqtt,
        "`[http]`": Http,
        "`[storage]`": Storage,
        "`[sources.NAME]`": Source,
        "A source's `availability`": Availability,
        "`[assets.NAME]`": AssetTable,
        "A signal": SignalRef,
        "`[assets.NAME.alarms.ALARM]`": AlarmTuning,
    }
    sensor_faults = [(f"`{name}`", meaning) for name, meaning in SENSOR_FAULTS.items()]
    return (
        HEAD
        + "".join(f"\n## {title}\n{keys(model)}" for title, model in tables.items())
        + f"\n## Every kind\n{alarms(COMMON_ALARMS)}{table(('Simulated fault', 'Meaning'), sensor_faults)}"
        + "\n`offset` and `swapped` need a `field`. Without one, any other fault strikes all of the asset's fields.\n"
        + "".join(map(kind_section, KIND_NAMES))
    )


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
