import dataclasses
import json
import re

from playwright.sync_api import expect

from tests.page.browser import HTML, colour_count, opened, tile
from tests.support import toy as toy_kind
from tests.support.replay import START_S
from tests.support.servers import thermowatch
from thermowatch.contract import Chart
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.result import Result
from thermowatch.formats.times import iso_time
from thermowatch.page.report import MAX_FIRINGS, Report


def result(asset, minute, celsius, hot=False):
    time_s = START_S + 60 * minute
    alarms = [{"name": "hot", "severity": "warning", "since": iso_time(time_s), "message": "It is hot."}] * hot
    values = {"t_celsius": celsius, "flow_per_second": None}
    return Result(asset, "toy", time_s, "ok", values, {}, {"flow_per_second": "not wired"}, {}, alarms)


def carried_run(path):
    return json.loads(re.search(r'id="plant">(.*?)</script>', path.read_text(encoding="utf-8"))[1])["run"]


def test_replay_writes_one_file_with_the_whole_run_and_its_alarms(tmp_path):
    plant, feed, report = tmp_path / "plant.toml", tmp_path / "feed.jsonl", tmp_path / "report.html"
    plant.write_text(example_plant(["tank"]).replace("[assets.tank]", f'[assets."{HTML}"]'))
    fault = f"{HTML}:dead,field=T07,start=1h,lasts=1h"
    assert thermowatch("simulate", plant, "--out", feed, "--duration", "4h", "--fault", fault).returncode == 0
    assert thermowatch("replay", plant, feed, "--report", report).returncode == 0
    assert len(carried_run(report)["histories"][0]["times"]) == 240

    with opened(report.as_uri()) as (page, complaints):
        expect(page.locator("h2")).to_have_text(HTML)
        expect(page.locator(".alarm time")).to_have_text("1 Jul 2026, 01:18 to 1 Jul 2026, 02:15")
        expect(page.locator(".signals")).to_contain_text("T07: stale")
        assert colour_count(page.locator(".heat canvas")) > 100

        chart, readout = page.locator(".heat .u-over"), page.locator(".heat .readout")
        box = chart.bounding_box()
        page.mouse.move(box["x"] + box["width"] * 0.55, box["y"] + 20)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] * 0.7, box["y"] + 20, steps=4)
        page.mouse.up()
        chart.hover(position={"x": 3, "y": box["height"] - 3})
        expect(readout).to_have_text(re.compile(r"1 Jul 2026, 02:1\d\s[45]\.\d+ °C at 0\.\d m"))
        assert complaints == [] and page.locator("img").count() == 0


def test_a_thousand_assets_of_a_new_kind_are_shown_worst_first_a_few_at_a_time(monkeypatch, tmp_path):
    monkeypatch.setattr(toy_kind, "TOY", dataclasses.replace(toy_kind.TOY, charts=(Chart("T", ("t_celsius",)),)))
    toy_kind.register_toy(monkeypatch)
    each = 'each = { from = 1, to = 1000 }\nsignals.t = "t"'
    plant = parse_plant(f'[sources.s]\n[assets."a{{}}"]\nkind = "toy"\n{each}')
    report = Report(plant)
    for minute in range(3):
        for name in list(plant.assets)[:-1]:
            report.add(result(name, minute, 20.0, hot=name == "a700" and minute == 1))
    (tmp_path / "report.html").write_bytes(report.html())

    with opened((tmp_path / "report.html").as_uri(), width=800, height=600) as (page, complaints):
        names = page.locator("h2")
        expect(names).to_have_text(["a1000", "a700", *(f"a{n}" for n in range(1, 11))])
        expect(page.locator("#counts .pill")).to_have_text(["1 blind", "1 warning", "998 ok"])
        expect(page.locator("article").nth(1).locator("canvas")).to_have_count(2)
        assert page.locator("article").last.locator("canvas").count() == 0
        page.get_by_role("button", name="Next").click()
        expect(names.first).to_have_text("a11")
        page.get_by_role("searchbox").fill("toy WARN")
        expect(names).to_have_text(["a700"])
        page.get_by_role("button", name="US", exact=True).click()
        expect(tile(page.locator("article"), "T")).to_have_text("68.0°F")
        page.reload()
        expect(tile(page.locator("article"), "T")).to_have_text("68.0°F")
        assert complaints == []


def test_a_long_restless_run_makes_a_small_file_that_counts_every_alarm(toy, tmp_path):
    report = Report(parse_plant(toy_kind.toy_plant()))
    for minute in range(50_000):
        report.add(result("a", minute, 20.0, hot=minute % 2))
    (tmp_path / "report.html").write_bytes(report.html())
    run = carried_run(tmp_path / "report.html")
    assert (run["alarmCount"], len(run["alarms"])) == (25_000, MAX_FIRINGS)
    assert run["span"] == [run["histories"][0]["times"][end] for end in (0, -1)] == [START_S, START_S + 60 * 49_999]
    assert (tmp_path / "report.html").stat().st_size < 300_000
