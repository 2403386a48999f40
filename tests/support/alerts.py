"""A real Alertmanager, and a webhook for it to call."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from deploy.generate import DEPLOY
from tests.support.servers import Process, free_port, get, program
from thermowatch.contract.settings import parse_duration_s

SHIPPED = DEPLOY / "alertmanager/alertmanager.yaml"


def hurried(config, times=30):
    """A configuration of Prometheus or Alertmanager, with each wait and interval so many times shorter."""
    waits = r"((?:_wait|_interval): )(\w+)"
    return re.sub(waits, lambda found: f"{found[1]}{round(1000 * parse_duration_s(found[2]) / times)}ms", config)


class Alertmanager(Process):
    """With the shipped file, but for its pace and its webhook's port."""

    def __init__(self, folder, webhook):
        self.address = f"127.0.0.1:{free_port()}"
        config = folder / SHIPPED.name
        config.write_text(hurried(SHIPPED.read_text()).replace("127.0.0.1:9099", f"127.0.0.1:{webhook.port}"))
        options = [f"--config.file={config}", f"--storage.path={folder}/alerts", f"--web.listen-address={self.address}"]
        command = [program("prometheus-alertmanager"), *options, "--cluster.listen-address="]
        super().__init__(command, folder / "alertmanager.log")

    def start(self):
        super().start().wait_until(lambda: get(f"http://{self.address}/-/ready")[0] == 200, "Alertmanager")
        return self


class Webhook:
    def __init__(self):
        self.port, self.alerts = free_port(), []
        alerts = self.alerts

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                alerts.extend(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["alerts"])
                self.send_response(200)
                self.end_headers()

        self._server = HTTPServer(("127.0.0.1", self.port), Handler)

    def heard(self):
        """Each alert's name, asset and status, in order."""
        return [(a["labels"]["alertname"], a["labels"].get("asset"), a["status"]) for a in list(self.alerts)]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
