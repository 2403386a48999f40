"""A real Prometheus."""

import json
from urllib.parse import urlencode

import yaml

from deploy.generate import DEPLOY
from tests.deploy.files import load
from tests.support.servers import Process, free_port, get, program


class Prometheus(Process):
    """With the stack's configuration and rules, but quicker, and pointed at one service or at none."""

    def __init__(self, folder, target=None, alertmanager=None):
        config = load("prometheus/prometheus.yaml")
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
        config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
        config["scrape_configs"][0]["static_configs"] = [{"targets": [target] if target else []}]
        if alertmanager:
            config["alerting"] = {"alertmanagers": [{"static_configs": [{"targets": [alertmanager]}]}]}
        (folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
        self.address = f"127.0.0.1:{free_port()}"
        options = {
            "config.file": folder / "prometheus.yaml",
            "storage.tsdb.path": folder,
            "storage.tsdb.retention.time": "100y",
            "web.listen-address": self.address,
        }
        super().__init__(
            [program("prometheus"), *(f"--{k}={v}" for k, v in options.items())], folder / "prometheus.log"
        )

    def ask(self, path, **parameters):
        status, text = get(f"http://{self.address}/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, (parameters, text)
        return json.loads(text)["data"]

    def ever(self, query):
        """The labels of the series that the query has given at any time."""
        return [series["metric"] for series in self.ask("query", query=f"({query})[10m:500ms]")["result"]]

    def firing(self):
        return {alert["labels"]["alertname"] for alert in self.ask("alerts")["alerts"]}
