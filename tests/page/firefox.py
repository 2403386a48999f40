"""Debian's Firefox, which Playwright cannot drive, over WebDriver BiDi."""

import itertools
import json
import os
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.support.servers import Process, free_port, program

_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    # The rest only spare CPU.
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtab.preload": False,
    "browser.newtabpage.enabled": False,
    "browser.startup.page": 0,
    "browser.tabs.remote.separatePrivilegedContentProcess": False,
    "extensions.webextensions.remote": False,
    "network.process.enabled": False,
    "ui.prefersReducedMotion": 1,
    "layout.frame_rate": 10,
}


class Firefox:
    def __init__(self, socket):
        self._socket, self._numbers, self.complaints = socket, itertools.count(1), []
        self.ask("session.new", capabilities={})
        self.ask("session.subscribe", events=["log.entryAdded"])
        self.context = self.ask("browsingContext.getTree")["contexts"][0]["context"]

    def ask(self, method, **parameters):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (answer := json.loads(self._socket.recv(90))).get("id") != number:
            self.complaints.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]

    def evaluate(self, script):
        expression, target = f"JSON.stringify({script})", {"context": self.context}
        answer = self.ask("script.evaluate", expression=expression, target=target, awaitPromise=False)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def drag(self, *points):
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in points)
        actions = [first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}]
        mouse = {"type": "pointer", "id": "mouse", "actions": actions}
        self.ask("input.performActions", context=self.context, actions=[mouse])


@contextmanager
def firefox(folder, url):
    port, lines = free_port(), (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in _PREFERENCES.items())
    (folder / "user.js").write_text("".join(lines))
    command = [program("firefox-esr"), "--headless", "--no-remote", "--profile", folder]
    environment = os.environ | {"HOME": str(folder), "TZ": "UTC"}
    with Process([*command, "--remote-debugging-port", port], folder / "firefox.log", env=environment) as process:
        process.wait_until(lambda: "WebDriver BiDi listening" in process.log(), "Firefox")
        with connect(f"ws://127.0.0.1:{port}/session", max_size=None, open_timeout=90, proxy=None) as socket:
            browser = Firefox(socket)
            browser.ask("browsingContext.navigate", context=browser.context, url=url, wait="complete")
            yield browser
