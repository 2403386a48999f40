"""Makes the dashboards, the alert rules and the example plant file from the kinds' declarations."""

import json
from pathlib import Path
from typing import Any

import yaml

from deploy.generate import alerts, dashboards
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES, load_kind

DEPLOY = Path(__file__).parent.parent
_NOTICE = "# Made by `python -m deploy.generate`. Change the declarations or the generator, not this file.\n"
_BROKER = "mqtt://mosquitto:1883"
_HOSTS = 'hosts = [".thermowatch"]  # Prometheus asks by this name, or one under it; add that of any proxy'


def generated_files() -> dict[Path, str]:
    kinds = [load_kind(name) for name in KIND_NAMES]
    rules = alerts.rules(kinds)
    plant = example_plant(KIND_NAMES, url=_BROKER).replace(f'"{_BROKER}"\n', f'"{_BROKER}"\nusername = "thermowatch"\n')
    plant = plant.replace("[http]\n", f"[http]\n{_HOSTS}\n")
    return {
        DEPLOY / "plant.toml": f"# Made by `python -m deploy.generate`. Copy it, and name the copy in .env.\n{plant}",
        DEPLOY / "prometheus/rules.yaml": _as_yaml(alerts.for_prometheus(rules)),
        DEPLOY / "grafana/rules.yaml": _as_yaml(alerts.for_grafana(rules)),
    } | {
        DEPLOY / f"grafana/dashboards/{name}.json": _as_json(dashboard)
        for name, dashboard in dashboards.all_dashboards(kinds).items()
    }


def _as_yaml(content: dict[str, Any]) -> str:
    # By way of JSON, since YAML would write an anchor for each object that is used twice.
    return _NOTICE + yaml.safe_dump(json.loads(json.dumps(content)), sort_keys=False, allow_unicode=True, width=116)


def _as_json(dashboard: dict[str, Any]) -> str:
    """A line for each panel, so that a change shows as a short diff."""
    panels = ",\n".join(f"    {json.dumps(panel, ensure_ascii=False)}" for panel in dashboard["panels"])
    return (
        json.dumps(dashboard | {"panels": []}, indent=2).replace('"panels": []', f'"panels": [\n{panels}\n  ]') + "\n"
    )
