"""The demo, as the terminal, the page and Prometheus see it."""

import os
import re
import signal
import subprocess
import sys

from playwright.sync_api import expect

from tests.deploy.files import awaits_its_occasion, dashboards, grafana_rules, prometheus_rules
from tests.deploy.grafana import interpolated
from tests.page.browser import opened
from tests.support import hurried_demo
from tests.support.prometheus import Prometheus
from tests.support.replay import DAY_S, replay, simulated_rows
from tests.support.servers import COMMAND, Served, get, program, thermowatch
from thermowatch.cli.demo import ASSETS, SPEED, STORY
from thermowatch.engine.examples import example_plant, examples

HURRIED = (sys.executable, "-P", hurried_demo.__file__)
STORY_S = 100  # of the demo's own two minutes, which leaves time for a cold start
# These have a series only once something has gone wrong that the demo does not play.
ONLY_IN_TROUBLE = {"thermowatch_state_set_aside_timestamp_seconds"}


def test_it_gives_its_three_numbers_and_ends_cleanly_on_ctrl_c(tmp_path):
    wanted = {
        "thermowatch_tank_thermocline_thickness_meters",
        "thermowatch_exchanger_regime",
        "thermowatch_tower_power_watts",
    }
    with Served(["demo"], tmp_path / "demo.log", command=COMMAND, env=os.environ | {"TMPDIR": str(tmp_path)}) as demo:
        demo.ready().wait_until(lambda: wanted <= {sample.name for sample in demo.samples()})
        demo.process.send_signal(signal.SIGINT)
        assert demo.process.wait(60) == 0
    assert "Traceback" not in demo.log() and f"{demo.url}/" in demo.log()
    assert [path.name for path in tmp_path.iterdir()] == ["demo.log"]


def test_it_ends_by_itself_after_its_duration():
    done = thermowatch("demo", "--listen", "127.0.0.1:0", "--duration", "1s")
    assert (done.returncode, done.stderr) == (0, "")
    assert all(name in done.stdout for name in ASSETS)


def test_its_fouling_ends():
    text = example_plant(["exchanger"]).replace('period = "1m"', 'period = "5m"')
    rows, _ = simulated_rows(text, 4 * DAY_S, faults=[fault for fault in STORY if fault.startswith("exchanger:")])
    raised = [[alarm["name"] for alarm in result.alarms] for result in replay(text, rows)]
    assert ["fouling"] in raised and raised[-1] == []


def test_its_story_shows_in_the_terminal_on_the_page_and_in_prometheus(tmp_path):
    """One test, so that one demo serves it all however the tests are shared out."""
    demo = Served(["demo"], tmp_path / "demo.log", command=HURRIED)
    prometheus = Prometheus(tmp_path, demo.address)
    with demo, prometheus:
        demo.ready().wait_until(lambda: "exchanger, fouling" in demo.log(), "the coil to foul")
        demo.process.send_signal(signal.SIGUSR1)
        check_terminal(demo)
        check_page(demo)
        check_dashboards(prometheus)
        metrics = get(f"{demo.url}/metrics")[1]
        check_alerts(demo, prometheus)
    check_metrics(metrics)


def check_terminal(demo):
    alarms = re.findall(r"^\d{4}-07-(\d\d)T(\d\d)\S+ (\w+, \w+):", demo.log(), re.MULTILINE)
    assert [name for _, _, name in alarms] == ["air_handler, valve_passing", "tank, bad_signal", "exchanger, fouling"]
    assert all((24 * (int(day) - 1) + int(hour) + 1) * 3600 / SPEED < STORY_S for day, hour, _ in alarms)
    assert re.search(r"Thermocline thickness: \d\.?\d* m", demo.log()) and "T07 stale" in demo.log()


def check_page(demo):
    with opened(f"{demo.url}/") as (page, complaints):
        expect(page.locator("h2")).to_have_text(list(ASSETS))
        expect(page.locator("#notice")).to_contain_text("this plant is simulated")
        expect(page.locator(".alarm b")).to_contain_text(["exchanger: fouling", "tank: bad signal"])
        expect(page.locator(".signals").first).to_have_text("T07: stale")
        for word in ("charging", "discharging", "dry", "wet"):
            expect(page.locator(".strip").get_by_text(word, exact=True).first).to_be_visible()
        expect(page.locator(".estimate", has_text="Water side")).to_contain_text("MW")
        expect(page.locator("#clock")).not_to_have_text(page.locator("#clock").inner_text())
        assert complaints == []


def check_metrics(metrics):
    done = subprocess.run([program("promtool"), "check", "metrics"], input=metrics, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def check_dashboards(prometheus):
    queries = []
    for name, dashboard in dashboards().items():
        for variable in dashboard["templating"]["list"][1:]:  # after the data source
            selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            assets = prometheus.ask(f"label/{label}/values", **{"match[]": selector})
            assert assets == sorted(asset for asset in ASSETS if examples()[asset][0] == name)
        exprs = (target["expr"] for panel in dashboard["panels"] for target in panel["targets"])
        queries += [interpolated(expr, name) for expr in exprs if not awaits_its_occasion(expr)]

    def all_answered():
        queries[:] = [query for query in queries if not prometheus.ever(query)]
        return not queries

    prometheus.wait_until(all_answered, queries)


def check_alerts(demo, prometheus):
    used = set(re.findall(r"(?<![:\w])thermowatch_\w+", " ".join(rule["expr"] for rule in prometheus_rules())))
    assert used - set(prometheus.ask("label/__name__/values")) == ONLY_IN_TROUBLE
    assert all(prometheus.ever(rule["data"][0]["model"]["expr"]) for rule in grafana_rules())
    assert {rule["health"] for group in prometheus.ask("rules")["groups"] for rule in group["rules"]} == {"ok"}

    prometheus.wait_until(lambda: "ThermowatchFouling" in prometheus.firing())
    assert demo.stop() == 0  # by SIGTERM
    prometheus.wait_until(lambda: "ThermowatchServiceDown" in prometheus.firing())
    assert not prometheus.ask("query", query="thermowatch_alarm")["result"]
    assert "ThermowatchFouling" in prometheus.firing()
