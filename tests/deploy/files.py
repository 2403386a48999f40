"""The files of deploy/, as they are committed."""

import json
import re

import yaml

from deploy.generate import DEPLOY
from thermowatch.engine.kinds import KIND_NAMES, load_kind


def load(name):
    return yaml.safe_load((DEPLOY / name).read_text(encoding="utf-8"))


def dashboards():
    return {path.stem: json.loads(path.read_bytes()) for path in sorted(DEPLOY.glob("grafana/dashboards/*.json"))}


def grafana_rules():
    return [rule for group in load("grafana/rules.yaml")["groups"] for rule in group["rules"]]


def prometheus_rules():
    return [rule for group in load("prometheus/rules.yaml")["groups"] for rule in group["rules"]]


def awaits_its_occasion(query):
    """Whether it asks for a value that is in no headline or chart, or for its total. A short run may not give it."""
    return any(
        re.search(rf"thermowatch_{kind.name}_(interval_)?{name}\b", query)
        for kind in map(load_kind, KIND_NAMES)
        for value in kind.values
        if not (value.headline or any(value.name in chart.values for chart in kind.charts))
        for name in (value.name, *(total.name for total in kind.totals if total.power == value.name))
    )
