"""The tutorial's commands and edits, read from its page. Only ports, and the time spent waiting, are changed."""

import csv
import json
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode

import pytest

from tests.deploy.grafana import interpolated
from tests.support.alerts import Webhook, hurried
from tests.support.servers import Process, Thermowatch, free_port, get, is_listening, program, thermowatch, wait_for

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


class Newcomer(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.jobs, self.said = folder, [], {}
        self.ports = {usual: free_port() for usual in ("1883", "9873", "9090", "9093")}
        self.ports["9099"] = self.enter_context(Webhook()).port
        for name in ("docs/examples", "deploy/alertmanager", "deploy/prometheus", "deploy/grafana"):
            shutil.copytree(ROOT / name, folder / name)
        for path in (*folder.glob("docs/*/*.toml"), *folder.glob("deploy/*/*.yaml")):
            path.write_text(hurried(self.moved(path.read_text(encoding="utf-8"))), encoding="utf-8")

    def moved(self, text):
        return re.sub(rf"\b({'|'.join(self.ports)})\b", lambda port: str(self.ports[port[0]]), text)

    def follow(self, heading):
        """Gives that section's text."""
        section = self.moved(PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0])
        for language, block in re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL):
            for line in block.replace("\\\n", "").splitlines():
                (self.edit if language == "toml" else self.type)(line)
        return section

    def edit(self, line):
        text, count = re.subn(rf"(?m)^{line.split()[0]} = .*", line, self.draft.read_text(encoding="utf-8"))
        assert count == 1, line
        self.draft.write_text(text, encoding="utf-8")

    def type(self, line):
        name, *arguments = shlex.split(line.removesuffix("&"))
        if line.endswith("&"):
            self.start(name, arguments)
        elif name == "thermowatch":
            self.said[arguments[0]] = thermowatch(*arguments, cwd=self.folder, check=True).stdout
            if arguments[0] == "init":
                self.draft = self.folder / arguments[1]
        else:  # a question, which is asked again until there is an answer
            command = [program(name), *arguments]
            self.said[name] = wait_for(lambda: subprocess.run(command, capture_output=True, text=True).stdout.strip())

    def start(self, name, arguments):
        log_path = self.folder / f"job-{len(self.jobs)}.log"
        if name == "thermowatch":
            job = Thermowatch(arguments, log_path, cwd=self.folder)
        else:
            job = Process([program(name), *arguments], log_path, cwd=self.folder)
        self.jobs.append(self.enter_context(job))
        for port in self.ports.values():
            if str(port) in " ".join(arguments):
                job.wait_until(lambda port=port: is_listening(port))

    def ask(self, path, **parameters):
        status, text = get(f"http://127.0.0.1:{self.ports['9090']}/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, text
        return json.loads(text)["data"]


@pytest.fixture
def newcomer(tmp_path):
    with Newcomer(tmp_path) as started:
        yield started


def test_the_tests_below_leave_no_section_out():
    assert re.findall(r"(?m)^## (.*)", PAGE) == ["From an export to a report", "From a broker to Grafana", "An alert"]


def test_from_an_export_to_a_report(newcomer, tmp_path):
    section = newcomer.follow("From an export to a report")
    assert "Doubt" not in newcomer.said["check"] and "State of charge" in (tmp_path / "report.html").read_text("utf-8")
    days = list(csv.DictReader((tmp_path / "days.csv").read_text("utf-8-sig").splitlines()))
    energies_mj = [float(day[f"{way}_joules"]) / 1e6 for day in days for way in ("charged", "discharged")]
    assert energies_mj == pytest.approx([int(re.search(r"(\d+) MJ", section)[1])] * 4, rel=0.1)


def test_from_a_broker_to_grafana_and_alertmanager(newcomer, tmp_path):
    section = newcomer.follow("From a broker to Grafana")
    assert 0 <= float(re.search(r'asset="tank".* => (\S+)', newcomer.said["promtool"])[1]) <= 1
    assert get(re.search(r"<(http.*?)>", section)[1])[0] == 200
    dashboard = json.loads((tmp_path / re.search(r"`(\S+\.json)`", section)[1]).read_bytes())
    for title in ("Asset", "State of charge", "Temperature by height", "Alarms", "Signals"):
        for panel in [panel for panel in dashboard["panels"] if panel["title"] == title] or pytest.fail(title):
            for target in panel["targets"]:
                assert newcomer.ask("query", query=interpolated(target["expr"], "tank"))["result"], target

    # The alert itself would take a minute to come. tests/deploy/test_alerts.py follows one all the way.
    section = newcomer.follow("An alert")
    assert newcomer.said["amtool"].startswith("Alertname")
    assert newcomer.jobs[int(re.search(r"kill %(\d)", section)[1]) - 1].command[0] == "simulate"
    (found,) = wait_for(lambda: newcomer.ask("alertmanagers")["activeAlertmanagers"])
    assert str(newcomer.ports["9093"]) in found["url"]
    assert "ThermowatchBlind" in {rule["name"] for group in newcomer.ask("rules")["groups"] for rule in group["rules"]}
    assert all(job.process.poll() is None for job in newcomer.jobs)
