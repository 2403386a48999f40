"""Drafting a plant file, answering what it asks as its owner would, and holding its guesses against the truth."""

import csv
import re
from pathlib import Path

from tests.cli.calling import call
from thermowatch.engine.engine import Engine
from thermowatch.engine.plant import parse_plant
from thermowatch.files.records import read_records

_BLANK = re.compile(r'(\w+) = "FILL IN: (?:[^"\\]|\\.)*"')
_FIELD = re.compile(r'field = "((?:[^"\\]|\\.)*)"')
ANSWERS = {"height_m": 14, "diameter_m": 20, "timezone": "UTC"}


def draft(folder, *arguments):
    path = Path(folder) / f"plant-{len(list(Path(folder).glob('*.toml')))}.toml"
    assert call("init", path, "--from", *arguments) == 0
    return path.read_text(encoding="utf-8")


def asked(text):
    return {found[1] for found in _BLANK.finditer(text)}


def filled(text, units=None, **answers):
    """Only blanks are changed. `units` is by a part of the field's name. Probes go evenly up, in the order given."""
    answers, probes = ANSWERS | answers, []

    def answer(found):
        key, before = found[1], text[text.rfind("\n", 0, found.start()) : found.start()]
        fields = _FIELD.findall(before)
        if key == "unit":
            value = next(unit for part, unit in units.items() if part in fields[-1])
        elif key == "height_m" and fields:
            start = text.rfind("probes = [", 0, found.start())
            count = text.count("{ field", start, re.compile(r"\]\n").search(text, start).end())
            probes.append(start)
            value = round((probes.count(start) - 0.5) * answers["height_m"] / count, 4)
        else:
            value = answers[key]
        return f"{key} = {value!r}"

    return _BLANK.sub(answer, text)


def wiring(text, asset=None):
    """Each signal's field, or list of fields, of the named asset or the only one."""
    assets, fields = parse_plant(text).assets, {}
    (chosen,) = [assets[asset]] if asset else assets.values()
    for binding in chosen.bindings:
        fields.setdefault(binding.signal.name, []).append(binding.field)
    return {signal: each if len(each) > 1 else each[0] for signal, each in fields.items()}


def is_marked(text, key):
    """Whether each line with this key has a mark of doubt in the comment over it."""
    comments = re.findall(rf"(?m)((?:^#.*\n)*)^(?:signals\.)?{key} = ", text)
    return bool(comments) and all("# CHECK: " in each for each in comments)


def replayed(text, *paths):
    """The results by asset."""
    plant, results = parse_plant(text), {}
    for result in Engine(plant).run(read_records(plant, paths)):
        results.setdefault(result.asset, []).append(result)
    return results


def known_share(results, value):
    return sum(result.values[value] is not None for result in results) / len(results)


def write_csv(path, rows, **options):
    with path.open("w", newline="", encoding=options.pop("encoding", "utf-8")) as file:
        csv.writer(file, **options).writerows(rows)
    return path
