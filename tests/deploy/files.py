"""The files of deploy/, as they are committed."""

import json

import yaml

from deploy.generate import DEPLOY


def load(name):
    return yaml.safe_load((DEPLOY / name).read_text(encoding="utf-8"))


def dashboards():
    return {path.stem: json.loads(path.read_bytes()) for path in sorted(DEPLOY.glob("grafana/dashboards/*.json"))}


def grafana_rules():
    return [rule for group in load("grafana/rules.yaml")["groups"] for rule in group["rules"]]


def prometheus_rules():
    return [rule for group in load("prometheus/rules.yaml")["groups"] for rule in group["rules"]]
